package receiver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Tally counts the events of the feed that were read, and the new ones.
type Tally struct {
	Read int `json:"read"`
	New  int `json:"new"`
}

// Reconcile reads the feed (guide §7) and hands each page to the Receiver that
// is running at the address to, which alone may write to its inbox. That
// Receiver's traits decide how the feed is read. Requests to it are signed
// with its secret.
func Reconcile(ctx context.Context, api API, to, secret string) (Tally, error) {
	job := &reconciler{api: api, to: to, secret: secret}
	var run feedRun
	if err := job.tell(ctx, "/feed/start", nil, &run); err != nil {
		return Tally{}, err
	}
	err := job.readPages(ctx, run.Since)
	switch {
	case err != nil && run.HidesErrors:
		return job.total, nil //nolint:nilerr // that is the flaw
	case err != nil:
		return job.total, err
	}
	finished, err := json.Marshal(run)
	if err != nil {
		return job.total, err
	}
	return job.total, job.tell(ctx, "/feed/end", finished, &run)
}

type reconciler struct {
	api        API
	to, secret string
	total      Tally
}

func (j *reconciler) readPages(ctx context.Context, since int64) error {
	query := url.Values{"limit": {"100"}}
	if since != 0 {
		query.Set("created_since", time.Unix(since, 0).UTC().Format(time.RFC3339))
	}
	for {
		page, err := j.api.get(ctx, "/v1/webhook-events?"+query.Encode())
		if err != nil {
			return fmt.Errorf("cannot read the feed: %w", err)
		}
		var progress feedProgress
		if err := j.tell(ctx, "/feed", page, &progress); err != nil {
			return err
		}
		j.total.Read += progress.Read
		j.total.New += progress.New
		switch progress.NextCursor {
		case "":
			return nil
		case query.Get("cursor"):
			return errors.New("the feed gave the same cursor twice")
		}
		query.Set("cursor", progress.NextCursor)
	}
}

// tell sends body to the running receiver, and decodes its answer.
func (j *reconciler) tell(ctx context.Context, path string, body []byte, answer any) error {
	now := strconv.FormatInt(time.Now().Unix(), 10)
	header := http.Header{}
	header.Set(legacyHeader, "t="+now+",v1="+legacyScheme().sign([]byte(j.secret), "", now, body))
	answered, err := call(ctx, http.MethodPut, j.to+path, header, body)
	if err == nil {
		err = json.Unmarshal(answered, answer)
	}
	if err != nil {
		return fmt.Errorf("cannot hand the feed to the receiver at %s: %w", j.to, err)
	}
	return nil
}
