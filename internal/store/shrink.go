package store

import (
	"errors"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
)

const (
	shrinkSuffix = "-shrinking"
	// worthShrinking is the least free space that is given back.
	worthShrinking = 1 << 20
	// copyBatch bounds the memory that copying takes.
	copyBatch = 8 << 20
)

// shrink gives disk space back once most of the file is free, which bbolt never
// does by itself. Copying then costs less than the deleting that led to it.
func (db *DB) shrink() {
	var size int64
	_ = db.bolt.View(func(tx *bolt.Tx) error { // it fails only once closed
		size = tx.Size()
		return nil
	})
	free := int64(db.bolt.Stats().FreeAlloc)
	if free < db.shrinkAbove || free < size/3*2 {
		return
	}
	db.shrinkAbove = worthShrinking
	if db.replaceWithCopy() != nil {
		// Ignore the failure: the old file is still good. Raise the threshold, so that a full
		// disk or a file that cannot be replaced does not cause a copy at every commit.
		db.shrinkAbove = 2 * free
	}
}

// replaceWithCopy puts a packed copy in the file's place. Both stay locked until
// then, and a kill at any point leaves one of them whole under the name.
func (db *DB) replaceWithCopy() error {
	path := db.path + shrinkSuffix
	_ = os.Remove(path) // a kill may have left one
	packed, _, err := openBolt(path, bolt.Options{})
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	err = bolt.Compact(packed, db.bolt, copyBatch)
	if err == nil {
		// The copy numbers its commits anew. Give it a new identity, so that a log of the old
		// file is never applied to it.
		err = packed.Update(func(tx *bolt.Tx) error { return write(tx, newRun()) })
	}
	if err == nil {
		err = os.Rename(path, db.path)
	}
	if err != nil {
		return errors.Join(err, packed.Close(), os.Remove(path))
	}
	old := db.bolt
	db.bolt = packed
	return errors.Join(syncFolder(filepath.Dir(db.path)), old.Close())
}

// syncFolder makes a rename survive a power cut.
func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
