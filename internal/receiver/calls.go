package receiver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

// maxPage bounds a page of the feed, and any other answer that is read.
const maxPage = 256 << 20

type statusError struct {
	status int
	body   string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("it answered %d %s: %s", e.status, http.StatusText(e.status), text.Excerpt(e.body, 200))
}

// caller has connections of its own, which nothing else in the process can close.
var caller = &http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone()}

// call makes a request, and returns the body of a 2xx. Its errors leave out the
// URL, since that of a chat service is a secret.
func call(ctx context.Context, method, address string, header http.Header, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	req.Header = header
	resp, err := caller.Do(req)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer resp.Body.Close()
	answer, err := text.ReadBytes(resp.Body, "the answer", maxPage)
	if err == nil && resp.StatusCode/100 != 2 {
		err = &statusError{resp.StatusCode, string(answer)}
	}
	return answer, err
}

func withoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

// API is Sursa's API. Its URL has no /v1.
type API struct{ URL, Key string }

func (a API) get(ctx context.Context, path string) ([]byte, error) {
	body, err := call(ctx, http.MethodGet, strings.TrimRight(a.URL, "/")+path, http.Header{"Authorization": {"Bearer " + a.Key}}, nil)
	if err != nil {
		return nil, fmt.Errorf("GET %s: %w", path, err)
	}
	return body, nil
}

var errDeleted = errors.New("the API does not have the object")

// readObject returns the object of an event as it is now.
func (a API) readObject(ctx context.Context, e *entry) (card, error) {
	body, err := a.get(ctx, "/v1/"+url.PathEscape(e.ObjectType)+"s/"+url.PathEscape(e.Object))
	if answer, ok := errors.AsType[*statusError](err); ok && answer.status == http.StatusNotFound {
		return card{}, errDeleted
	}
	if err != nil {
		return card{}, err
	}
	var current card
	err = decodeLeniently(body, &current)
	return current.clipped(), err
}

// announce tells the chat service of an event.
func (r *Receiver) announce(job *entry) error {
	return r.postToChat(job, http.Header{"Idempotency-Key": {url.PathEscape(job.ID)}})
}

func (r *Receiver) postToChat(job *entry, header http.Header) error {
	message, err := json.Marshal(map[string]string{"text": job.ID + " " + job.Type + " " + job.Title})
	if err != nil {
		return err
	}
	header.Set("Content-Type", "application/json")
	if _, err := call(r.ctx, http.MethodPost, r.config.Chat, header, message); err != nil {
		return fmt.Errorf("cannot call the chat service: %w", err)
	}
	return nil
}
