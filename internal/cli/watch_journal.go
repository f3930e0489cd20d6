package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	journalChunk = 1 << 20
	journalPoll  = 100 * time.Millisecond
	// skimTail is the end of a journal that is always read whole. It holds more
	// successes than the screen keeps the requests of.
	skimTail = 8 << 20
)

// journalSource reads a journal, or standard input for the path "-".
type journalSource struct {
	path   string
	stdin  io.Reader
	follow bool
	// skim leaves out the request and response of early successes, which take
	// most of the time to decode and which the screen would drop anyway.
	skim bool
}

var errReplaced = errors.New("the journal was replaced")

func (j journalSource) read(ctx context.Context, w watcher) error {
	for {
		if err := j.readFile(ctx, w); !errors.Is(err, errReplaced) {
			return err
		}
		w.Reset()
		w.SetStatus(j.path+" was replaced: reading it from the start", false)
	}
}

func (j journalSource) readFile(ctx context.Context, w watcher) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	t := &journalTail{ctx: ctx, in: j.stdin, chunks: make(chan journalPiece, 2), skim: j.skim}
	name := "standard input"
	if j.path != "-" {
		f, err := os.Open(j.path)
		if err == nil {
			defer f.Close()
			t.opened, err = f.Stat()
		}
		if err != nil {
			return fmt.Errorf("cannot open the journal: %w", err)
		}
		if t.in, name = f, j.path; j.follow && t.opened.Mode().IsRegular() {
			t.following = j.path
		}
	}
	go t.pump()
	pieces := &pieceReader{ctx: ctx, chunks: t.chunks}
	records, count := record.NewReader(pieces), 0
	for {
		r, err := records.Next()
		switch {
		case err == nil:
			if count++; count == 1 && j.skim {
				w.SetStatus("Reading "+name+"…", false)
			}
			if err := w.Add(r); err != nil {
				return err
			}
			continue
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !errors.Is(err, io.EOF):
			return fmt.Errorf("%s: %w", name, err)
		case t.following == "" && count == 0:
			return fmt.Errorf("%s holds no records", name)
		}
		status := "Following " + name
		if t.following == "" {
			status = "Read " + name + " to its end"
		}
		if records.Torn > 0 {
			status += "; passed over " + text.Count(records.Torn, "torn line", "torn lines")
		}
		if j.skim || j.follow || records.Torn > 0 {
			w.SetStatus(status, false)
		}
		if t.following == "" {
			return nil
		}
		pieces.err = nil
		if info, err := os.Stat(t.following); err == nil {
			w.Backdate(info.ModTime())
		}
	}
}

// journalPiece is some text of a journal, or else why there is none: io.EOF
// stands for the present end of one that may grow.
type journalPiece struct {
	text []byte
	err  error
}

// journalTail decodes a journal's text on a goroutine of its own. The decoder
// would keep an io.EOF for good, so the ends of a followed file go round it.
type journalTail struct {
	ctx    context.Context
	in     io.Reader
	opened os.FileInfo
	// following is the path of a file that may grow.
	following string
	skim      bool
	chunks    chan journalPiece
	offset    int64
	decoded   bytes.Buffer
}

func (t *journalTail) pump() {
	_, err := io.Copy(struct{ io.Writer }{&t.decoded}, text.NewReader(bufio.NewReaderSize(t, journalChunk)))
	t.flush()
	t.send(journalPiece{err: cmp.Or(err, io.EOF)})
}

func (t *journalTail) send(p journalPiece) {
	select {
	case t.chunks <- p:
	case <-t.ctx.Done():
	}
}

func (t *journalTail) flush() {
	if t.decoded.Len() == 0 {
		return
	}
	chunk := t.decoded.Bytes()
	if t.skim && t.opened != nil && t.offset < t.opened.Size()-skimTail {
		chunk = skimSuccesses(chunk)
	}
	t.send(journalPiece{text: bytes.Clone(chunk)})
	t.decoded.Reset()
}

// Read feeds the decoder, which has put out what it can by the time it asks for more.
func (t *journalTail) Read(p []byte) (int, error) {
	t.flush()
	for told := false; t.ctx.Err() == nil; told = true {
		n, err := t.in.Read(p)
		if t.offset += int64(n); n > 0 || t.following == "" || !errors.Is(err, io.EOF) {
			return n, err
		}
		if !told {
			t.send(journalPiece{err: io.EOF})
		}
		time.Sleep(journalPoll)
		if now, err := os.Stat(t.following); err == nil && (now.Size() < t.offset || !os.SameFile(now, t.opened)) {
			return 0, errReplaced
		}
	}
	return 0, t.ctx.Err()
}

// pieceReader reads what a journalTail sends.
type pieceReader struct {
	ctx    context.Context
	chunks <-chan journalPiece
	rest   []byte
	// err stays until it is cleared: a record.Reader swallows the io.EOF that
	// ends a last line without a newline.
	err error
}

func (r *pieceReader) Read(p []byte) (int, error) {
	if len(r.rest) == 0 && r.err == nil {
		select {
		case piece := <-r.chunks:
			r.rest, r.err = piece.text, piece.err
		case <-r.ctx.Done():
			r.err = r.ctx.Err()
		}
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, r.err
}

// skimSuccesses cuts, in place, the request and the response out of each whole
// line that is a successful attempt as we write it. They are its last members,
// and a JSON string cannot hold the bare quotes that mark their start.
func skimSuccesses(chunk []byte) []byte {
	kept := chunk[:0]
	for line := range bytes.Lines(chunk) {
		if bytes.HasPrefix(line, []byte(`{"kind":"attempt",`)) && bytes.HasSuffix(line, []byte("}}\n")) {
			if head, _, ok := bytes.Cut(line, []byte(`,"request":{`)); ok && bytes.Contains(head, []byte(`"outcome":"succeeded"`)) {
				kept = append(append(kept, head...), "}\n"...)
				continue
			}
		}
		kept = append(kept, line...)
	}
	return kept
}
