package receiver

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// storeHead is the first line of a store, and tells it from any other file.
const storeHead = `{"sursa-sim-inbox":1}` + "\n"

// store is a file of entries, one a line. A line that has been written outlives
// the process; it is not synced, so it may not outlive the machine. A nil store
// keeps nothing.
type store struct {
	file *os.File
	// failed is set by a write that may have left half a line, which has to
	// stay the last.
	failed error
}

// openStore opens or creates the file at path, and passes each entry to load.
func openStore(path string, load func(*entry)) (*store, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store: %w", err)
	}
	if err := readStore(f, load); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &store{file: f}, nil
}

func readStore(f *os.File, load func(*entry)) error {
	in := bufio.NewReaderSize(f, 4<<20) // an entry's key may be as long as a request's headers
	head, err := in.Peek(len(storeHead))
	switch {
	case len(head) == 0 && errors.Is(err, io.EOF):
		_, err = f.WriteString(storeHead)
		return err
	case string(head) != storeHead:
		return fmt.Errorf("%s is not a store of `sursa-sim receive`: name a new file", f.Name())
	}
	var size int64
	for number := 1; ; number++ {
		line, err := in.ReadSlice('\n')
		switch {
		case errors.Is(err, io.EOF) && len(line) > 0: // torn, so its event was never answered
			return os.Truncate(f.Name(), size)
		case errors.Is(err, io.EOF):
			return nil
		case err == nil && number > 1:
			e := new(entry)
			if err = json.Unmarshal(line, e); err == nil {
				load(e)
			}
		}
		if err != nil {
			return fmt.Errorf("%s:%d: the store is damaged: %w", f.Name(), number, err)
		}
		size += int64(len(line))
	}
}

func (s *store) append(e *entry) error {
	if s == nil {
		return nil
	}
	if s.failed == nil {
		s.failed = json.NewEncoder(s.file).Encode(e)
	}
	return s.failed
}

func (s *store) close() error {
	if s == nil || errors.Is(s.failed, os.ErrClosed) {
		return nil
	}
	s.failed = os.ErrClosed
	return s.file.Close()
}
