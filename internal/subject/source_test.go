package subject

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sursa-sim/sursa-sim/internal/testserver"
	"github.com/sursa-sim/sursa-sim/internal/wire"
)

func appendTo(t interface{ Fatal(...any) }, path, text string) {
	f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = f.WriteString(text)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func discard(r io.Reader, _ bool) error {
	_, err := io.Copy(io.Discard, r)
	return err
}

func TestAHandledFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "log")
	write(t, path, "earlier run\n")
	o := open(t, Config{Dir: dir, Handled: "log", State: "log"})
	expect := func(want string, wantAppended bool) {
		t.Helper()
		if got, appended, err := read(t.Context(), o.Handled); got != want || appended != wantAppended || err != nil {
			t.Fatalf("%q, %v, %v; want %q, %v", got, appended, err, want, wantAppended)
		}
	}
	expect("", false)
	appendTo(t, path, "a\n")
	expect("a\n", true)
	expect("", true)
	appendTo(t, path, "b")
	expect("a\nb", false)
	expect("", true)
	appendTo(t, path, "c\n")
	expect("a\nbc\n", false)
	appendTo(t, path, "d\n")
	if err := o.Handled.Read(t.Context(), func(io.Reader, bool) error { return io.ErrNoProgress }); !errors.Is(err, io.ErrNoProgress) {
		t.Fatal(err)
	}
	expect("d\n", true)
	if got, appended, _ := read(t.Context(), o.State); got != "earlier run\na\nbc\nd\n" || appended {
		t.Errorf("--state gave %q, %v", got, appended)
	}

	write(t, path, "short\n")
	expect("short\n", false)
	write(t, path, "other\nand longer\n")
	expect("other\nand longer\n", false)
	write(t, path+".new", "other\nand longer\nmoved\n")
	if err := os.Rename(path+".new", path); err != nil {
		t.Fatal(err)
	}
	expect("other\nand longer\nmoved\n", false)

	padding := strings.Repeat("-\n", compared)
	write(t, path, padding+"x\n"+padding)
	expect(padding+"x\n"+padding, false)
	write(t, path, padding+"y\n"+padding)
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	expect(padding+"y\n"+padding, false)
}

// However a file is written and read in turn, the readings add up to its text.
func TestReadingsAddUp(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	encodings := map[string]string{"": "%c", "\xef\xbb\xbf": "%c", "\xff\xfe": "%c\x00", "\xfe\xff": "\x00%c"}
	rapid.Check(t, func(r *rapid.T) {
		mark := rapid.SampledFrom([]string{"", "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}).Draw(r, "mark")
		encode := func(text string) (encoded string) {
			for _, c := range text {
				encoded += fmt.Sprintf(encodings[mark], c)
			}
			return encoded
		}
		write(t, path, mark+encode(rapid.SampledFrom([]string{"", "old", "old\n"}).Draw(r, "old")))
		source := newLogSource(path)
		var written, shown string
		for _, piece := range rapid.SliceOfN(rapid.StringMatching(`[ab\n]{0,3}`), 1, 8).Draw(r, "pieces") {
			appendTo(r, path, encode(piece))
			written += piece
			text, appended, err := read(t.Context(), source)
			if appended && text != "" && (!strings.HasSuffix(text, "\n") || shown != "" && !strings.HasSuffix(shown, "\n")) {
				r.Fatalf("a line was cut: %q and %q", shown, text)
			}
			if !appended {
				shown = ""
			}
			shown += text
			if shown != written || err != nil {
				r.Fatalf("%q, %v; want %q", shown, err, written)
			}
		}
	})
}

func TestFilesThatCannotBeRead(t *testing.T) {
	o := open(t, Config{Handled: "log", State: "."})
	if _, _, err := read(t.Context(), o.Handled); !errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrHopeless) {
		t.Errorf("a missing file: %v", err)
	}
	if _, _, err := read(t.Context(), o.State); !errors.Is(err, ErrHopeless) {
		t.Errorf("a folder: %v", err)
	}
	path := filepath.Join(o.config.Dir, "log")
	write(t, path, "")
	if err := os.Truncate(path, maxSource+1); err != nil {
		t.Fatal(err)
	}
	err := o.Handled.Read(t.Context(), func(io.Reader, bool) error { return errors.New("it was read") })
	if !errors.Is(err, ErrHopeless) || !strings.Contains(err.Error(), "256 MiB") {
		t.Errorf("a large file: %v", err)
	}
}

func TestAURL(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/ok":
			_, password, _ := r.BasicAuth()
			fmt.Fprint(w, "\xef\xbb\xbf", password, r.URL.RawQuery)
		case "/large":
			w.Header().Set("Content-Length", fmt.Sprint(maxSource+1))
		case "/cut":
			w.Header().Set("Content-Length", "10")
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	if l, err := net.Listen("tcp", "[::1]:0"); err == nil {
		_ = server.Listener.Close()
		server.Listener = l
	}
	server.Start()
	defer server.Close()
	target := wire.Target{Hostname: "localhost", Port: portOf(server.Listener)}
	source := func(path string) Source {
		return open(t, Config{Target: target, State: "http://me:hunter2@localhost:${PORT}" + path + "?t=hunter2"}).State
	}
	if got, _, err := read(t.Context(), source("/ok")); got != "hunter2t=hunter2" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
	expect := func(path, words string, isHopeless bool) {
		_, _, err := read(t.Context(), source(path))
		if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") || errors.Is(err, ErrHopeless) != isHopeless {
			t.Errorf("%s: %v", path, err)
		}
	}
	expect("/private", "403", false)
	expect("/large", "256 MiB", true)
	expect("/cut", "unexpected EOF", false)
	target.Port = testserver.Port(t)
	expect("/ok", "refused", false)
}

func TestTextSource(t *testing.T) {
	if got, appended, err := read(t.Context(), TextSource(func() string { return "shown" })); got != "shown" || appended || err != nil {
		t.Error(got, appended, err)
	}
}
