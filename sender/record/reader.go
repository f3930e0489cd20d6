package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// MaxLine is the longest line that a Reader takes: room for the largest body
// with every byte escaped.
const MaxLine = 256 << 20

// Reader reads a journal. It passes over blank lines, kinds that it does not
// know, and torn lines, which a killed run leaves behind.
type Reader struct {
	in      *bufio.Reader
	pending []byte
	line    int
	// Torn counts the torn lines passed over.
	Torn int
}

// NewReader returns a Reader of UTF-8 text.
func NewReader(in io.Reader) *Reader { return &Reader{in: bufio.NewReaderSize(in, 256<<10)} }

// Next returns the next record, or io.EOF. An unfinished last line is kept, so
// Next may be called again once the journal has grown.
func (r *Reader) Next() (Record, error) {
	for {
		chunk, err := r.in.ReadSlice('\n')
		r.pending = append(r.pending, chunk...)
		switch {
		case len(r.pending) > MaxLine:
			return nil, fmt.Errorf("line %d is over the limit of %d MiB", r.line+1, MaxLine>>20)
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && (!errors.Is(err, io.EOF) || torn(r.pending) || len(r.pending) == 0):
			return nil, err
		}
		line := bytes.TrimSpace(r.pending)
		r.pending = r.pending[:0]
		r.line++
		if len(line) == 0 {
			continue
		}
		rec, err := Decode(line)
		switch {
		case err == nil:
			return rec, nil
		case torn(line):
			r.Torn++
		case !errors.Is(err, ErrUnknownKind):
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
	}
}

// IsJournal reports whether the file at path starts with a record.
func IsJournal(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	_, err = NewReader(f).Next()
	return err == nil
}

// torn reports whether line starts as a record does and stops too soon.
func torn(line []byte) bool {
	const start = `{"kind":"`
	n := min(len(line), len(start))
	return string(line[:n]) == start[:n] &&
		errors.Is(json.NewDecoder(bytes.NewReader(line)).Decode(new(struct{})), io.ErrUnexpectedEOF)
}
