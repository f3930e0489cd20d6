package subject

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

// maxSource is the most text that a source may give, in bytes.
const maxSource = 256 << 20

// hopeless marks an error as ErrHopeless without changing its words.
type hopeless struct{ error }

func (h hopeless) Unwrap() []error { return []error{h.error, ErrHopeless} }

func tooLarge(name string) error {
	return hopeless{fmt.Errorf("%s is over the limit of %d MiB", name, maxSource>>20)}
}

// limited is a source's bytes, which fail once there are too many.
type limited struct {
	from io.Reader
	name string
	read int64
	// err is the first failure, which holds even if the taker overlooks it.
	err error
}

func (l *limited) Read(p []byte) (int, error) {
	if l.err != nil {
		return 0, l.err
	}
	n, err := l.from.Read(p)
	l.read += int64(n)
	switch {
	case l.read > maxSource:
		l.err = tooLarge(l.name)
	case err != nil && err != io.EOF:
		l.err = fmt.Errorf("cannot read %s: %w", l.name, err)
	default:
		return n, err
	}
	return 0, l.err
}

// give hands take the bytes of a source as UTF-8. Errors call the source name.
func give(ctx context.Context, from io.Reader, name string, appended bool, take func(io.Reader, bool) error) error {
	bytes := &limited{from: interruptible{ctx, from}, name: name}
	err := take(text.NewReader(bytes), appended)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case bytes.err != nil:
		return bytes.err
	}
	return err
}

// interruptible stops a long reading between two reads.
type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.from.Read(p)
}

// TextSource is a source whose whole text a function returns.
func TextSource(show func() string) Source { return textSource(show) }

type textSource func() string

func (show textSource) Read(ctx context.Context, take func(io.Reader, bool) error) error {
	return give(ctx, strings.NewReader(show()), "the text", false, take)
}
