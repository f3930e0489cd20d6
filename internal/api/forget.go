package api

import "github.com/sursa-sim/sursa-sim/sender"

// Forget empties the feed and drops the webhooks that the engine has retired, so
// that a soak's memory does not grow. It is for a Server without a Store. Objects
// can be read until the next Forget, since a worker may still be on their events.
func (s *Server) Forget() {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.inspect(func(v sender.View) {
		earlier := s.feed.objects
		s.feed.objects = map[objectKey]object{}
		for id, w := range s.webhooks {
			if _, live := v.Webhook(id); !live {
				s.dropDeliveries(w, len(w.deliveries))
				delete(s.webhooks, id)
			}
		}
		s.feed.dropWhile(func(*event) bool { return true }, s.release)
		s.feed.earlier = earlier
	})
}
