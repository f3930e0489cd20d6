package cli_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/cli"
)

const deskSecret = "whsec_abc-defghijklmn_opqrstuvwxyzABCDEFGHIJKLMNA"

// desk is an empty folder in which commands run with none of our settings.
type desk struct{ *testing.T }

func newDesk(t *testing.T) desk {
	t.Chdir(t.TempDir())
	for _, name := range []string{"SURSA_SIM_TO", "SURSA_WEBHOOK_SECRET", "SURSA_ADMIN_KEY", "GITHUB_ACTIONS"} {
		t.Setenv(name, "")
	}
	return desk{t}
}

// run expects an exit code and returns stdout followed by stderr.
func (d desk) run(code int, stdin string, args ...string) string {
	d.Helper()
	var stdout, stderr bytes.Buffer
	got := cli.Main(d.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	out := stdout.String() + stderr.String()
	if got != code {
		d.Fatalf("%q: exit %d, want %d\n%s", args, got, code, out)
	}
	return out
}

func (d desk) says(out string, wants ...string) {
	d.Helper()
	for _, want := range wants {
		if !strings.Contains(strings.Join(strings.Fields(out), " "), want) {
			d.Errorf("%q is missing from:\n%s", want, out)
		}
	}
}

func (d desk) write(name, content string) {
	d.Helper()
	if err := os.WriteFile(name, []byte(content), 0o640); err != nil {
		d.Fatal(err)
	}
}

func (d desk) read(name string) string {
	d.Helper()
	b, err := os.ReadFile(name)
	if err != nil {
		d.Fatal(err)
	}
	return string(b)
}

type arrival struct {
	host, body string
	header     http.Header
}

// inbox starts a server. Take returns what has arrived since it was last called.
func (d desk) inbox(status func(*http.Request) int) (url string, take func() []arrival) {
	var mu sync.Mutex
	var got []arrival
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		got = append(got, arrival{r.Host, string(body), r.Header})
		w.WriteHeader(status(r))
	}))
	d.Cleanup(server.Close)
	return server.URL, func() []arrival {
		mu.Lock()
		defer mu.Unlock()
		defer func() { got = nil }()
		return slices.Clone(got)
	}
}
