package receiver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

// API is Sursa's API. Its URL has no /v1.
type API struct{ URL, Key string }

// maxPage bounds a page of the feed, and any other answer that is read.
const maxPage = 256 << 20

type statusError struct {
	status int
	text   string
}

func (e *statusError) Error() string { return e.text }

func (a API) get(ctx context.Context, path string) ([]byte, error) {
	return exchange(ctx, http.MethodGet, strings.TrimRight(a.URL, "/")+path, "Authorization", "Bearer "+a.Key, nil)
}

// exchange makes a request with one header, and returns the body of a 200.
func exchange(ctx context.Context, method, address, header, value string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set(header, value)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := text.ReadBytes(resp.Body, "the answer of "+req.URL.Path, maxPage)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = &statusError{resp.StatusCode, fmt.Sprintf("%s %s answered %s: %s", method, req.URL.Redacted(), resp.Status, text.Excerpt(string(answer), 200))}
	}
	return answer, err
}

// Tally counts the events of the feed that were read, and the new ones.
type Tally struct {
	Read int `json:"read"`
	New  int `json:"new"`
}

// progress is the receiver's answer to a page of the feed.
type progress struct {
	Tally
	NextCursor string `json:"next_cursor"`
}

// Reconcile reads the whole feed (guide §7) and hands each page to the Receiver
// that is running at the address to, which alone may write to its inbox. The
// pages are signed with its secret.
func Reconcile(ctx context.Context, api API, to, secret string) (Tally, error) {
	var total Tally
	query := url.Values{"limit": {"100"}}
	for {
		page, err := api.get(ctx, "/v1/webhook-events?"+query.Encode())
		if err != nil {
			return total, fmt.Errorf("cannot read the feed: %w", err)
		}
		now := strconv.FormatInt(time.Now().Unix(), 10)
		signature := "t=" + now + ",v1=" + legacyScheme().sign([]byte(secret), "", now, page)
		answer, err := exchange(ctx, http.MethodPut, to+"/feed", legacyHeader, signature, page)
		var p progress
		if err == nil {
			err = json.Unmarshal(answer, &p)
		}
		if err != nil {
			return total, fmt.Errorf("cannot hand the feed to the running receiver: %w", err)
		}
		total.Read, total.New = total.Read+p.Read, total.New+p.New
		switch p.NextCursor {
		case "":
			return total, nil
		case query.Get("cursor"):
			return total, errors.New("the feed gave the same cursor twice")
		}
		query.Set("cursor", p.NextCursor)
	}
}

// serveFeed takes a page from Reconcile.
func (r *Receiver) serveFeed(w http.ResponseWriter, req *http.Request) {
	body, err := text.ReadBytes(req.Body, "the page", maxPage)
	if err == nil {
		_, err = legacyOnly(r, &delivery{header: req.Header.Get, body: body})
	}
	var page struct {
		Data       []json.RawMessage `json:"data"`
		NextCursor string            `json:"next_cursor"`
	}
	if err == nil {
		err = json.Unmarshal(body, &page)
	}
	if err == nil && page.Data == nil {
		err = errors.New("this is not a page of the feed")
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	p := progress{Tally: Tally{Read: len(page.Data)}}
	if !r.habits.firstPageOnly {
		p.NextCursor = page.NextCursor
	}
	for _, raw := range page.Data {
		var e event
		if err := e.parse(raw); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		key := e.ID
		if r.habits.feedDuplicates {
			key += time.Now().String()
		}
		switch end := r.store(&e, key); end.outcome {
		case Fresh:
			p.New++
		case Refused:
			http.Error(w, end.reason, end.Status)
			return
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(p) // the reconciler reports an answer that it did not get
}
