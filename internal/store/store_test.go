package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

func row(key, value string) Row { return Row{"rows", []byte(key), []byte(value)} }

func deletion(key string) Row { return Row{Table: "rows", Key: []byte(key)} }

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(path)
	ok(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func contents(t *testing.T, db *DB) string {
	t.Helper()
	var b strings.Builder
	for _, table := range []string{"rows", "small"} {
		ok(t, db.Scan(table, func(key, value []byte) error {
			fmt.Fprintf(&b, "%s=%s ", key, value)
			return nil
		}))
	}
	return b.String()
}

// filled returns a closed database of several pages.
func filled(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "db")
	db := open(t, path)
	var all []Row
	for i := range 300 {
		all = append(all, row(fmt.Sprintf("%03d", i), strings.Repeat("value", 20)))
	}
	ok(t, db.Commit(all))
	ok(t, db.Close())
	return path
}

func TestACommitIsAllOrNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db := open(t, path)
	ok(t, db.Commit([]Row{row("b", "2"), row("a", ""), row("c", "3"), deletion("c")}))
	err := db.Commit([]Row{row("d", "4"), row("", "a key cannot be empty")})
	ok(t, db.Close())
	if got := contents(t, open(t, path)); got != "a= b=2 " || err == nil {
		t.Errorf("%q, %v", got, err)
	}
}

func TestTheFileIsPrivateEvenIfItWasThereEmpty(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no modes")
	}
	made, touched := filepath.Join(t.TempDir(), "db"), filepath.Join(t.TempDir(), "db")
	ok(t, os.WriteFile(touched, nil, 0o644))
	for _, path := range []string{made, touched} {
		open(t, path)
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%v, %v", info.Mode(), err)
		}
	}
}

func TestARefusedFileIsLeftUntouched(t *testing.T) {
	rewrite := func(change func([]byte) []byte) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			b, err := os.ReadFile(path)
			ok(t, errors.Join(err, os.WriteFile(path, change(b), 0o600)))
		}
	}
	update := func(change func(*bolt.Tx) error) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			db, err := bolt.Open(path, 0o600, nil)
			ok(t, err)
			ok(t, errors.Join(db.Update(change), db.Close()))
		}
	}
	for name, c := range map[string]struct {
		spoil func(*testing.T, string)
		cause string
	}{
		"locked":      {func(t *testing.T, path string) { open(t, path) }, "another process"},
		"text":        {rewrite(func([]byte) []byte { return []byte("notes\n") }), "not a sursa-sim database"},
		"cut short":   {rewrite(func(b []byte) []byte { return b[:5*os.Getpagesize()] }), "damaged"},
		"zeroed":      {rewrite(func(b []byte) []byte { clear(b[2*os.Getpagesize():]); return b }), "damaged"},
		"one letter":  {rewrite(func(b []byte) []byte { return bytes.Replace(b, []byte("value"), []byte("valuE"), 1) }), "checksum"},
		"another's":   {update(func(tx *bolt.Tx) error { return tx.DeleteBucket(headTable) }), "no format version"},
		"a later one": {update(func(tx *bolt.Tx) error { return tx.Bucket(headTable).Put(formatKey, []byte("2")) }), "format version 2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filled(t)
			c.spoil(t, path)
			before, _ := os.ReadFile(path)
			_, err := Open(path)
			if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), c.cause) || !bytes.Equal(before, after) {
				t.Errorf("%v; untouched: %t", err, bytes.Equal(before, after))
			}
		})
	}
	if _, err := Open(t.TempDir()); err == nil || !strings.Contains(err.Error(), "not a file") {
		t.Errorf("a folder: %v", err)
	}
}
