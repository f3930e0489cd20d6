package text

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader reads UTF-8, or UTF-16 with a byte order mark, as UTF-8 without one.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read returns all the text of r, which errors call name, as UTF-8.
func Read(r io.Reader, name string, limit int) ([]byte, error) {
	b, err := ReadBytes(NewReader(r), name, limit)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(b) || bytes.IndexByte(b, 0) >= 0 {
		line := 0
		for l := range bytes.Lines(b) {
			if line++; !utf8.Valid(l) || bytes.IndexByte(l, 0) >= 0 {
				break
			}
		}
		return nil, fmt.Errorf("%s:%d: this is not UTF-8 text, nor UTF-16 with a byte order mark: save the file as UTF-8", name, line)
	}
	return b, nil
}

// ReadFile is Read on the file at path.
func ReadFile(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(f, path, limit)
}

// ReadBytes returns all the bytes of r, and refuses more than limit of them.
func ReadBytes(r io.Reader, name string, limit int) ([]byte, error) {
	b, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	if len(b) > limit {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", name, limit>>20)
	}
	return b, nil
}
