package wire_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/testserver"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const noContent = "HTTP/1.1 204 No Content\r\n\r\n"

// peer is a receiver's end of a connection.
type peer struct {
	net.Conn
	in   *bufio.Reader
	done <-chan struct{}
}

func (p peer) read() (string, error) {
	req, err := http.ReadRequest(p.in)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(req.Body)
	return string(body), err
}

func (p peer) say(s string) bool { _, err := io.WriteString(p, s); return err == nil }

// listen serves each connection with handle, and counts them.
func listen(t *testing.T, address string, handle func(peer)) (url string, connections *atomic.Int32) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Skipf("cannot listen on %s: %v", address, err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	connections = new(atomic.Int32)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			connections.Add(1)
			go func() {
				defer conn.Close()
				handle(peer{conn, bufio.NewReader(conn), t.Context().Done()})
			}()
		}
	}()
	return "http://" + listener.Addr().String(), connections
}

func request(t *testing.T, url, body string) *wire.Request {
	t.Helper()
	target, err := wire.ParseTarget(url)
	if err != nil {
		t.Fatal(err)
	}
	return &wire.Request{Target: target, Body: body}
}

func do(t *testing.T, c *wire.Client, req *wire.Request) wire.Answer {
	t.Helper()
	t.Cleanup(c.Close)
	answer, err := c.Do(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func client(config wire.Config) *wire.Client {
	if config.Timeout == 0 {
		config.Timeout = 20 * time.Second
	}
	return &wire.Client{Config: &config}
}

// want checks an answer: a status such as 204, or an error such as "closed".
func want(t *testing.T, a wire.Answer, expected any) {
	t.Helper()
	var got any = a.Error
	if a.Response != nil {
		got = a.Response.Status
	}
	if got != expected || (a.Error == "") != (a.Detail == "") {
		t.Fatalf("got %v (%s), want %v", got, a.Detail, expected)
	}
}

func TestWhateverAReceiverDoesIsAnAnswer(t *testing.T) {
	hang := func(p peer) { <-p.done }
	repeat := func(s string, pause time.Duration) func(peer) {
		return func(p peer) {
			for p.say(s) {
				time.Sleep(pause)
			}
		}
	}
	reset := func(p peer) { _ = p.Conn.(*net.TCPConn).SetLinger(0) }
	for name, c := range map[string]struct {
		says      string
		then      func(peer)
		want      any
		body      int
		truncated bool
	}{
		"hangs":                   {then: hang, want: record.ErrTimeout},
		"hangs in its status":     {says: "HTTP/1.1 2", then: hang, want: record.ErrTimeout},
		"hangs in a header":       {says: "HTTP/1.1 200 OK\r\nContent-Ty", then: hang, want: record.ErrTimeout},
		"drips its head":          {says: "HTTP/1.1 200 OK\r\nX: ", then: repeat("x", 5*time.Millisecond), want: record.ErrTimeout},
		"closes":                  {want: record.ErrClosed},
		"resets":                  {then: reset, want: record.ErrClosed},
		"closes in its status":    {says: "HTTP/1.", want: record.ErrClosed},
		"closes after a 100":      {says: "HTTP/1.1 100 Continue\r\n\r\n", want: record.ErrClosed},
		"speaks SSH":              {says: "SSH-2.0-x", then: hang, want: record.ErrProtocol},
		"speaks HTTP/2":           {says: "\x00\x00\x06\x04\x00", then: hang, want: record.ErrProtocol},
		"has no status":           {says: "HTTP/1.1 abc\r\n\r\n", want: record.ErrProtocol},
		"has status 042":          {says: "HTTP/1.1 042 X\r\n\r\n", want: record.ErrProtocol},
		"floods its head":         {says: "HTTP/1.1 200 OK\r\n", then: repeat("X: yyyyyyyyyyyyyyyyyyyyyyyyyyyy\r\n", 0), want: record.ErrProtocol},
		"floods with 1xx":         {then: repeat("HTTP/1.1 102 Processing\r\n\r\n", 0), want: record.ErrProtocol},
		"answers after 1xx":       {says: "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n" + noContent, want: 204},
		"switches protocols":      {says: "HTTP/1.1 101 Switching Protocols\r\nUpgrade: x\r\n\r\n", then: hang, want: 101},
		"speaks HTTP/1.0":         {says: "HTTP/1.0 200 OK\n\nok", want: 200, body: 2},
		"answers in chunks":       {says: "HTTP/1.1 400 Bad\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nno\r\n0\r\n\r\n", then: hang, want: 400, body: 2},
		"floods its body":         {says: "HTTP/1.1 500 X\r\n\r\n", then: repeat(strings.Repeat("x", 1<<16), 0), want: 500, body: 64 << 10, truncated: true},
		"never ends its body":     {says: "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok", then: hang, want: 200, body: 2, truncated: true},
		"closes within its body":  {says: "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok", want: 200, body: 2, truncated: true},
		"redirects to its own IP": {says: "HTTP/1.1 307 X\r\nLocation: /\r\nContent-Length: 0\r\n\r\n", want: 307},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, connections := listen(t, "127.0.0.1:0", func(p peer) {
				if _, err := p.read(); err == nil && p.say(c.says) && c.then != nil {
					c.then(p)
				}
			})
			var config wire.Config
			if c.want == record.ErrTimeout {
				config.Timeout = 100 * time.Millisecond
			}
			a := do(t, client(config), request(t, url, "{}"))
			want(t, a, c.want)
			if r := a.Response; r != nil && (len(r.Body) != c.body || r.Truncated != c.truncated) {
				t.Errorf("the body has %d bytes, truncated: %v", len(r.Body), r.Truncated)
			}
			if n := connections.Load(); n > 1 {
				t.Errorf("one attempt made %d connections", n)
			}
		})
	}
}

func TestAClosedPortIsRefused(t *testing.T) {
	want(t, do(t, client(wire.Config{}), request(t, "http://"+testserver.Address(t), "")), record.ErrRefused)
}

func TestLocalhostIsTriedOnBothLoopbacks(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		url, _ := listen(t, address, func(p peer) { _, _ = p.read(); p.say(noContent) })
		want(t, do(t, client(wire.Config{}), request(t, "app.localhost"+url[strings.LastIndex(url, ":"):], "")), 204)
	}
}

var large = strings.Repeat("x", 8<<20)

func TestAnEarly413OnALargeBodyIsSeen(t *testing.T) {
	for _, closes := range []bool{true, false} {
		url, _ := listen(t, "127.0.0.1:0", func(p peer) {
			_, _ = http.ReadRequest(p.in)
			if p.say("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n"); !closes {
				<-p.done
			}
		})
		c := client(wire.Config{})
		for range 10 {
			want(t, do(t, c, request(t, url, large)), 413)
		}
	}
}

func TestAReceiverThatAnswersFirstStillGetsTheBody(t *testing.T) {
	got := make(chan int64)
	url, _ := listen(t, "127.0.0.1:0", func(p peer) {
		p.say(noContent)
		time.Sleep(10 * time.Millisecond)
		n, _ := io.Copy(io.Discard, p)
		got <- n
	})
	want(t, do(t, client(wire.Config{}), request(t, url, large)), 204)
	if n := <-got; n < int64(len(large)) {
		t.Errorf("only %d bytes arrived", n)
	}
}

func TestAReceiverThatReadsNothingTimesOut(t *testing.T) {
	url, _ := listen(t, "127.0.0.1:0", func(p peer) { <-p.done })
	for _, url := range []string{url, strings.Replace(url, "http", "https", 1)} {
		want(t, do(t, client(wire.Config{Timeout: 100 * time.Millisecond}), request(t, url, large)), record.ErrTimeout)
	}
}

func TestACutBodyResumesOrEnds(t *testing.T) {
	got := make(chan string, 1)
	url, _ := listen(t, "127.0.0.1:0", func(p peer) {
		body, _ := p.read()
		got <- body
		p.say(noContent)
	})
	req, resumed := request(t, url, "abcdef"), 0
	req.Cut = &wire.Cut{At: 2, Resume: func() { resumed++ }}
	want(t, do(t, client(wire.Config{}), req), 204)
	whole := <-got
	req.Cut.Resume = nil
	want(t, do(t, client(wire.Config{}), req), record.ErrClosed)
	if part := <-got; whole != "abcdef" || part != "ab" || resumed != 1 {
		t.Errorf("got %q, then %q, with %d resumptions", whole, part, resumed)
	}
}

func TestTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Proto != "HTTP/1.1" {
			w.WriteHeader(http.StatusHTTPVersionNotSupported)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	trusting := wire.Config{TLS: &tls.Config{RootCAs: roots}}
	plain, _ := listen(t, "127.0.0.1:0", func(p peer) { p.say("HTTP/1.1 400 Bad Request\r\n\r\n"); <-p.done })

	want(t, do(t, client(wire.Config{}), request(t, server.URL, "")), record.ErrTLS)
	want(t, do(t, client(trusting), request(t, server.URL, "")), 200)
	want(t, do(t, client(wire.Config{TLS: &tls.Config{InsecureSkipVerify: true}}), request(t, server.URL, "")), 200)
	want(t, do(t, client(trusting), request(t, strings.Replace(server.URL, "127.0.0.1", "other.localhost", 1), "")), record.ErrTLS)
	want(t, do(t, client(trusting), request(t, strings.Replace(plain, "http", "https", 1), "")), record.ErrTLS)
}

func TestAConnectionIsReusedOnlyAfterAWhole2xxAndABriefIdle(t *testing.T) {
	for name, c := range map[string]struct {
		says        string
		off         bool
		idle        time.Duration
		connections int32
	}{
		"a 2xx":             {says: "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok", connections: 1},
		"by default":        {says: noContent, off: true, connections: 2},
		"a 500":             {says: "HTTP/1.1 500 X\r\nContent-Length: 0\r\n\r\n", connections: 2},
		"Connection: close": {says: "HTTP/1.1 204 X\r\nConnection: close\r\n\r\n", connections: 2},
		"an unended body":   {says: "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok", connections: 2},
		"bytes left over":   {says: noContent + "ok", connections: 2},
		"a long idle":       {says: noContent, idle: 510 * time.Millisecond, connections: 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, connections := listen(t, "127.0.0.1:0", func(p peer) {
				for _, err := p.read(); err == nil; _, err = p.read() {
					p.say(c.says)
				}
			})
			sender := client(wire.Config{KeepAlive: !c.off})
			first := do(t, sender, request(t, url, "{}"))
			time.Sleep(c.idle)
			want(t, do(t, sender, request(t, url, "{}")), first.Response.Status)
			if n := connections.Load(); n != c.connections {
				t.Errorf("%d connections, want %d", n, c.connections)
			}
		})
	}
}

func TestARequestIsNotSentAgainWhenAReusedConnectionCloses(t *testing.T) {
	url, connections := listen(t, "127.0.0.1:0", func(p peer) { _, _ = p.read(); p.say(noContent); _, _ = p.read() })
	c := client(wire.Config{KeepAlive: true})
	want(t, do(t, c, request(t, url, "")), 204)
	a := do(t, c, request(t, url, ""))
	if want(t, a, record.ErrClosed); !strings.Contains(a.Detail, "--keep-alive") || connections.Load() != 1 {
		t.Errorf("%q after %d connections", a.Detail, connections.Load())
	}
}

func TestAHeaderThatWouldNotStayOneHeaderIsNotSent(t *testing.T) {
	url, connections := listen(t, "127.0.0.1:0", func(peer) {})
	for _, h := range [][2]string{{"X", "a\r\nY: b"}, {"X", "a\nb"}, {"X", "a\x00"}, {"Host", "a\rb"}, {"X Y", "a"}, {"X:", "a"}, {"", "a"}, {"Ж", "a"}, {"content-length", "1"}, {"Transfer-Encoding", "chunked"}} {
		req := request(t, url, "")
		req.Headers.Set(h[0], h[1])
		if _, err := client(wire.Config{}).Do(t.Context(), req); err == nil || connections.Load() != 0 {
			t.Errorf("%q was sent", h)
		}
	}
}

func TestAnEndedContextIsNotTheReceiversFailure(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("interrupted")
	url, _ := listen(t, "127.0.0.1:0", func(p peer) { _, _ = p.read(); cancel(cause); <-p.done })
	if a, err := (&wire.Client{Config: &wire.Config{}}).Do(ctx, request(t, url, "")); !errors.Is(err, cause) {
		t.Errorf("got %+v, %v", a, err)
	}
}

func TestG19StrictDoesNotConnectToALocalAddress(t *testing.T) {
	url, connections := listen(t, "127.0.0.1:0", func(peer) {})
	req := request(t, strings.Replace(url, "http", "https", 1), "")
	a := do(t, client(wire.Config{Strict: true}), req)
	if want(t, a, record.ErrRefused); !strings.Contains(a.Detail, "public") || connections.Load() != 0 {
		t.Errorf("%q after %d connections", a.Detail, connections.Load())
	}
}

func TestEachAnswerOnAReusedConnectionIsItsOwn(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n"
	says := [][]string{{ok + "ab"}, {ok + "ab"}, {ok + "cd"}, {ok, "ef"}, {ok, "gh"}, {noContent}, {noContent}, {"HTTP/1.1 500 X\r\nContent-Length: 0\r\n\r\n"}}
	url, connections := listen(t, "127.0.0.1:0", func(p peer) {
		for _, parts := range says {
			_, _ = p.read()
			for _, part := range parts {
				time.Sleep(5 * time.Millisecond)
				p.say(part)
			}
		}
	})
	c, got := client(wire.Config{KeepAlive: true}), ""
	for range says {
		resp := do(t, c, request(t, url, "{}")).Response
		got += fmt.Sprint(resp.Status, resp.Body, " ")
		resp.Body = "the caller's to change"
	}
	if got != "200ab 200ab 200cd 200ef 200gh 204 204 500 " || connections.Load() != 1 {
		t.Errorf("%q over %d connections", got, connections.Load())
	}
}

func TestAReceiverThatClosesUnannouncedIsNotBlamed(t *testing.T) {
	url, _ := listen(t, "127.0.0.1:0", func(p peer) { _, _ = p.read(); p.say(noContent) })
	c := client(wire.Config{KeepAlive: true})
	want(t, do(t, c, request(t, url, "")), 204)
	time.Sleep(20 * time.Millisecond)
	for range 20 {
		want(t, do(t, c, request(t, url, "")), 204)
	}
}
