package receiver

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

// feedRun tells Reconcile how to read the feed. Its times are in Unix seconds.
type feedRun struct {
	// Since is the earliest created_at to ask for, or 0 for the whole feed.
	Since int64 `json:"since"`
	Began int64 `json:"began"`
	// HidesErrors makes a run that fails end as if it had not.
	HidesErrors bool `json:"hides_errors"`
}

// feedProgress is the receiver's answer to a page of the feed.
type feedProgress struct {
	Tally
	NextCursor string `json:"next_cursor"`
}

// serveReconciler verifies a request from Reconcile, and answers with what
// handle makes of its body.
func (r *Receiver) serveReconciler(w http.ResponseWriter, req *http.Request, handle func(body []byte) (any, error)) {
	body, err := text.ReadBytes(req.Body, "the page", maxPage)
	if err == nil {
		_, err = legacyOnly(r, &delivery{header: req.Header.Get, body: body})
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	answer, err := handle(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // the reconciler reports an answer that it did not get
}

func (r *Receiver) startFeed([]byte) (any, error) {
	if err := r.inbox.load(); err != nil {
		return nil, err
	}
	run := &feedRun{Began: time.Now().Unix()}
	return run, r.habits.startFeed(r, run)
}

func (r *Receiver) endFeed(body []byte) (any, error) {
	run := new(feedRun)
	if err := json.Unmarshal(body, run); err != nil {
		return nil, err
	}
	return run, r.habits.endFeed(r, run)
}

func (r *Receiver) takeFeedPage(body []byte) (any, error) {
	var page struct {
		Data       []json.RawMessage `json:"data"`
		NextCursor string            `json:"next_cursor"`
	}
	if json.Unmarshal(body, &page) != nil || page.Data == nil {
		return nil, errors.New("this is not a page of the feed")
	}
	var entries []*entry
	for _, raw := range page.Data {
		var e event
		if err := e.parse(raw); err != nil {
			return nil, err
		}
		if r.whyIgnored(&e) == "" {
			entries = append(entries, r.newEntry(&e, e.ID))
		}
	}
	fresh, err := r.habits.storeFeedPage(r, entries)
	progress := feedProgress{Tally: Tally{Read: len(page.Data), New: fresh}}
	if !r.habits.readsFirstPageOnly {
		progress.NextCursor = page.NextCursor
	}
	return progress, err
}

// storeFeedPage puts the feed's events through the same inbox as deliveries.
func (r *Receiver) storeFeedPage(entries []*entry) (fresh int, err error) {
	for _, e := range entries {
		outcome, err := r.inbox.add(e)
		if err != nil {
			return fresh, err
		}
		if outcome == Fresh {
			fresh++
		}
	}
	return fresh, nil
}
