package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/filelock"
)

const (
	flushBytes = 256 << 10
	flushAfter = 20 * time.Millisecond
)

var ciCommands = strings.NewReplacer("##[", `#\u0023[`, "##vso[", `#\u0023vso[`)

// Writer writes records as JSON Lines. It writes whole lines only, at most
// 20 ms after it took them, and loses none: the first error is kept and
// returned from every later call.
type Writer struct {
	mu    sync.Mutex
	out   io.Writer
	name  string   // what errors call out
	file  *os.File // set when the Writer opened it
	buf   []byte
	timer *time.Timer
	err   error
}

// NewWriter returns a Writer on out. Close does not close out.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out, name: "the records"} }

// OpenJournal opens a journal for appending. It is private to its owner, since
// it holds whole requests. It takes one run at a time, since a record does not
// say which run it is from. A torn last line is ended, so that it stays the only
// damaged one.
func OpenJournal(path string) (*Writer, error) {
	f, err := filelock.Open(path, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot open the journal: %w", err)
	}
	w := &Writer{out: f, name: "the journal", file: f}
	if w.buf, err = lineEnding(f); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read the journal: %w", err), f.Close())
	}
	return w, nil
}

// lineEnding returns what a file lacks to end in a newline.
func lineEnding(f *os.File) ([]byte, error) {
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, err
	}
	var last [1]byte
	if _, err := f.ReadAt(last[:], info.Size()-1); err != nil || last[0] == '\n' {
		return nil, err
	}
	return []byte{'\n'}, nil
}

// Write is a Sink.
func (w *Writer) Write(r Record) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	b, err := AppendJSON(w.buf, r)
	if err != nil {
		return err
	}
	// A CI runner obeys ##[ anywhere in its log. Only a string can hold that.
	if line := b[len(w.buf):]; bytes.Contains(line, []byte("##")) {
		b = append(b[:len(w.buf)], ciCommands.Replace(string(line))...)
	}
	b = append(b, '\n')
	if w.buf = b; len(b) >= flushBytes {
		return w.flush()
	}
	if w.timer == nil {
		w.timer = time.AfterFunc(flushAfter, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.timer = nil
			_ = w.flush() // kept in w.err for the next call
		})
	}
	return nil
}

func (w *Writer) flush() error {
	if w.err == nil && len(w.buf) > 0 {
		if _, err := w.out.Write(w.buf); err != nil {
			w.err = fmt.Errorf("cannot write %s: %w", w.name, err)
		}
		w.buf = w.buf[:0]
	}
	return w.err
}

// Flush writes what is waiting. A nil Writer has nothing to write.
func (w *Writer) Flush() error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flush()
}

// Close writes what is left.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.flush()
	if w.file != nil {
		err = errors.Join(err, w.file.Close())
		w.file = nil
	}
	return err
}
