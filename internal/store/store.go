// Package store keeps tables of rows in one bbolt file. It knows nothing of what
// the rows mean, only that each must come back as it was written.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// format is the version of the file and of the rows in it.
const format = 1

const (
	// private is the mode of the files, since they hold the webhooks' secrets.
	private = 0o600
	// lockWait covers a server that was killed a moment ago and is not quite gone.
	lockWait = time.Second
	// fill packs the pages, since keys mostly arrive in order.
	fill = 0.95
)

// headTable holds the format version. Its sequence counts the rows of all the
// other tables, so that a lost one is noticed.
var headTable, formatKey = []byte("sursa-sim"), []byte("format")

// Row is a value to store under a key. A nil Value deletes the key.
type Row struct {
	Table string `json:"table"`
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

// DB is an open database, which no other process can open meanwhile. Its
// methods must be called one at a time.
type DB struct {
	// name is the path as it was given, and path has its links resolved.
	name, path string
	bolt       *bolt.DB
	wal        wal
	// shrinkAbove is how many free bytes it takes to try shrinking the file.
	shrinkAbove int64
}

// Open opens the database at path, or makes it. It writes nothing to a file
// that it refuses.
func Open(path string) (*DB, error) {
	db := &DB{name: path, shrinkAbove: worthShrinking}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	case err == nil && !info.Mode().IsRegular():
		err = errors.New("it is not a file")
	case err == nil && info.Size() > 0:
		err = verify(path)
	}
	if err == nil {
		err = db.open()
	}
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = errInUse
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	return db, nil
}

var errInUse = errors.New("another process has it open: stop that server, or use another file")

// openBolt opens and locks a file. It also returns bbolt's own handle of it.
func openBolt(path string, options bolt.Options) (db *bolt.DB, file *os.File, err error) {
	options.Timeout = lockWait
	options.OpenFile = func(name string, flag int, mode os.FileMode) (opened *os.File, err error) {
		file, err = os.OpenFile(name, flag, mode)
		return file, err
	}
	db, err = bolt.Open(path, private, &options)
	return db, file, err
}

func (db *DB) open() (err error) {
	var file *os.File
	if db.bolt, file, err = openBolt(db.name, bolt.Options{}); err != nil {
		return err
	}
	if err := db.takeOver(file); err != nil {
		return errors.Join(err, db.bolt.Close())
	}
	return nil
}

// takeOver makes the first commit to a file that has just been locked. That
// commit includes what a killed server left in the log.
func (db *DB) takeOver(locked *os.File) (err error) {
	if db.path, err = filepath.EvalSymlinks(db.name); err != nil {
		return err
	}
	// Another server may have shrunk the file, and so replaced it, while we waited for its lock.
	ours, err := locked.Stat()
	if err != nil {
		return err
	}
	if current, err := os.Stat(db.path); err != nil || !os.SameFile(ours, current) {
		return cmp.Or(err, errInUse)
	}
	db.wal.path = db.path + walSuffix
	if err := db.bolt.View(db.wal.read); err != nil {
		return err
	}
	if err := os.Chmod(db.path, private); err != nil {
		return err
	}
	if err := db.commit(newRun()); err != nil {
		return err
	}
	_ = os.Remove(db.wal.path) // if it stays, each Append becomes a Commit
	return nil
}

// Scan visits the committed rows of a table in the order of their keys. The
// slices are valid only during the visit.
func (db *DB) Scan(table string, visit func(key, value []byte) error) error {
	err := db.bolt.View(func(tx *bolt.Tx) error {
		rows := tx.Bucket([]byte(table))
		if rows == nil {
			return nil
		}
		// Open has verified the checksum of every row.
		return rows.ForEach(func(key, value []byte) error { return visit(key, value[:len(value)-sealSize]) })
	})
	if err != nil {
		return fmt.Errorf("cannot read the %s of the database %s: %w", table, db.name, err)
	}
	return nil
}

// Commit stores all of the rows or none, after those that were appended, and
// returns once they are on disk. It takes over their slices.
func (db *DB) Commit(rows []Row) error { return db.writeError(db.commit(rows)) }

// Append is many times faster than Commit, because it does not wait for the
// disk. Its rows survive a kill at once, and a power cut after the next Commit.
func (db *DB) Append(rows []Row) error {
	if len(db.wal.rows)+len(rows) > maxWALRows || !db.wal.create() {
		return db.Commit(rows)
	}
	return db.writeError(db.wal.append(rows))
}

func (db *DB) writeError(err error) error {
	if err != nil {
		return fmt.Errorf("cannot write the database %s: %w\nAll that was acknowledged is still in it: make room or fix the disk, and start again", db.name, err)
	}
	return nil
}

func (db *DB) commit(rows []Row) error {
	if err := db.bolt.Update(func(tx *bolt.Tx) error { return write(tx, slices.Concat(db.wal.rows, rows)) }); err != nil {
		return err
	}
	db.shrink()
	return db.bolt.View(db.wal.restart)
}

func write(tx *bolt.Tx, rows []Row) error {
	head, err := tx.CreateBucketIfNotExists(headTable)
	if err != nil {
		return err
	}
	count, tables := head.Sequence(), map[string]*bolt.Bucket{}
	for _, row := range rows {
		table := tables[row.Table]
		if table == nil {
			if table, err = tx.CreateBucketIfNotExists([]byte(row.Table)); err != nil {
				return err
			}
			table.FillPercent = fill
			tables[row.Table] = table
		}
		if table.Get(row.Key) != nil {
			count--
		}
		if row.Value == nil {
			err = table.Delete(row.Key)
		} else {
			count++
			err = table.Put(row.Key, seal([]byte(row.Table), row.Key, row.Value))
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(head.Put(formatKey, []byte(strconv.Itoa(format))), head.SetSequence(count))
}

// Close releases the file. What was appended since the last Commit stays in the log.
func (db *DB) Close() error { return errors.Join(db.wal.close(), db.bolt.Close()) }
