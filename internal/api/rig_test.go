package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/store"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const adminKey, readKey = "admin-key-of-the-tests", "read-key-of-the-tests"

// rig is a running Server. Its clock is held unless a test asks for the real
// pace, so that only /sim/clock moves it.
type rig struct {
	testing.TB
	server *Server
	engine *sender.Engine
	url    string
	client *http.Client
	// stop returns why the Server ended.
	stop func() error
}

type setup struct {
	Config
	db   string
	real bool
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var errStopped = errors.New("stopped by the test")

func start(t testing.TB, s setup) *rig {
	t.Helper()
	s.AdminKey, s.ReadKey, s.Catalog = adminKey, readKey, cmp.Or(s.Catalog, fixtures.Builtin())
	var db *store.DB
	if s.db != "" {
		db = must(store.Open(s.db))
		s.Store = db
	}
	r := &rig{TB: t, server: must(New(s.Config)), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: time.Minute}}
	config := sender.Config{Sink: r.server.Record, StrictURL: s.StrictURL, RealWait: sender.None, KeepAlive: true, Timeout: time.Minute}
	if s.real {
		config.Pace = sender.Real
	}
	r.server.Configure(&config)
	ctx, cancel := context.WithCancelCause(context.Background())
	r.engine = sender.New(ctx, config)
	r.engine.Hold(!s.real)
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	r.url = "http://" + l.Addr().String()
	if err := r.server.Start(r.engine, l); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- r.server.Run() }()
	r.stop = sync.OnceValue(func() error {
		r.client.CloseIdleConnections()
		cancel(errStopped)
		err := <-ended
		if r.server.Close(); db != nil {
			err = errors.Join(err, db.Close())
		}
		return err
	})
	t.Cleanup(func() { _ = r.stop() })
	return r
}

type answer struct {
	status int
	header http.Header
	body   string
}

// at returns the value at a path such as "data.0.id", with # for a length.
func (a answer) at(path string) string {
	var v any
	dec := json.NewDecoder(strings.NewReader(a.body))
	dec.UseNumber()
	_ = dec.Decode(&v)
	for key := range strings.SplitSeq(path, ".") {
		switch node := v.(type) {
		case map[string]any:
			v = node[key]
		case []any:
			if key == "#" {
				return strconv.Itoa(len(node))
			}
			if v = nil; must(strconv.Atoi(key)) < len(node) {
				v = node[must(strconv.Atoi(key))]
			}
		default:
			v = nil
		}
	}
	return fmt.Sprint(v)
}

// each joins a member of every item of a list.
func (a answer) each(member string) string {
	var page struct{ Data []json.RawMessage }
	_ = json.Unmarshal([]byte(a.body), &page)
	var values []string
	for _, item := range page.Data {
		values = append(values, answer{body: string(item)}.at(member))
	}
	return strings.Join(values, " ")
}

// send makes a call such as "GET /healthz". Headers are names and values in turn.
func (r *rig) send(call, body string, headers ...string) answer {
	var text strings.Builder
	a := r.sendTo(&text, call, body, headers...)
	a.body += text.String()
	return a
}

// sendTo copies the answer's body to out.
func (r *rig) sendTo(out io.Writer, call, body string, headers ...string) answer {
	method, path, _ := strings.Cut(call, " ")
	req := must(http.NewRequest(method, r.url+path, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+adminKey)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := r.client.Do(req)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer resp.Body.Close()
	_, _ = io.Copy(out, resp.Body)
	return answer{status: resp.StatusCode, header: resp.Header}
}

// do expects a status, and an answer that the OpenAPI file allows.
func (r *rig) do(status int, call, body string, headers ...string) answer {
	r.Helper()
	a := r.send(call, body, headers...)
	if a.status != status {
		r.Fatalf("%s: %d, want %d\n%.500s", call, a.status, status, a.body)
	}
	if err := conforms(call, body, a); err != nil {
		r.Fatalf("%s: %v\n%.500s", call, err, a.body)
	}
	return a
}

func (r *rig) get(path string) answer { r.Helper(); return r.do(200, "GET "+path, "") }

func (r *rig) trigger(body string) answer { r.Helper(); return r.do(200, "POST /sim/events", body) }

func (r *rig) advance(by string) answer {
	r.Helper()
	return r.do(200, "POST /sim/clock", `{"advance":"`+by+`"}`)
}

// register returns the new webhook's path and its secret.
func (r *rig) register(url, more string) (path, secret string) {
	r.Helper()
	a := r.do(201, "POST /v1/webhooks", `{"url":"`+url+`"`+more+`}`)
	return "/v1/webhooks/" + a.at("id"), a.at("secret")
}

func (r *rig) is(got, want any) {
	r.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Fatalf("got %.600v\nwant %.600v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// inbox is a receiver.
type inbox struct {
	*httptest.Server
	mu       sync.Mutex
	status   int
	arrivals []arrival
}

type arrival struct {
	answer
}

func newInbox(t testing.TB) *inbox {
	in := &inbox{}
	in.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		in.mu.Lock()
		defer in.mu.Unlock()
		in.arrivals = append(in.arrivals, arrival{answer{header: req.Header, body: string(body)}})
		w.WriteHeader(cmp.Or(in.status, http.StatusNoContent))
		fmt.Fprint(w, "the answer")
	}))
	t.Cleanup(in.Close)
	return in
}

func (in *inbox) answers(status int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.status = status
}

// take returns what has arrived since it was last called.
func (in *inbox) take() []arrival {
	in.mu.Lock()
	defer in.mu.Unlock()
	taken := in.arrivals
	in.arrivals = nil
	return taken
}

// signedBy reports whether exactly these secrets signed it, in this order.
func (a arrival) signedBy(secrets ...string) bool {
	var parsed []*signature.Secret
	for _, s := range secrets {
		parsed = append(parsed, must(signature.Parse(s)))
	}
	return a.header.Get("webhook-signature") == signature.Standard(a.header.Get("webhook-id"), a.header.Get("webhook-timestamp"), []byte(a.body), parsed...)
}

func each(arrivals []arrival, member string) string {
	var values []string
	for _, a := range arrivals {
		values = append(values, a.at(member))
	}
	return strings.Join(values, " ")
}

func kinds(records []record.Record) string {
	var names []string
	for _, r := range records {
		names = append(names, r.Kind())
	}
	return strings.Join(names, " ")
}
