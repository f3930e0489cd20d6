package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"strconv"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// sealSize is the length of the checksum that ends each row, since bbolt has
// none over its data.
const sealSize = 4

func checksum(table, key, value []byte) uint32 {
	sum := crc32.ChecksumIEEE(table)
	return crc32.Update(crc32.Update(sum, crc32.IEEETable, key), crc32.IEEETable, value)
}

func seal(table, key, value []byte) []byte {
	return binary.BigEndian.AppendUint32(value, checksum(table, key, value))
}

func sealed(table, key, row []byte) bool {
	n := len(row) - sealSize
	return n >= 0 && binary.BigEndian.Uint32(row[n:]) == checksum(table, key, row[:n])
}

func damaged(cause any) error {
	return fmt.Errorf("it is damaged, or is not a sursa-sim database (%v)\nIt has not been changed: restore it from a copy, or move it away to start afresh", cause)
}

// verify reads the whole file, opened read-only.
func verify(path string) error {
	// bbolt reads only the headers as it opens a file, and takes the lock that
	// keeps a server from writing it meanwhile.
	db, file, err := openBolt(path, bolt.Options{ReadOnly: true})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout), errors.As(err, new(*fs.PathError)):
		return err
	case err != nil:
		return damaged(err)
	}
	defer db.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := checkPages(file, info.Size()); err != nil {
		return damaged(err)
	}
	return db.View(func(tx *bolt.Tx) error {
		if err := checkFormat(tx); err != nil {
			return err
		}
		return checkRows(tx)
	})
}

func checkFormat(tx *bolt.Tx) error {
	head := tx.Bucket(headTable)
	if head == nil {
		// A file whose maker was killed before its first commit has no table at all.
		return tx.ForEach(func([]byte, *bolt.Bucket) error { return damaged("it has no format version") })
	}
	switch version, err := strconv.Atoi(string(head.Get(formatKey))); {
	case err != nil || version < 1:
		return damaged("its format version cannot be read")
	case version > format:
		return fmt.Errorf("it has format version %d, and this release reads up to %d: upgrade sursa-sim", version, format)
	}
	return nil
}

func checkRows(tx *bolt.Tx) error {
	var written, found uint64
	err := tx.ForEach(func(table []byte, rows *bolt.Bucket) error {
		if bytes.Equal(table, headTable) {
			written = rows.Sequence()
			return nil
		}
		return rows.ForEach(func(key, row []byte) error {
			found++
			if !sealed(table, key, row) {
				return damaged("a row does not match its checksum")
			}
			return nil
		})
	})
	if err == nil && found != written {
		return damaged(fmt.Sprintf("it has %d of its %d rows", found, written))
	}
	return err
}
