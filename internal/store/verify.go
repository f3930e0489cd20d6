package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"runtime/debug"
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
func verify(path string, size int64) (err error) {
	// bbolt trusts its pages: a wrong one makes it panic, or read outside its map.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = damaged("a page cannot be read")
		}
	}()
	db, err := bolt.Open(path, private, &bolt.Options{ReadOnly: true, PreLoadFreelist: true, Timeout: lockWait})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout), errors.As(err, new(*fs.PathError)):
		return err
	case err != nil:
		return damaged(err)
	}
	defer db.Close()
	return db.View(func(tx *bolt.Tx) error {
		if tx.Size() > size {
			return damaged("it is cut short")
		}
		// checkPages comes last: it runs in a goroutine of bbolt's, where a read
		// outside the map cannot be caught.
		for _, check := range []func(*bolt.Tx) error{checkFormat, checkRows, checkPages} {
			if err := check(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

func checkFormat(tx *bolt.Tx) error {
	head := tx.Bucket(headTable)
	if head == nil {
		// A file whose maker was killed before its first commit has no table at all.
		return tx.ForEach(func([]byte, *bolt.Bucket) error { return damaged("it has no format version") })
	}
	switch format, err := strconv.Atoi(string(head.Get(formatKey))); {
	case err != nil || format < 1:
		return damaged("its format version cannot be read")
	case format > Format:
		return fmt.Errorf("it has format version %d, and this release reads up to %d: upgrade sursa-sim", format, Format)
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
			if found++; !sealed(table, key, row) || rows.Get(key) == nil {
				return damaged("a row does not match its checksum or its place")
			}
			return nil
		})
	})
	if err == nil && found != written {
		return damaged(fmt.Sprintf("it has %d of its %d rows", found, written))
	}
	return err
}

// unread keeps bbolt's messages from quoting rows, which may be secrets or have
// no end.
type unread struct{}

func (unread) KeyToString([]byte) string   { return "" }
func (unread) ValueToString([]byte) string { return "" }

func checkPages(tx *bolt.Tx) (err error) {
	pages := int(tx.Size()) / tx.DB().Info().PageSize
	for id := 2; id < pages; id++ {
		page, err := tx.Page(id)
		if err != nil {
			return err
		}
		if page.Type != "free" {
			if id += page.OverflowCount; id >= pages {
				return damaged("a page is longer than the file")
			}
		}
	}
	for range tx.Check(bolt.WithKVStringer(unread{})) {
		err = damaged("its pages do not add up")
	}
	return err
}
