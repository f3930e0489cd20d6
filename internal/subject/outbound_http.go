package subject

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
)

// httpService answers the calls of a stand-in for an HTTP service.
type httpService struct {
	*standIn
	// base is the URL that the receiver was given, whose path may be a
	// credential. It is nil if we have not seen it.
	base *url.URL
	// mock is the user's own, or nil.
	mock http.Handler
}

type callerKey struct{}

var noLog = log.New(io.Discard, "", 0)

func (s *standIn) serveHTTP(service httpService) {
	service.standIn = s
	server := &http.Server{
		Handler:     service,
		ErrorLog:    noLog,
		BaseContext: func(net.Listener) context.Context { return s.life },
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			return context.WithValue(ctx, callerKey{}, c.(*caller))
		},
	}
	context.AfterFunc(s.life, func() { _ = server.Close() }) // nothing is lost
	go func() { _ = server.Serve(s.ports) }()                // it ends with Close
}

// passOnTo returns what sends a call to the host of a URL, with its path unchanged.
func passOnTo(mock *url.URL) http.Handler {
	return &httputil.ReverseProxy{
		// The Host header stays, since a signature may cover it, and links in the answer should lead back to us.
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = mock.Scheme, mock.Host },
		// The default one would obey HTTP_PROXY. A kept connection that the mock has closed would fail a call.
		Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true},
		ErrorLog:  noLog,
	}
}

func (h httpService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxCallBody))
	if err == nil && h.mock == nil {
		_, err = io.Copy(io.Discard, r.Body)
	}
	if err != nil {
		// A call that was cut short never reached the service.
		panic(http.ErrAbortHandler)
	}
	var headers strings.Builder
	_ = r.Header.Write(&headers) // a Builder does not fail
	call := Call{
		Method: r.Method, Address: r.RequestURI, Headers: headers.String(), Body: readable(body),
		IdempotencyKey: r.Header.Get("Idempotency-Key"),
	}
	// The mock's answer waits here, since the reply may yet be held or cut.
	var mocked *httptest.ResponseRecorder
	if h.mock != nil {
		call.PassOn = sync.OnceValue(func() int {
			mocked = httptest.NewRecorder()
			// A real service would finish the call even if its caller had died.
			passed := r.Clone(h.life)
			passed.Header.Del("Expect")
			passed.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
			h.mock.ServeHTTP(mocked, passed)
			return mocked.Code
		})
	}
	shape, words := h.describe(r, body)
	answer := h.take(r.Context().Value(callerKey{}).(*caller), call, shape, words)
	switch {
	case answer.Status == 0:
		panic(http.ErrAbortHandler)
	case mocked != nil && mocked.Code == answer.Status:
		maps.Copy(w.Header(), mocked.Header())
		w.WriteHeader(mocked.Code)
		_, _ = mocked.Body.WriteTo(w) // the caller has gone
		return
	}
	if wait := answer.RetryAfterHeader(); wait != "" {
		w.Header().Set("Retry-After", wait)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.Status)
	fmt.Fprintf(w, `{"ok":%t}`, succeeds(answer))
}

var (
	// AWS has one path for all, and names the action in a header or a form.
	awsAction = regexp.MustCompile(`(?:^\w+\.|^Action=|&Action=)([A-Z][A-Za-z]{2,40})(?:&|$)`)
	// A part of a path that has an id in it is folded whole.
	foldedPart = regexp.MustCompile(`[^/]*\?[^/]*`)
)

// describe shows only the part of a path that the receiver's code has added to
// its URL. Where that is not known, a hash tells one path from another.
func (h httpService) describe(r *http.Request, body []byte) (shape, words string) {
	words = r.Method + " " + h.name
	path, isAdded := r.URL.Path, false
	if h.base != nil {
		path, isAdded = strings.CutPrefix(path, strings.TrimSuffix(h.base.Path, "/"))
	}
	path = foldedPart.ReplaceAllLiteralString(protocol.FoldName(path), "?")
	if isAdded && strings.Trim(path, "/") != "" {
		words += " " + path
	}
	action := r.Header.Get("X-Amz-Target")
	if strings.Contains(r.Header.Get("Content-Type"), "urlencoded") {
		action = string(body[:min(len(body), 1024)])
	}
	if match := awsAction.FindStringSubmatch(action); match != nil {
		words += " " + match[1]
	}
	if isAdded {
		return words, words
	}
	sum := sha256.Sum256([]byte(path))
	return fmt.Sprintf("%s %x", words, sum[:2]), words
}
