package sender

import (
	"time"
)

// maxLead, in seconds, keeps the timestamp of an event that is repeated hundreds
// of times well inside the receiver's five minutes.
const maxLead = 120

// stamps gives each repeat of an event a later timestamp than the one before,
// as the real waits would. It forgets an event once the wall clock has passed it.
type stamps struct {
	second int64
	last   map[string]int64
}

func (s *stamps) next(eventID string, wall time.Time) int64 {
	now := wall.Unix()
	if now != s.second || s.last == nil {
		ahead := make(map[string]int64, len(s.last)) // the next second will likely be as busy
		for id, stamp := range s.last {
			if stamp >= now {
				ahead[id] = stamp
			}
		}
		s.second, s.last = now, ahead
	}
	stamp := min(max(now, s.last[eventID]+1), now+maxLead)
	s.last[eventID] = stamp
	return stamp
}
