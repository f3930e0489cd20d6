package api

import (
	"cmp"
	"net/http"

	"github.com/sursa-sim/sursa-sim/sender/simtime"
)

// endOfTime leaves the clock, which ends after 292 years, room for every wait.
const endOfTime = simtime.Time(200 * 365 * simtime.Day)

// Clock is the answer of /sim/clock.
type Clock struct {
	ElapsedS float64 `json:"elapsed_s"`
	Pace     string  `json:"pace"`
	// Pending counts the deliveries that still wait.
	Pending int `json:"pending"`
}

func (s *Server) getClock(*call) (reply, error) {
	clock := s.engine.Clock()
	return reply{http.StatusOK, Clock{clock.ElapsedS, clock.Pace, s.engine.Summary().Pending}}, nil
}

func (s *Server) postClock(c *call) (reply, error) {
	var advance string
	if err := c.read(maxBody, field{"advance", &advance, `a duration such as "25h"`}); err != nil {
		return reply{}, err
	}
	if advance == "" {
		return reply{}, invalid.errorf(`advance is missing: send {"advance":"25h"}`)
	}
	by, err := simtime.Parse(advance)
	if err != nil {
		return reply{}, invalid.errorf("advance: %.200v", err)
	}
	if s.engine.Now().Add(by) > endOfTime {
		return reply{}, overLimit.errorf("the simulated clock stops at 200 years")
	}
	// The commit stores the time, however far it came.
	if err := cmp.Or(s.engine.Advance(c.Context(), by), s.expire(), s.commit()); err != nil {
		return reply{}, err
	}
	return s.getClock(c)
}

func (s *Server) postReset(c *call) (reply, error) {
	if err := c.read(maxBody); err != nil {
		return reply{}, err
	}
	dropped := 0
	err := s.change(func() error {
		if err := s.engine.Err(); err != nil {
			return err
		}
		var initial *webhook
		s.locked(func() { initial = s.initial() })
		for _, w := range s.engine.Webhooks() {
			if initial != nil && w.ID == initial.id && s.config.Initial != nil {
				// The receiver is the same one, and must not see its sequence go back.
				s.config.Initial.NextSequence = w.NextSequence
			}
			_ = s.engine.Remove(w.ID) // it is removed even if the engine has just stopped
		}
		s.locked(func() {
			dropped = len(s.feed.byID)
			s.feed.dropWhile(func(*event) bool { return true }, s.release)
			s.dropReplies(func(*savedReply) bool { return true })
			s.recent = recent{}
		})
		return s.addInitial()
	})
	giveBack(dropped)
	return reply{status: http.StatusNoContent}, err
}
