//go:build unix

package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// growAndEmpty stores 8 MB and deletes all of it but one row. It returns the file's size.
func growAndEmpty(t *testing.T, db *DB) int64 {
	var rows, deletions []Row
	for i := range 8000 {
		rows = append(rows, row(fmt.Sprintf("%04d", i), strings.Repeat("v", 1000)))
		deletions = append(deletions, deletion(fmt.Sprintf("%04d", i)))
	}
	ok(t, db.Commit(append(rows, row("kept", "1"))))
	ok(t, db.Commit(deletions))
	info, err := os.Stat(db.name)
	ok(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Error(info.Mode())
	}
	return info.Size()
}

func TestSpaceIsGivenBackAndTheFileStaysLockedAndLinked(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "db"), filepath.Join(dir, "link")
	ok(t, os.Symlink(path, link))
	db := open(t, link)
	if size := growAndEmpty(t, db); size > worthShrinking {
		t.Errorf("the file still takes %d bytes", size)
	}
	if _, err := Open(path); !errors.Is(err, errInUse) {
		t.Errorf("a second server: %v", err)
	}
	ok(t, errors.Join(db.Append([]Row{row("later", "2")}), db.Close()))
	if got := contents(t, open(t, path)); got != "kept=1 later=2 " {
		t.Error(got)
	}
}

func TestAFileThatCannotBeShrunkGoesOnWorking(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	ok(t, os.MkdirAll(filepath.Join(path+shrinkSuffix, "in the way"), 0o700))
	db := open(t, path)
	if size := growAndEmpty(t, db); size < worthShrinking {
		t.Errorf("the file takes %d bytes", size)
	}
	ok(t, errors.Join(db.Commit([]Row{row("later", "2")}), db.Close()))

	ok(t, os.RemoveAll(path+shrinkSuffix))
	got := contents(t, open(t, path))
	if info, err := os.Stat(path); err != nil || info.Size() > worthShrinking || got != "kept=1 later=2 " {
		t.Errorf("after the next start: %q, %v, %v", got, info.Size(), err)
	}
}
