//go:build unix

package subject

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

func TestACommandAsASource(t *testing.T) {
	for _, c := range []struct {
		line, text, words string
		hopeless          bool
	}{
		{line: "echo $SURSA_WEBHOOK_SECRET; echo noise >&2", text: "s3\n"},
		{line: "echo shown; sleep 600 &", text: "shown\n"},
		{line: "echo part; printf 'no such table' >&2; exit 1 # hunter2", text: "part\n", words: "no such table"},
		{line: "no-such-command # hunter2", words: "--state", hopeless: true},
	} {
		source := open(t, Config{State: "cmd:" + c.line, Secret: "s3"}).State
		for range 2 {
			text, _, err := read(t.Context(), source)
			if text != c.text || (err != nil) != (c.words != "") || errors.Is(err, ErrHopeless) != c.hopeless {
				t.Errorf("%s: %q, %v", c.line, text, err)
			}
			if err != nil && (!strings.Contains(err.Error(), c.words) || strings.Contains(err.Error(), "hunter2")) {
				t.Errorf("%s: %v", c.line, err)
			}
		}
	}
}

func TestASlowTakerLosesNothing(t *testing.T) {
	err := open(t, Config{State: "cmd:echo shown"}).State.Read(t.Context(), func(r io.Reader, _ bool) error {
		time.Sleep(3 * lingerFor)
		if text, err := io.ReadAll(r); string(text) != "shown\n" {
			t.Errorf("%q, %v", text, err)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestSourcesWithoutEnd(t *testing.T) {
	for _, source := range []string{"cmd:cat /dev/zero", "/dev/zero"} {
		if err := open(t, Config{State: source}).State.Read(t.Context(), discard); !errors.Is(err, ErrHopeless) {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestSourcesThatHangObeyTheContext(t *testing.T) {
	unopened, _ := lifeline(t)
	silent, _ := lifeline(t)
	writer, err := os.OpenFile(silent, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	for _, source := range []string{unopened, silent, "cmd:sleep 600", "cmd:exec >&-; sleep 600"} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, _, err := read(ctx, open(t, Config{Handled: source}).Handled); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v", source, err)
		}
		cancel()
	}
}

func TestAFIFOIsRead(t *testing.T) {
	fifo, _ := lifeline(t)
	go func() { _ = os.WriteFile(fifo, []byte("shown"), 0) }()
	if got, _, err := read(t.Context(), open(t, Config{Handled: fifo}).Handled); got != "shown" || err != nil {
		t.Error(got, err)
	}
}

func TestCloseEndsWhatASourceLeft(t *testing.T) {
	fifo, opened := lifeline(t)
	o := open(t, Config{State: "cmd:exec >" + fifo + "; sleep 600 &"})
	done := make(chan error)
	go func() { done <- o.State.Read(t.Context(), discard) }()
	ended := opened()
	if err := <-done; err != nil {
		t.Error(err)
	}
	o.Close()
	ended()
}

func BenchmarkCommandSource(b *testing.B) {
	source := open(b, Config{State: "cmd:echo shown"}).State
	for b.Loop() {
		if err := source.Read(b.Context(), discard); err != nil {
			b.Fatal(err)
		}
	}
}
