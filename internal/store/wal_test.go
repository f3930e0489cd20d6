package store

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// killed returns a database as a kill leaves it, with two entries in its log.
func killed(t *testing.T) (path string, file, log []byte) {
	path = filepath.Join(t.TempDir(), "db")
	db := open(t, path)
	ok(t, db.Append([]Row{row("a", "0"), row("b", "2")}))
	ok(t, db.Commit([]Row{row("a", "1")}))
	ok(t, db.Append([]Row{deletion("b"), row("c", "")}))
	ok(t, db.Append([]Row{row("d", "4"), row("e", "5")}))
	ok(t, db.Close())
	file, err := os.ReadFile(path)
	ok(t, err)
	log, err = os.ReadFile(path + walSuffix)
	ok(t, err)
	return path, file, log
}

func reopened(t *testing.T, path string, file, log []byte) (string, error) {
	ok(t, errors.Join(os.WriteFile(path, file, 0o600), os.WriteFile(path+walSuffix, log, 0o600)))
	db, err := Open(path)
	if err != nil {
		return "", err
	}
	defer db.Close()
	if _, err := os.Stat(path + walSuffix); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the log is still there: %v", err)
	}
	return contents(t, db), nil
}

func TestEachFinishedAppendSurvivesAKill(t *testing.T) {
	path, file, log := killed(t)
	for n := range len(log) + 1 {
		want := []string{"a=1 b=2 ", "a=1 c= ", "a=1 c= d=4 e=5 "}[bytes.Count(log[:n], []byte("\n"))]
		if got, err := reopened(t, path, file, log[:n]); got != want {
			t.Fatalf("with %d bytes of the log: %q, %v", n, got, err)
		}
	}
}

func TestADamagedLogIsReported(t *testing.T) {
	path, file, log := killed(t)
	for at := range len(log) {
		spoilt := bytes.Clone(log)
		spoilt[at] ^= 1 << (at % 8)
		if _, err := reopened(t, path, file, spoilt); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Fatalf("byte %d: %v", at, err)
		}
	}
}

func TestALogIsAppliedOnlyToTheCommitThatItFollows(t *testing.T) {
	path, _, log := killed(t)
	_, another, _ := killed(t)
	db := open(t, path)
	ok(t, errors.Join(db.Commit([]Row{row("d", "later")}), db.Close()))
	later, err := os.ReadFile(path)
	ok(t, err)
	for want, file := range map[string][]byte{"a=1 b=2 ": another, "a=1 c= d=later e=5 ": later, "": nil} {
		if got, err := reopened(t, path, file, log); got != want || err != nil {
			t.Errorf("%q, %v; want %q", got, err, want)
		}
	}
}

func TestAnAppendIsCommittedWhereTheLogCannotBeMade(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db := open(t, path)
	ok(t, os.Mkdir(path+walSuffix, 0o700))
	ok(t, db.Append([]Row{row("a", "1")}))
	if got := contents(t, db); got != "a=1 " {
		t.Error(got)
	}
}
