package subject

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sursa-sim/sursa-sim/internal/signature"
)

const (
	// longestLine is the most of one line that is kept, and keptBytes of them all.
	longestLine = 8 << 10
	keptBytes   = 32 << 10
	shownLines  = 60
	// shortestSecret keeps a made-up secret such as "x" from being seen everywhere.
	shortestSecret = 8
)

// tail keeps the last lines that were added to it.
type tail struct {
	mu    sync.Mutex
	text  []byte
	added int64
}

func (t *tail) add(lines []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, lines...)
	t.added += int64(len(lines))
	if len(t.text) > 2*keptBytes {
		_, kept, _ := bytes.Cut(t.text[len(t.text)-keptBytes:], []byte("\n"))
		t.text = append(t.text[:0], kept...)
	}
}

// since returns the last lines after a position, and the position now.
func (t *tail) since(position int64) (string, int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	length := min(max(t.added-position, 0), int64(len(t.text)))
	text := string(t.text[int64(len(t.text))-length:])
	lines := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	return strings.Join(lines[max(len(lines)-shownLines, 0):], "\n"), t.added
}

// output takes what one command writes, and keeps whole lines only: a part of a
// secret could not be recognised and hidden.
type output struct {
	own tail
	// shared, if set, gets the lines too.
	shared *tail

	mu sync.Mutex
	// line is the unfinished line, and length counts it even when it is too long to keep.
	line   []byte
	length int
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for piece := range bytes.Lines(p) {
		o.length += len(piece)
		if o.length <= longestLine {
			o.line = append(o.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			o.keepLine()
		}
	}
	return len(p), nil
}

func (o *output) keepLine() {
	if o.length > longestLine {
		o.line = fmt.Appendf(o.line[:0], "[a line of %d bytes]\n", o.length)
	}
	o.own.add(o.line)
	if o.shared != nil {
		o.shared.add(o.line)
	}
	o.line, o.length = o.line[:0], 0
}

// finish keeps a last line that has no line break. It is not for a command that
// we killed, which may have been in the middle of a word.
func (o *output) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.length > 0 {
		o.line = append(o.line, '\n')
		o.keepLine()
	}
}

func (o *output) String() string {
	text, _ := o.own.since(0)
	return text
}

// secretWatch looks for signing secrets in what one command writes.
type secretWatch struct {
	secrets [][]byte
	// window ends with the last bytes written, since a secret may come in two pieces.
	window  []byte
	overlap int
	// seen closes when one was found.
	seen chan struct{}
}

func watchFor(secrets []string) *secretWatch {
	w := &secretWatch{seen: make(chan struct{})}
	for _, secret := range secrets {
		key := strings.TrimRight(strings.TrimPrefix(secret, signature.Prefix), "=")
		if len(key) >= shortestSecret {
			w.secrets = append(w.secrets, []byte(key))
			w.overlap = max(w.overlap, len(key))
		}
	}
	return w
}

func (w *secretWatch) Write(p []byte) (int, error) {
	w.window = append(w.window, p...)
	if slices.ContainsFunc(w.secrets, func(secret []byte) bool { return bytes.Contains(w.window, secret) }) {
		w.secrets = nil
		close(w.seen)
	}
	w.window = append(w.window[:0], w.window[max(len(w.window)-w.overlap, 0):]...)
	return len(p), nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
