package api

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
)

const maxIdempotencyKey = 255

// savedReply is the answer that an Idempotency-Key got.
type savedReply struct {
	key     string
	Request string       `json:"request"`
	Status  int          `json:"status"`
	Body    string       `json:"body"`
	At      simtime.Time `json:"at"`
}

func (r *savedReply) encode() ([]byte, error) { return json.Marshal(r) }

type replies struct {
	byKey   map[string]*savedReply
	inOrder []*savedReply
}

func (r *replies) add(saved *savedReply) {
	r.byKey[saved.key] = saved
	r.inOrder = append(r.inOrder, saved)
}

// dropReplies forgets the oldest replies while gone is true of them.
func (s *Server) dropReplies(gone func(*savedReply) bool) (n int) {
	r := &s.replies
	for ; len(r.inOrder) > 0 && gone(r.inOrder[0]); n++ {
		delete(r.byKey, r.inOrder[0].key)
		s.unsaved.delete(repliesTable, r.inOrder[0].key)
		r.inOrder[0] = nil
		r.inOrder = r.inOrder[1:]
	}
	if n > len(r.inOrder) {
		r.byKey = shrunk(r.byKey)
	}
	return n
}

// fingerprint is the same for requests that differ only in spacing or in the
// order of their members.
func (c *call) fingerprint() string {
	members := map[string]any{}
	for name, raw := range c.given {
		var value any
		_ = json.Unmarshal(raw, &value) // read has checked it
		members[name] = value
	}
	canonical, _ := json.Marshal([]any{c.URL.Path, members}) // it came from JSON
	digest := sha256.Sum256(canonical)
	return hex.EncodeToString(digest[:])
}

// apply makes the change that a call asks for, once its body has been read. A
// POST that repeats an Idempotency-Key gets the first answer instead.
func (s *Server) apply(c *call, f func() (reply, error)) (answer reply, err error) {
	key := c.Header.Get("Idempotency-Key")
	if len(key) > maxIdempotencyKey {
		return answer, invalid.errorf("Idempotency-Key is over the limit of %d characters", maxIdempotencyKey)
	}
	err = s.change(func() (err error) {
		if key == "" || c.Method != http.MethodPost {
			answer, err = f()
		} else {
			answer, err = s.once(c, key, f)
		}
		return err
	})
	return answer, err
}

func (s *Server) once(c *call, key string, f func() (reply, error)) (reply, error) {
	var saved *savedReply
	s.locked(func() { saved = s.replies.byKey[key] })
	switch request := c.fingerprint(); {
	case saved == nil:
		answer, err := f()
		if err != nil {
			return answer, err
		}
		var body strings.Builder
		answer.writeBody(&body)
		saved = &savedReply{key, request, answer.status, body.String(), s.engine.Now()}
		s.locked(func() {
			s.replies.add(saved)
			s.unsaved.put(repliesTable, key, saved)
		})
	case saved.Request != request:
		return reply{}, keyReused.errorf("this Idempotency-Key was used for a different request: send a new key")
	default:
		c.w.Header().Set("Idempotent-Replayed", "true")
	}
	return reply{saved.Status, verbatim(saved.Body)}, nil
}
