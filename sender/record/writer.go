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
	// A batch is written once it is about this large, or this old.
	batchBytes = 256 << 10
	flushAfter = 20 * time.Millisecond
	// usualSize stands for the parts of a record that are never large.
	usualSize = 512
)

var ciCommands = strings.NewReplacer("##[", `#\u0023[`, "##vso[", `#\u0023vso[`)

// Writer writes records as JSON Lines. It writes whole lines only, about 20 ms
// after it took them at the latest, and loses none: the first error is kept and
// returned from every later call.
//
// Encoding costs a third as much as a delivery, and the engine is locked during
// Write. So one batch is encoded and written in the background while the next fills.
type Writer struct {
	mu    sync.Mutex
	file  *filelock.File // set when the Writer opened it
	batch []Record
	size  int // of batch, roughly, in bytes
	timer *time.Timer
	// written is set while a batch is in the background, and gets its result.
	written chan error
	err     error

	// These belong to the batch in the background.
	out  io.Writer
	name string // what errors call out
	buf  []byte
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
	w := &Writer{out: f, name: "the journal", file: &f}
	if w.buf, err = lineEnding(f.File); err != nil {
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

// Write is a Sink. It waits only if the output is a whole batch behind.
func (w *Writer) Write(r Record) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	if len(w.batch) == 0 {
		w.restartTimer()
	}
	w.batch = append(w.batch, r)
	w.size += usualSize
	if a, ok := r.(*Attempt); ok {
		w.size += a.Size()
	}
	if w.size >= batchBytes {
		w.handOver()
	}
	return w.err
}

func (w *Writer) restartTimer() {
	if w.timer != nil {
		w.timer.Stop()
	}
	w.timer = time.AfterFunc(flushAfter, func() { _ = w.Flush() }) // kept in w.err for the next call
}

// handOver starts to write the batch, once the one before it is written.
func (w *Writer) handOver() {
	w.await()
	if w.err != nil || len(w.batch) == 0 {
		return
	}
	batch, written := w.batch, make(chan error, 1)
	w.batch, w.size, w.written = make([]Record, 0, len(batch)), 0, written
	go func() { written <- w.writeBatch(batch) }()
}

func (w *Writer) await() {
	if w.written != nil {
		w.err = <-w.written
		w.written = nil
	}
}

// writeBatch stops at a record that cannot be encoded, and writes those before it.
func (w *Writer) writeBatch(batch []Record) error {
	var failed error
	for _, r := range batch {
		lines, err := appendLine(w.buf, r)
		if err != nil {
			failed = err
			break
		}
		w.buf = lines
	}
	_, err := w.out.Write(w.buf)
	w.buf = w.buf[:0]
	if err := errors.Join(failed, err); err != nil {
		return fmt.Errorf("cannot write %s: %w", w.name, err)
	}
	return nil
}

func appendLine(lines []byte, r Record) ([]byte, error) {
	start := len(lines)
	lines, err := AppendJSON(lines, r)
	if err != nil {
		return nil, err
	}
	// A CI runner obeys ##[ anywhere in its log. Only a string can hold that.
	if line := lines[start:]; bytes.Contains(line, []byte("##")) {
		lines = append(lines[:start], ciCommands.Replace(string(line))...)
	}
	return append(lines, '\n'), nil
}

func (w *Writer) flush() error {
	w.handOver()
	w.await()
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
