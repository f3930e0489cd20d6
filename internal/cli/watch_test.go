package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/gorilla/websocket"
	"golang.org/x/text/encoding/unicode"

	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/tui"
)

// journalOf plays sessions into one journal, and returns its path and its text.
func journalOf(t testing.TB, sessions ...session) (path, content string) {
	path = filepath.Join(t.TempDir(), "run.jsonl")
	for _, s := range sessions {
		s.output.journal = path
		if _, err := (&app{stderr: io.Discard}).playTo(t.Context(), s, io.Discard); err != nil {
			t.Fatal(err)
		}
	}
	b, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, string(b)
}

func putFile(t *testing.T, path string, flag int, content string) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o600)
	if err == nil {
		_, err = f.WriteString(content)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func inUTF16(s string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
	return encoded
}

func runWatch(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	var out, messages bytes.Buffer
	code = Main(t.Context(), append([]string{"watch"}, args...), strings.NewReader(stdin), &out, &messages)
	return code, out.String(), messages.String()
}

func TestWatchPrintsAJournalHoweverItWasSaved(t *testing.T) {
	path, journal := journalOf(t, sendingSession(t, http.StatusNotFound, 1), sendingSession(t, http.StatusOK, 2))
	_, want, _ := runWatch(t, "", path)
	for _, part := range []string{"attempt 9", "FAILED  Deliveries: 1 exhausted", "OK  Deliveries: 2 succeeded"} {
		if !strings.Contains(want, part) {
			t.Errorf("%q is missing from:\n%s", part, want)
		}
	}
	crlf := strings.ReplaceAll(journal, "\n", "\r\n\r\n")
	for name, saved := range map[string]string{"BOM": "\ufeff" + crlf, "UTF-16": inUTF16(crlf), "no last newline": strings.TrimSpace(journal), "torn": journal + `{"kind":"att`} {
		putFile(t, path, os.O_TRUNC, saved)
		if code, got, messages := runWatch(t, "", path); code != 0 || got != want {
			t.Errorf("%s: exit %d, %s\n%s", name, code, messages, cmp.Diff(want, got))
		}
		if _, got, _ := runWatch(t, saved, "-", "--json"); got != journal {
			t.Errorf("%s, as JSON: %s", name, cmp.Diff(journal, got))
		}
	}
}

func TestWatchNamesWhatItCannotRead(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv(envAdminKey, "")
	putFile(t, "empty", 0, "")
	putFile(t, "notes", 0, "\nhello\n")
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	for want, args := range map[string][]string{
		"cannot open the journal": {"run2.jsonl"}, "empty holds no records": {"empty"}, "notes: line 2": {"notes"},
		"no API key": {other.URL}, "is it `sursa-sim serve`": {other.URL, "--api-key", "k"}, "not http or https": {"ftp://x"},
	} {
		if code, _, messages := runWatch(t, "", args...); code != exitCannotRun || !strings.Contains(messages, want) {
			t.Errorf("%q: exit %d, %s", args, code, messages)
		}
	}
}

// news is a watcher that tells a test of all it gets.
type news chan string

func (n news) Add(r record.Record) error       { n <- r.Kind(); return nil }
func (n news) Reset()                          { n <- "reset" }
func (n news) SetStatus(status string, _ bool) { n <- strings.Fields(status)[0] }
func (news) Backdate(time.Time)                {}

// listenTo starts a source. Expect passes over the statuses in ignored.
func listenTo(t *testing.T, from source, ignored string) (expect func(string), ended chan error) {
	n, ended := make(news, 1000), make(chan error, 1)
	go func() { ended <- from(t.Context(), n) }()
	return func(words string) {
		t.Helper()
		for want := range strings.FieldsSeq(words) {
			got := ignored
			for got == ignored {
				select {
				case got = <-n:
				case <-time.After(time.Minute):
					t.Fatalf("%q never came", want)
				}
			}
			if got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}, ended
}

func TestWatchFollowsAJournalAsItGrowsAndIsReplaced(t *testing.T) {
	const run, step = `{"kind":"run","v":1}`, `{"kind":"step","scenario":"я"}`
	for name, encode := range map[string]func(string) string{"UTF-8": strings.Clone, "UTF-16": inUTF16} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, whole := filepath.Join(t.TempDir(), "j"), encode(run+"\n"+step+"\n"+step)
			cut := len(encode(run + "\n" + `{"kind":"step","scen`))
			putFile(t, path, 0, whole[:cut])
			expect, _ := listenTo(t, journalSource{path: path, follow: true}.read, "Following")
			expect("run")
			putFile(t, path, os.O_APPEND, whole[cut:])
			expect("step step")
			putFile(t, path, os.O_TRUNC, encode(run+"\n"))
			expect("reset " + path + " run")
		})
	}
}

func TestWatchReconnectsUntilItsKeyIsRefused(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch n := connections.Add(1); {
		case n == 4 || r.URL.Path != "/sim/stream" || r.Header.Get("Authorization") != "Bearer key-1":
			w.WriteHeader(http.StatusUnauthorized)
		case n == 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
				defer conn.Close()
				for _, line := range []string{`{"kind":"run","v":1}`, `{"kind":"later"}`, `{"kind":"lag","missed":1}`} {
					_ = conn.WriteMessage(websocket.TextMessage, []byte(line))
				}
			}
		}
	}))
	defer server.Close()
	from, err := new(app).watched(strings.TrimPrefix(server.URL, "http://"), &watchFlags{apiKey: "key-1"}, true)
	if err != nil {
		t.Fatal(err)
	}
	expect, ended := listenTo(t, from, "")
	expect("reset Connected run lag Lost Lost reset Reconnected run lag Lost")
	if err := <-ended; err == nil || !strings.Contains(err.Error(), "refuses the key") || strings.Contains(err.Error(), "key-1") {
		t.Errorf("ended with %v", err)
	}
}

func TestSkimmingDropsOnlyTheExchangesOfSuccesses(t *testing.T) {
	_, journal := journalOf(t, sendingSession(t, http.StatusNotFound, 1), sendingSession(t, http.StatusOK, 2))
	whole, skimmed := record.NewReader(strings.NewReader(journal)), record.NewReader(bytes.NewReader(skimSuccesses([]byte(journal))))
	for range strings.Count(journal, "\n") {
		want, err := whole.Next()
		got, failed := skimmed.Next()
		if a, ok := want.(*record.Attempt); ok && a.Accepted() {
			a.Request, a.Response = record.Request{}, nil
		}
		if diff := cmp.Diff(want, got); diff != "" || errors.Join(err, failed) != nil {
			t.Fatal(diff, err, failed)
		}
	}
}

func TestWatchLeavesTheLastSummaryInTheScrollback(t *testing.T) {
	path, _ := journalOf(t, sendingSession(t, http.StatusNotFound, 1), sendingSession(t, http.StatusOK, 2))
	var stdout bytes.Buffer
	read := make(chan struct{})
	err := (&app{stdout: &stdout}).watchOn(t.Context(), func(ctx context.Context, w watcher) error {
		defer close(read)
		return journalSource{path: path, skim: true}.read(ctx, w)
	}, func(context.Context, *tui.Feed, *tui.Live) (tui.Exit, error) {
		<-read
		return tui.Exit{Quit: true}, nil
	})
	if err != nil || !strings.HasPrefix(stdout.String(), "OK  Deliveries: 2 succeeded") {
		t.Errorf("%v, %q", err, stdout.String())
	}
}

// BenchmarkOpenJournal reads 100,000 deliveries as the screen does.
func BenchmarkOpenJournal(b *testing.B) {
	path, _ := journalOf(b, sendingSession(b, http.StatusNoContent, 100_000))
	for b.Loop() {
		if err := (journalSource{path: path, skim: true}).read(b.Context(), tui.NewFeed()); err != nil {
			b.Fatal(err)
		}
	}
}
