package receiver

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/sursa-sim/sursa-sim/internal/filelock"
)

// storeHead is the first line of a store, and tells it from any other file.
const storeHead = `{"sursa-sim-inbox":1}` + "\n"

// fileStorage is a file of entries, one a line. A line that has been written
// outlives the process; it is not synced, so it may not outlive the machine.
type fileStorage struct {
	file filelock.File
	// failed is set by a write that may have left half a line, which has to
	// stay the last.
	failed error
}

func openFile(path string) (*fileStorage, error) {
	f, err := filelock.Open(path, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store: %w", err)
	}
	return &fileStorage{file: f}, nil
}

func (s *fileStorage) load(apply func(*entry)) error {
	f := s.file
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
		case errors.Is(err, io.EOF) && len(line) > 0: // a torn line, whose event was never answered
			return os.Truncate(f.Name(), size)
		case errors.Is(err, io.EOF):
			return nil
		case err == nil && number > 1:
			e := new(entry)
			err = json.Unmarshal(line, e)
			if err == nil {
				apply(e)
			}
		}
		if err != nil {
			return fmt.Errorf("%s:%d: the store is damaged: %w", f.Name(), number, err)
		}
		size += int64(len(line))
	}
}

func (s *fileStorage) write(e *entry) (bool, error) {
	if s.failed == nil {
		s.failed = json.NewEncoder(s.file).Encode(e)
	}
	return true, s.failed
}

func (s *fileStorage) close() error {
	if errors.Is(s.failed, os.ErrClosed) {
		return nil
	}
	s.failed = os.ErrClosed
	return s.file.Close()
}
