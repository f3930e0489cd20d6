package store

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"

	bolt "go.etcd.io/bbolt"
)

const (
	walSuffix = "-wal"
	// maxWALRows bounds the log's memory, and the commit that takes it in.
	maxWALRows = 20_000
	// runTable has one random row, made anew when the file is opened or replaced.
	runTable = "run"
)

// wal is a write-ahead log: a file beside the database with the rows appended
// since the latest commit. It exists only while there are some. Each line is a
// checksum and a walEntry in JSON.
type wal struct {
	path string
	file *os.File
	// base names the commit that the rows come after.
	base string
	rows []Row
}

type walEntry struct {
	Base string `json:"base"`
	Rows []Row  `json:"rows"`
}

func newRun() []Row { return []Row{{runTable, []byte(runTable), []byte(rand.Text())}} }

// baseOf names the latest commit, differently from that of any other database
// or copy. A log that was left beside one of those must not be applied.
func baseOf(tx *bolt.Tx) string {
	var run []byte
	if table := tx.Bucket([]byte(runTable)); table != nil {
		run = table.Get([]byte(runTable))
	}
	return fmt.Sprintf("%08x.%d", crc32.ChecksumIEEE(run[:max(len(run)-sealSize, 0)]), tx.ID())
}

func walPrefix(entry []byte) []byte { return fmt.Appendf(nil, "%08x ", crc32.ChecksumIEEE(entry)) }

func parseWALLine(line []byte) (entry walEntry, whole bool) {
	_, encoded, _ := bytes.Cut(line, []byte(" "))
	whole = bytes.HasPrefix(line, walPrefix(encoded)) && json.Unmarshal(encoded, &entry) == nil
	return entry, whole
}

// read takes in the rows that an earlier run appended after the latest commit.
func (w *wal) read(tx *bolt.Tx) error {
	lines, err := os.ReadFile(w.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	base := baseOf(tx)
	for line := range bytes.Lines(lines) {
		entry, whole := parseWALLine(line[:len(line)-1])
		ended := line[len(line)-1] == '\n'
		if !whole && !ended {
			break // a kill cut it short, so its Append never returned
		}
		if !whole || !ended {
			return fmt.Errorf("its log %s is damaged\nNothing has been changed: move the log away to go on, and the last second's attempts are made again", w.path)
		}
		if entry.Base == base {
			w.rows = append(w.rows, entry.Rows...)
		}
	}
	return nil
}

// create makes the file unless it is open. It reports false if it cannot, as in
// a folder where only the database itself may be written.
func (w *wal) create() bool {
	if w.file == nil {
		w.file, _ = os.OpenFile(w.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, private)
	}
	return w.file != nil
}

func (w *wal) append(rows []Row) error {
	encoded, err := json.Marshal(walEntry{w.base, rows})
	if err != nil {
		return err
	}
	line := append(walPrefix(encoded), encoded...)
	if _, err := w.file.Write(append(line, '\n')); err != nil {
		return err
	}
	w.rows = append(w.rows, rows...)
	return nil
}

// restart empties the log, once a commit has taken in its rows.
func (w *wal) restart(tx *bolt.Tx) error {
	w.base, w.rows = baseOf(tx), nil
	if w.file != nil {
		// Ignore failures: the rows are committed, and a log that stays behind is ignored
		// because it names an older commit.
		_ = w.close()
		_ = os.Remove(w.path)
	}
	return nil
}

func (w *wal) close() error {
	if w.file == nil {
		return nil
	}
	defer func() { w.file = nil }()
	return w.file.Close()
}
