package subject

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"

	"github.com/sursa-sim/sursa-sim/internal/subject/process"
)

// compared is how many bytes of a file's head, and of its end, have to stay the
// same for it to count as only appended to.
const compared = 16 << 10

// fileSource reads a file.
type fileSource struct {
	path string
	// isLog lets it read only what was appended.
	isLog bool

	mu sync.Mutex
	// start is the end of what earlier runs wrote, and last that of the last reading.
	start, last *bookmark
}

// newLogSource reads a file from where it ends now, and then from where each reading ended.
func newLogSource(path string) *fileSource {
	s := &fileSource{path: path, isLog: true}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return s
	}
	if f, err := os.Open(path); err == nil {
		defer f.Close()
		s.start, _ = markEnd(f) // without it the file is read whole, and an error shows then
	}
	return s
}

func (s *fileSource) Read(ctx context.Context, take func(io.Reader, bool) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := os.Stat(s.path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return hopeless{fmt.Errorf("%s is a folder, not a file", s.path)}
	case !info.Mode().IsRegular():
		return readStream(ctx, s.path, take)
	case info.Size() > maxSource:
		return tooLarge(s.path)
	}
	f, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer f.Close()
	if !s.isLog {
		return give(ctx, f, s.path, false, take)
	}
	end, err := markEnd(f)
	if err != nil {
		return err
	}
	from, appended := s.resumeAt(f, end)
	if err := give(ctx, end.textFrom(f, from), s.path, appended, take); err != nil {
		return err
	}
	s.last = end
	return nil
}

// resumeAt returns where a reading begins, and whether the earlier ones still stand.
func (s *fileSource) resumeAt(f *os.File, end *bookmark) (offset int64, appended bool) {
	if s.last != nil && !s.last.standsIn(f, end) || s.start != nil && s.last == nil && !s.start.standsIn(f, end) {
		s.start, s.last = nil, nil
	}
	// A line that one reading has cut would be counted twice, or not at all.
	if s.last != nil && (s.last.size() == end.size() || s.endsLine(s.last) && end.endsLine()) {
		return s.last.size(), true
	}
	if s.start != nil {
		return s.start.size(), false
	}
	return 0, false
}

// endsLine also holds if nothing was given yet.
func (s *fileSource) endsLine(b *bookmark) bool {
	return b.endsLine() || s.start != nil && b.size() == s.start.size()
}

// bookmark is the end of a file at one time, with enough to tell later whether
// all before it is unchanged.
type bookmark struct {
	info       fs.FileInfo
	head, tail []byte
}

func markEnd(f *os.File) (*bookmark, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	b := &bookmark{info: info}
	b.head, b.tail, err = edges(f, info.Size())
	return b, err
}

// edges returns the first and the last bytes before an offset.
func edges(f *os.File, offset int64) (head, tail []byte, err error) {
	length := min(offset, compared)
	head, tail = make([]byte, length), make([]byte, length)
	if _, err = f.ReadAt(head, 0); err == nil {
		_, err = f.ReadAt(tail, offset-length)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s changed while it was read: %w", f.Name(), err)
	}
	return head, tail, nil
}

func (b *bookmark) size() int64 { return b.info.Size() }

// standsIn reports whether the file has at most been appended to.
func (b *bookmark) standsIn(f *os.File, now *bookmark) bool {
	rewritten := now.size() == b.size() && !now.info.ModTime().Equal(b.info.ModTime())
	if !os.SameFile(b.info, now.info) || now.size() < b.size() || rewritten {
		return false
	}
	head, tail, err := edges(f, b.size())
	return err == nil && bytes.Equal(head, b.head) && bytes.Equal(tail, b.tail)
}

// encoding returns the file's byte order mark if it is UTF-16, and its line break.
func (b *bookmark) encoding() (mark, lineBreak []byte) {
	switch {
	case bytes.HasPrefix(b.head, []byte("\xff\xfe")):
		return b.head[:2], []byte("\n\x00")
	case bytes.HasPrefix(b.head, []byte("\xfe\xff")):
		return b.head[:2], []byte("\x00\n")
	}
	return nil, []byte("\n")
}

func (b *bookmark) endsLine() bool {
	_, lineBreak := b.encoding()
	return b.size() == 0 || bytes.HasSuffix(b.tail, lineBreak)
}

// textFrom returns the bytes from an offset to the bookmark, with the mark that says how to decode them.
func (b *bookmark) textFrom(f *os.File, offset int64) io.Reader {
	section := io.NewSectionReader(f, offset, b.size()-offset)
	if offset == 0 {
		return section
	}
	mark, _ := b.encoding()
	return io.MultiReader(bytes.NewReader(mark), section)
}

// readStream reads a FIFO or a device. Opening or reading one can block where
// nothing interrupts it, so a goroutine does both.
func readStream(ctx context.Context, path string, take func(io.Reader, bool) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	read, write := io.Pipe()
	opened := make(chan struct{})
	go func() {
		f, err := os.Open(path)
		close(opened)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = f.Close() })
			_, err = io.Copy(write, f)
		}
		write.CloseWithError(err)
	}()
	context.AfterFunc(ctx, func() {
		read.CloseWithError(ctx.Err())
		if process.IsClosed(opened) {
			return
		}
		// Opening a FIFO waits for a writer, so be one for a moment.
		if f, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			_ = f.Close() // nothing was written
		}
	})
	return give(ctx, read, path, false, take)
}
