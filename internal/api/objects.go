package api

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/sursa-sim/sursa-sim/sender"
)

// objectKey names a card, a question, or whatever else an event is about.
type objectKey struct{ kind, id string }

func keyOf(e *sender.Event) objectKey { return objectKey{e.Object.Type, e.Object.ID} }

// object is kept for as long as some event about it is.
type object struct {
	latest *event
	events int
	// deleted hides the object until a newer event about it comes.
	deleted bool
}

// noteObject keeps the latest state by created_at, and then by arrival.
func (f *feed) noteObject(e *event) {
	o := f.objects[keyOf(e.Event)]
	o.events++
	if o.latest == nil || !e.CreatedAt.Before(o.latest.CreatedAt) {
		sameEventAgain := o.latest != nil && o.latest.ID == e.ID
		o.deleted = e.objectDeleted || o.deleted && sameEventAgain
		o.latest = e
	}
	f.objects[keyOf(e.Event)] = o
}

func (f *feed) releaseObject(e *event) {
	key := keyOf(e.Event)
	o := f.objects[key]
	o.events--
	if o.events > 0 {
		f.objects[key] = o
	} else {
		delete(f.objects, key)
		f.removed++
	}
}

// latestAbout returns the event that holds an object's state. It is nil if the
// object is unknown or deleted.
func (s *Server) latestAbout(key objectKey) *sender.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := cmp.Or(s.feed.objects[key], s.feed.earlier[key])
	if o.latest != nil && !o.deleted {
		return o.latest.Event
	}
	return nil
}

// AddObjects notes the state that events give their objects, in memory only.
func (s *Server) AddObjects(events []*sender.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range events {
		if !e.Test && e.Data != "" {
			s.feed.noteObject(&event{Event: e})
		}
	}
}

// DeleteObject makes an object give 404 until a newer event about it comes.
// Noting its latest event once more does not bring it back. An object that the
// Server has not been told of gives 404 already, and is left alone.
func (s *Server) DeleteObject(objectType, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := objectKey{objectType, id}
	o, known := s.feed.objects[key]
	if !known {
		return
	}
	o.deleted = true
	s.feed.objects[key] = o
	// The deletion is stored on the latest event, so that a newer event undoes it.
	if o.latest.position != 0 {
		marked := *o.latest
		marked.objectDeleted = true
		s.unsaved.put(eventsTable, numberKey(marked.position), &marked)
	}
}

// getObject answers with the part of the latest event's data that is named
// after the kind of object, or with all of it if there is no such part.
func getObject(kind string) func(*Server, *call) (reply, error) {
	return func(s *Server, c *call) (reply, error) {
		latest := s.latestAbout(objectKey{kind, c.PathValue("id")})
		if latest == nil {
			return reply{}, missing(kind, c.PathValue("id"))
		}
		var data map[string]json.RawMessage
		_ = json.Unmarshal([]byte(latest.Data), &data) // data that is not an object has no parts
		return reply{http.StatusOK, verbatim(cmp.Or(string(data[kind]), latest.Data) + "\n")}, nil
	}
}

func deleteObject(kind string) func(*Server, *call) (reply, error) {
	return func(s *Server, c *call) (reply, error) {
		id := c.PathValue("id")
		return reply{status: http.StatusNoContent}, s.change(func() error {
			if s.latestAbout(objectKey{kind, id}) == nil {
				return missing(kind, id)
			}
			s.DeleteObject(kind, id)
			return nil
		})
	}
}
