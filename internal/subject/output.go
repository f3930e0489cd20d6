package subject

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
)

const (
	// longestLine is the most of one line that is saved, and longestShown that is shown.
	longestLine  = 1 << 20
	longestShown = 8 << 10
	keptBytes    = 4 << 20
	keptLines    = 50_000
	shownBytes   = 32 << 10
	shownLines   = 60
	// shortestSecret keeps a made-up secret such as "x" from being seen everywhere.
	shortestSecret = 8
)

// tail keeps the last lines that were added to it, and when each came.
type tail struct {
	mu    sync.Mutex
	lines []timedLine
	bytes int
}

type timedLine struct {
	at   time.Time
	text string
}

func (t *tail) add(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = append(t.lines, timedLine{time.Now(), line})
	t.bytes += len(line)
	for t.bytes > keptBytes || len(t.lines) > keptLines {
		t.bytes -= len(t.lines[0].text)
		t.lines = t.lines[1:]
	}
}

// between returns the last lines between two times, of which either may be zero.
func (t *tail) between(from, to time.Time) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var shown []string
	size := 0
	for _, line := range slices.Backward(t.lines) {
		if line.at.Before(from) || len(shown) == shownLines || size > shownBytes {
			break
		}
		if to.IsZero() || !line.at.After(to) {
			shown = append(shown, line.text)
			size += len(line.text)
		}
	}
	slices.Reverse(shown)
	return strings.TrimRight(strings.Join(shown, ""), "\r\n")
}

// output takes what one command writes, and keeps whole lines only: a part of a
// secret could not be recognised and hidden.
type output struct {
	own tail
	// shared, if set, gets the lines too.
	shared *tail
	saved  *outputFile

	mu sync.Mutex
	// line is the unfinished line, and length counts it even when it is too long to keep.
	line   []byte
	length int
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var whole strings.Builder
	for piece := range bytes.Lines(p) {
		o.length += len(piece)
		if o.length <= longestLine {
			o.line = append(o.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			whole.WriteString(o.keepLine())
		}
	}
	o.saved.save(whole.String())
	return len(p), nil
}

// keepLine ends the line, and returns it for the file.
func (o *output) keepLine() string {
	upTo := func(limit int) string {
		if o.length > limit {
			return fmt.Sprintf("[a line of %d bytes]\n", o.length)
		}
		return string(o.line)
	}
	shown, saved := upTo(longestShown), upTo(longestLine)
	o.own.add(shown)
	if o.shared != nil {
		o.shared.add(shown)
	}
	o.line, o.length = o.line[:0], 0
	return saved
}

// finish keeps a last line that has no line break. It is not for a command that
// we killed, which may have been in the middle of a word.
func (o *output) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.length > 0 {
		o.line = append(o.line, '\n')
		o.saved.save(o.keepLine())
	}
}

func (o *output) String() string {
	return o.own.between(time.Time{}, time.Time{})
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
