package capture

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

func (s *Scanner) journal(in *bufio.Reader) error {
	var lines io.Reader = in
	if len(s.Only) > 0 {
		lines = &sieve{in: in, only: s.Only}
	}
	// The newline ends a torn last line, so that it is counted.
	reader := record.NewReader(io.MultiReader(lines, strings.NewReader("\n")))
	for {
		r, err := reader.Next()
		s.Torn = reader.Torn
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", s.name, err)
		}
		if err := s.record(r); err != nil {
			return err
		}
	}
}

func (s *Scanner) record(r record.Record) error {
	a, ok := r.(*record.Attempt)
	if !ok {
		if s.Other != nil {
			s.Other(r)
		}
		return nil
	}
	where := fmt.Sprintf("%s: attempt record %d", s.name, s.found+1)
	if len(a.Request.Headers) == 0 {
		return errors.New(where + ` has no "request" with "headers"`)
	}
	return s.emit(&Request{Where: where, Headers: a.Request.Headers, Body: a.Request.Bytes(), Attempt: a})
}

// values reads JSON that is not a journal as we write it: requests, or records
// that a tool such as jq has laid out anew.
func (s *Scanner) values(in io.Reader, array bool) error {
	limited := &io.LimitedReader{R: in, N: MaxCapture}
	dec := json.NewDecoder(limited)
	if array {
		if _, err := dec.Token(); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	for n := 1; !array || dec.More(); n++ {
		var raw json.RawMessage
		where := fmt.Sprintf("%s: JSON value %d", s.name, n)
		switch err := dec.Decode(&raw); {
		case limited.N == 0:
			return fmt.Errorf("%s is over the limit of %d MiB", where, MaxCapture>>20)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", where, err)
		}
		if err := s.value(raw, where); err != nil {
			return err
		}
		limited.N = MaxCapture
	}
	if _, err := dec.Token(); err != nil {
		return fmt.Errorf("%s: the JSON array does not end: %w", s.name, err)
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: more follows the JSON array", s.name)
	}
	return nil
}

func (s *Scanner) value(raw []byte, where string) error {
	value := gjson.ParseBytes(raw)
	if value.Get("kind").Type != gjson.String {
		return s.search(value, where, nil)
	}
	r, err := record.Decode(raw)
	switch {
	case errors.Is(err, record.ErrUnknownKind): // a later version's, or another tool's
		return s.search(value, where, nil)
	case err != nil:
		return fmt.Errorf("%s: %w", where, err)
	}
	return s.record(r)
}

// sieve empties the lines of a journal that are about unwanted events, which is
// far quicker than decoding them. Line numbers stay as they were.
type sieve struct {
	in            *bufio.Reader
	only          map[string]bool
	ready         []byte
	midLine, drop bool
	err           error
}

func (s *sieve) Read(p []byte) (int, error) {
	for len(s.ready) == 0 {
		if s.err != nil {
			return 0, s.err
		}
		chunk, err := s.in.ReadSlice('\n')
		if !s.midLine {
			_, rest, found := bytes.Cut(chunk[:min(len(chunk), 512)], []byte(`,"event_id":"`))
			id, _, closed := bytes.Cut(rest, []byte(`"`))
			s.drop = found && closed && !s.only[string(id)] && bytes.IndexByte(id, '\\') < 0
		}
		if s.midLine = errors.Is(err, bufio.ErrBufferFull); !s.midLine {
			s.err = err
		}
		switch {
		case !s.drop:
			s.ready = chunk
		case err == nil:
			s.ready = chunk[len(chunk)-1:]
		}
	}
	n := copy(p, s.ready)
	s.ready = s.ready[n:]
	return n, nil
}
