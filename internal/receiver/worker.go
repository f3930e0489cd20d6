package receiver

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

// work handles the queued events, in order, until the receiver stops.
func (r *Receiver) work() {
	for {
		var e entry
		select {
		case <-r.ctx.Done():
			return
		case queued := <-r.inbox.queue:
			e = *queued
		}
		r.sleep(time.Until(e.stored.Add(r.habits.workDelay)))
		var err error
		if e.Thin {
			e.Title, err = r.readTitle(&e)
		}
		if r.ctx.Err() != nil {
			return
		}
		if err != nil {
			r.trouble(fmt.Errorf("%s is handled without its %s: %w", e.ID, e.ObjectType, err))
		}
		r.trouble(r.inbox.finish(e))
		if e.Type == r.habits.fatalType {
			r.stop(ErrCrashed)
		}
	}
}

// readTitle reads the object of a thin event. An object that is gone has no title.
func (r *Receiver) readTitle(e *entry) (string, error) {
	path := "/v1/" + url.PathEscape(e.ObjectType) + "s/" + url.PathEscape(e.Object)
	body, err := r.config.API.get(r.ctx, path)
	if answer := new(statusError); errors.As(err, &answer) && answer.status == http.StatusNotFound {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var object struct{ Title string }
	err = json.Unmarshal(body, &object)
	return text.Clip(object.Title, maxText), err
}
