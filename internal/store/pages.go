package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
)

// bbolt believes every count, offset and page number in its file, and its own
// Tx.Check does too. One wrong bit can make it crash, loop or take gigabytes.
// So the structure is checked here, with bounds, before bbolt follows any of it.
//
// The layout is that of bbolt's internal/common, in version 2 of its format.
// Pages 0 and 1 are headers, written by turns. The newer one names the list of
// free pages and the root of a tree of tables, each of which is a tree of rows.
const (
	pageHeadSize  = 16 // number (8), kind (2), count of elements (2), further pages (4)
	elementSize   = 16
	tableHeadSize = 16 // root page (8), sequence (8)

	branchPage   = 0x01
	leafPage     = 0x02
	freeListPage = 0x10

	// tableFlag marks an element of a leaf whose value is a table.
	tableFlag = 0x01
	// longFreeList, as a count, says that the real count comes before the list.
	longFreeList = 0xFFFF
	// maxDepth is far more than the depth of any real tree.
	maxDepth = 64
)

var native = binary.NativeEndian

// header is what follows the page head on pages 0 and 1.
type header struct {
	Magic, Version, PageSize, Flags uint32
	Root, Sequence                  uint64
	FreeList, Pages, Commit         uint64
	Checksum                        uint64
}

// errHeader is an error because bbolt would take a damaged header for a commit
// that never finished, and go back to the other one without a word.
var errHeader = errors.New("one of its two headers is wrong, so its latest change may be lost")

func readHeader(file io.ReaderAt, pageOffset int64) (header, error) {
	var h header
	raw := make([]byte, binary.Size(h))
	if _, err := file.ReadAt(raw, pageOffset+pageHeadSize); err != nil {
		return h, err
	}
	if _, err := binary.Decode(raw, native, &h); err != nil {
		return h, err
	}
	sum := fnv.New64a()
	_, _ = sum.Write(raw[:len(raw)-8]) // a hash takes anything
	if sum.Sum64() != h.Checksum {
		return h, errHeader
	}
	return h, nil
}

// latestHeader returns the newer of the two headers, if both are whole.
func latestHeader(file io.ReaderAt) (header, error) {
	first, err := readHeader(file, 0)
	if err != nil {
		return first, err
	}
	second, err := readHeader(file, int64(first.PageSize))
	switch {
	case err != nil:
		return second, err
	case first.Commit == second.Commit+1:
		return first, nil
	case second.Commit == first.Commit+1:
		return second, nil
	}
	return first, errHeader
}

// checkPages checks that each page of the file is either free or in exactly one
// tree, and that all which a page points to lies within it and in order.
func checkPages(file io.ReaderAt, size int64) error {
	h, err := latestHeader(file)
	if err != nil {
		return err
	}
	if h.PageSize < pageHeadSize+elementSize || h.Pages > uint64(size)/uint64(h.PageSize) {
		return errors.New("it is cut short")
	}
	w := &pageWalk{file: file, pageSize: uint64(h.PageSize), claimed: make([]bool, h.Pages)}
	if err := w.claim(0, 2); err != nil {
		return err
	}
	if err := w.freeList(h.FreeList); err != nil {
		return err
	}
	if _, err := w.tree(h.Root, tableFlag, 0); err != nil {
		return err
	}
	for number, claimed := range w.claimed {
		if !claimed {
			return fmt.Errorf("page %d belongs to nothing", number)
		}
	}
	return nil
}

// pageWalk visits each page once, which bounds its time and memory by the file's size.
type pageWalk struct {
	file     io.ReaderAt
	pageSize uint64
	claimed  []bool
}

// page is a page together with the further ones that it runs on to.
type page []byte

func (p page) number() uint64  { return native.Uint64(p) }
func (p page) kind() uint16    { return native.Uint16(p[8:]) }
func (p page) count() uint64   { return uint64(native.Uint16(p[10:])) }
func (p page) further() uint64 { return uint64(native.Uint32(p[12:])) }

// span returns a part of the page, or false if that does not lie within it.
func (p page) span(start, length uint64) ([]byte, bool) {
	if start > uint64(len(p)) || length > uint64(len(p))-start {
		return nil, false
	}
	return p[start : start+length], true
}

// element is an entry of a branch, which has a child, or of a leaf, which has a value.
type element struct {
	key, value []byte
	flags      uint32
	child      uint64
}

func (p page) element(i uint64) (e element, ok bool) {
	start := pageHeadSize + i*elementSize
	raw, ok := p.span(start, elementSize)
	if !ok {
		return e, false
	}
	word := func(n int) uint64 { return uint64(native.Uint32(raw[4*n:])) }
	if p.kind() == branchPage { // offset (4), key's length (4), child (8)
		e.child = native.Uint64(raw[8:])
		e.key, ok = p.span(start+word(0), word(1))
		return e, ok
	}
	// flags (4), offset (4), key's length (4), value's length (4)
	both, ok := p.span(start+word(1), word(2)+word(3))
	if !ok {
		return e, false
	}
	return element{key: both[:word(2)], value: both[word(2):], flags: native.Uint32(raw)}, true
}

var errElement = errors.New("a page points outside itself, or its keys are out of order")

func (w *pageWalk) claim(first, count uint64) error {
	for i := range count {
		if first >= uint64(len(w.claimed)) || first+i >= uint64(len(w.claimed)) || w.claimed[first+i] {
			return fmt.Errorf("page %d is used twice, or lies beyond the end", first+i)
		}
		w.claimed[first+i] = true
	}
	return nil
}

func (w *pageWalk) read(number uint64) (page, error) {
	if err := w.claim(number, 1); err != nil {
		return nil, err
	}
	p, offset := make(page, w.pageSize), int64(number*w.pageSize)
	if _, err := w.file.ReadAt(p, offset); err != nil {
		return nil, err
	}
	if p.number() != number {
		return nil, fmt.Errorf("page %d has another page's number", number)
	}
	if p.further() == 0 {
		return p, nil
	}
	if err := w.claim(number+1, p.further()); err != nil {
		return nil, err
	}
	p = make(page, (1+p.further())*w.pageSize)
	_, err := w.file.ReadAt(p, offset)
	return p, err
}

func (w *pageWalk) freeList(number uint64) error {
	p, err := w.read(number)
	if err != nil {
		return err
	}
	list, count := p[pageHeadSize:], p.count()
	if count == longFreeList {
		list, count = list[8:], native.Uint64(list)
	}
	if p.kind() != freeListPage || count > uint64(len(list))/8 {
		return errors.New("its list of free pages cannot be read")
	}
	for i := range count {
		if err := w.claim(native.Uint64(list[8*i:]), 1); err != nil {
			return err
		}
	}
	return nil
}

// keyRange holds the first and last keys of a tree. They are nil if it is empty.
type keyRange struct{ first, last []byte }

// tree checks the tree that starts at a page. Its leaves' elements must have flags.
func (w *pageWalk) tree(root uint64, flags uint32, depth int) (keyRange, error) {
	p, err := w.read(root)
	if err != nil {
		return keyRange{}, err
	}
	return w.node(p, flags, depth)
}

func (w *pageWalk) node(p page, flags uint32, depth int) (keys keyRange, err error) {
	isBranch := p.kind() == branchPage && p.count() > 0
	if !isBranch && p.kind() != leafPage || depth > maxDepth {
		return keys, fmt.Errorf("page %d is of the wrong kind", p.number())
	}
	for i := range p.count() {
		e, ok := p.element(i)
		if !ok || bytes.Compare(keys.last, e.key) >= 0 {
			return keys, errElement
		}
		below := keyRange{e.key, e.key}
		switch {
		case isBranch:
			below, err = w.tree(e.child, flags, depth+1)
		case e.flags != flags:
			err = errors.New("a row and a table are mixed up")
		case flags == tableFlag:
			err = w.table(e.value)
		}
		if err != nil {
			return keys, err
		}
		// bbolt finds a child by its first key, both to read it and to replace it.
		if !bytes.Equal(below.first, e.key) {
			return keys, errElement
		}
		if i == 0 {
			keys.first = e.key
		}
		keys.last = below.last
	}
	return keys, nil
}

// table checks a table. A small one has no root page, and holds a leaf instead.
func (w *pageWalk) table(value []byte) (err error) {
	if len(value) < tableHeadSize {
		return errElement
	}
	root, inline := native.Uint64(value), page(value[tableHeadSize:])
	switch {
	case root != 0:
		_, err = w.tree(root, 0, 0)
	case len(inline) < pageHeadSize || inline.kind() != leafPage:
		err = errElement
	default:
		_, err = w.node(inline, 0, 0)
	}
	return err
}
