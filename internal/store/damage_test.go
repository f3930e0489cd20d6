package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// churn makes random commits: rows that span pages, a table too small for a page
// of its own, and deletions that leave free pages.
func churn(t *testing.T, db *DB, random *rand.Rand, commits int) {
	t.Helper()
	for range commits {
		rows := []Row{{"small", []byte("key"), fmt.Append(nil, random.Int())}}
		first, deleting := random.IntN(400), random.IntN(3) == 0
		for i := range random.IntN(100) {
			key := fmt.Sprintf("%03d", first+i)
			if deleting {
				rows = append(rows, deletion(key))
			} else {
				rows = append(rows, row(key, strings.Repeat("v", random.IntN(100)+5000*(random.IntN(100)/99))))
			}
		}
		ok(t, db.Commit(rows))
	}
}

func TestASoundFileIsNeverCalledDamaged(t *testing.T) {
	path, random := filepath.Join(t.TempDir(), "db"), rand.New(rand.NewPCG(3, 4))
	for range 60 {
		db := open(t, path)
		churn(t, db, random, 3)
		ok(t, db.Close())
	}
}

// A flip may fall on bytes that nothing uses. Then the file must hold the same
// rows, and still take changes.
func TestAFlippedBitIsRefusedInBoundedMemoryOrChangesNothing(t *testing.T) {
	path, random := filepath.Join(t.TempDir(), "db"), rand.New(rand.NewPCG(1, 2))
	db := open(t, path)
	churn(t, db, random, 20)
	rows := contents(t, db)
	ok(t, db.Close())
	whole, err := os.ReadFile(path)
	ok(t, err)
	pageSize, refused := os.Getpagesize(), 0
	pages := len(bytes.TrimRight(whole, "\x00"))/pageSize + 1

	const rounds = 500
	for range rounds {
		// Most flips go near the start of a page, where the counts and offsets are.
		at := random.IntN(pages)*pageSize + random.IntN([]int{16, 80, 400, pageSize}[random.IntN(4)])
		spoilt := bytes.Clone(whole)
		spoilt[at] ^= 1 << random.IntN(8)
		ok(t, os.WriteFile(path, spoilt, 0o600))

		before := allocated()
		db, err := Open(path)
		if used := allocated() - before; used > uint64(4*len(whole)) {
			t.Fatalf("byte %d: %d bytes were allocated for a file of %d", at, used, len(whole))
		}
		if err != nil {
			refused++
			continue
		}
		if contents(t, db) != rows {
			t.Fatalf("damage at byte %d went unseen", at)
		}
		churn(t, db, random, 1)
		ok(t, errors.Join(db.Close(), verify(path)))
	}
	if refused < rounds/4 {
		t.Errorf("only %d flips hit anything", refused)
	}
}

func allocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

func TestDamageToEitherHeaderIsReported(t *testing.T) {
	path := filled(t)
	whole, err := os.ReadFile(path)
	ok(t, err)
	for _, start := range []int{pageHeadSize, os.Getpagesize() + pageHeadSize} {
		for i := range 64 {
			spoilt := bytes.Clone(whole)
			spoilt[start+i] ^= 1 << (i % 8)
			ok(t, os.WriteFile(path, spoilt, 0o600))
			if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "latest change may be lost") {
				t.Fatalf("byte %d: %v", start+i, err)
			}
		}
	}
}
