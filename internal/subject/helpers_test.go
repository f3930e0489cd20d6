package subject

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/testserver"
	"github.com/sursa-sim/sursa-sim/internal/wire"
)

// patience is how long a test waits for what must happen.
const patience = 30 * time.Second

// TestMain lets the test binary play a receiver, which answers with its process id.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "receiver" {
		err := http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/crash":
				fmt.Fprint(os.Stderr, "last words")
				os.Exit(3)
			case "/quit":
				os.Exit(0)
			case "/say":
				fmt.Print(os.ExpandEnv(r.URL.Query().Get("text")))
			}
			fmt.Fprint(w, os.Getpid())
		}))
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// open fills in what a Config needs. Its commands find the receiver in $RECEIVER.
func open(t testing.TB, c Config) *Opened {
	t.Helper()
	o, err := tryOpen(t, c)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func tryOpen(t testing.TB, c Config) (*Opened, error) {
	if c.Target.Port == "" {
		c.Target = closedTarget(t)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	c.Environment = append(c.Environment, "PATH="+os.Getenv("PATH"), "PORT="+c.Target.Port, "RECEIVER="+self, "GORACE=atexit_sleep_ms=0")
	if c.Dir == "" {
		c.Dir = t.TempDir()
	}
	o, err := Open(t.Context(), c)
	if err == nil {
		t.Cleanup(o.Close)
	}
	return o, err
}

func closedTarget(t testing.TB) wire.Target {
	t.Helper()
	target, err := wire.ParseTarget(testserver.Port(t) + "/sursa")
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !poll(context.Background(), patience, holds) {
		t.Fatalf("this never happened: %s", what)
	}
}

func get(address string) (string, error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}
	response, err := client.Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func listen(t testing.TB, address string) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func read(ctx context.Context, s Source) (text string, appended bool, err error) {
	err = s.Read(ctx, func(r io.Reader, a bool) error {
		b, err := io.ReadAll(r)
		text, appended = string(b), a
		return err
	})
	return text, appended, err
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
