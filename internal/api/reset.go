package api

import "net/http"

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
				// Keep the sequence: the receiver was not reset, and would skip lower numbers as old.
				s.config.Initial.NextSequence = w.NextSequence
			}
			_ = s.engine.Remove(w.ID) // it is removed even if the engine has just stopped
		}
		s.locked(func() {
			dropped = len(s.feed.byID)
			s.feed.dropWhile(func(*event) bool { return true }, s.release)
			s.dropReplies(func(*savedReply) bool { return true })
			s.recent = recent{}
			s.setScript(script{})
		})
		return s.addInitial()
	})
	freeMemory(dropped)
	return reply{status: http.StatusNoContent}, err
}
