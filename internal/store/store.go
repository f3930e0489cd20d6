// Package store keeps tables of rows in one bbolt file. It knows nothing of what
// the rows mean, only that each must come back as it was written.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// format is the version of the file and of the rows in it.
const format = 1

const (
	// private is the file's mode, since it holds the webhooks' secrets.
	private = 0o600
	// lockWait covers a server that was killed a moment ago and is not quite gone.
	lockWait = time.Second
	// fill packs the pages, since keys mostly arrive in order.
	fill = 0.95
)

// headTable holds the format version. Its sequence counts the rows of all the
// other tables, so that a lost one is noticed.
var headTable, formatKey = []byte("sursa-sim"), []byte("format")

// DB is an open database, which no other process can open meanwhile.
type DB struct {
	path string
	bolt *bolt.DB
}

// Open opens the database at path, or makes it. It writes nothing to a file
// that it refuses.
func Open(path string) (*DB, error) {
	db := &DB{path: path}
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
		err = errors.New("another process has it open: stop that server, or use another file")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	return db, nil
}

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
	if db.bolt, _, err = openBolt(db.path, bolt.Options{NoStatistics: true}); err != nil {
		return err
	}
	err = cmp.Or(os.Chmod(db.path, private), db.bolt.Update(func(tx *bolt.Tx) error {
		head, err := tx.CreateBucketIfNotExists(headTable)
		if err != nil {
			return err
		}
		return head.Put(formatKey, []byte(strconv.Itoa(format)))
	}))
	if err != nil {
		return errors.Join(err, db.bolt.Close())
	}
	return nil
}

// Scan visits a table in the order of its keys. The slices are only lent.
func (db *DB) Scan(table string, visit func(key, value []byte) error) error {
	err := db.bolt.View(func(tx *bolt.Tx) error {
		rows := tx.Bucket([]byte(table))
		if rows == nil {
			return nil
		}
		// Open has checked every seal.
		return rows.ForEach(func(key, value []byte) error { return visit(key, value[:len(value)-sealSize]) })
	})
	if err != nil {
		return fmt.Errorf("cannot read the %s of the database %s: %w", table, db.path, err)
	}
	return nil
}

// Commit stores all that write puts, or none of it, and returns once that is on
// disk. put takes over its slices, and a nil value deletes the key.
func (db *DB) Commit(write func(put func(table string, key, value []byte) error) error) error {
	err := db.bolt.Update(func(tx *bolt.Tx) error {
		head, open := tx.Bucket(headTable), map[string]*bolt.Bucket{}
		count := head.Sequence()
		err := write(func(table string, key, value []byte) (err error) {
			rows := open[table]
			if rows == nil {
				if rows, err = tx.CreateBucketIfNotExists([]byte(table)); err != nil {
					return err
				}
				open[table], rows.FillPercent = rows, fill
			}
			if rows.Get(key) != nil {
				count--
			}
			if value == nil {
				return rows.Delete(key)
			}
			count++
			return rows.Put(key, seal([]byte(table), key, value))
		})
		return cmp.Or(err, head.SetSequence(count))
	})
	if err != nil {
		return fmt.Errorf("cannot write the database %s: %w\nAll that was acknowledged is still in it: make room or fix the disk, and start again", db.path, err)
	}
	return nil
}

// Close releases the file.
func (db *DB) Close() error { return db.bolt.Close() }
