package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender"
)

// The limits of a script.
const (
	maxAnswers = 100
	maxRounds  = 1_000_000
	maxDelay   = 10 * time.Minute
)

const slowPrefix = "slow:"

// script holds the answers that the next calls under /v1 get in turn.
type script struct {
	// Answers is gone through again and again, until Used reaches Total.
	Answers []scriptedAnswer `json:"answers"`
	Used    int              `json:"used"`
	Total   int              `json:"total"`
}

func (s script) encode() ([]byte, error) { return json.Marshal(s) }

// scriptedAnswer fails a call, or with a 2xx lets it through after Delay.
type scriptedAnswer struct {
	Status     int           `json:"status"`
	RetryAfter time.Duration `json:"retry_after,omitempty"`
	Delay      time.Duration `json:"delay,omitempty"`
}

// parseAnswer reads an answer such as 500, "429:2s" or "slow:5s".
func parseAnswer(item json.RawMessage) (scriptedAnswer, error) {
	written := string(item)
	_ = json.Unmarshal(item, &written) // a number stays as it is written
	length, isSlow := strings.CutPrefix(strings.ToLower(strings.TrimSpace(written)), slowPrefix)
	if !isSlow {
		a, err := sender.ParseAnswer(written)
		if err != nil {
			return scriptedAnswer{}, invalid.errorf("%.40q is not an answer: write a status such as 500, one with a Retry-After such as 429:2s, or slow:5s", written)
		}
		return scriptedAnswer{Status: a.Status, RetryAfter: a.RetryAfter}, nil
	}
	delay, err := simtime.Parse(length)
	if err != nil {
		return scriptedAnswer{}, invalid.errorf("slow: %.200v", err)
	}
	if delay > maxDelay {
		return scriptedAnswer{}, overLimit.errorf("slow is over the limit of %s", simtime.Format(maxDelay))
	}
	return scriptedAnswer{Status: http.StatusOK, Delay: delay}, nil
}

// String returns the answer as parseAnswer reads it.
func (a scriptedAnswer) String() string {
	switch {
	case a.Delay > 0:
		return slowPrefix + simtime.Format(a.Delay)
	case a.RetryAfter > 0:
		return fmt.Sprintf("%d:%s", a.Status, simtime.Format(a.RetryAfter))
	}
	return strconv.Itoa(a.Status)
}

// Script gives the next calls under /v1 these answers in turn. A 2xx lets its
// call through. It replaces what is left of an earlier script, so nil clears that.
func (s *Server) Script(answers []sender.Answer) {
	next := script{Total: len(answers)}
	for _, a := range answers {
		next.Answers = append(next.Answers, scriptedAnswer{Status: a.Status, RetryAfter: a.RetryAfter})
	}
	s.locked(func() { s.setScript(next) })
}

func (s *Server) setScript(next script) {
	s.script = next
	s.unsaved.put(scriptTable, scriptTable, next)
}

// followScript gives a call the script's next answer. It returns an error unless
// the call is to go through.
func (s *Server) followScript(c *call) error {
	var next scriptedAnswer
	s.locked(func() {
		if left := s.script; left.Used < left.Total {
			next = left.Answers[left.Used%len(left.Answers)]
			left.Used++
			s.setScript(left)
		}
	})
	if next.Status == 0 {
		return nil
	}
	if err := s.commit(); err != nil {
		return err
	}
	if next.Status < http.StatusMultipleChoices {
		return s.delay(c, next.Delay)
	}
	if wait := (sender.Answer{RetryAfter: next.RetryAfter}).RetryAfterHeader(); wait != "" {
		c.w.Header().Set("Retry-After", wait)
	}
	if next.Status == http.StatusUnauthorized {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	return codeOf(next.Status).errorf("sursa-sim was told to answer this call with %d", next.Status)
}

// delay holds a call back in real time. The call still takes effect if its
// client gives up meanwhile, as it would at a slow server.
func (s *Server) delay(c *call, length time.Duration) error {
	if length == 0 {
		return nil
	}
	// The body has not been read yet, and the delay must not use up its time.
	_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(length + readTimeout))
	select {
	case <-time.After(length):
		return nil
	case <-s.stopping.Done():
		return unavailable.errorf("the server is stopping")
	}
}

// ScriptState is the answer of /sim/api.
type ScriptState struct {
	// Answers holds up to one round of the answers to come, starting with the next.
	Answers []string `json:"answers"`
	// Left counts the calls that are still to get one.
	Left int `json:"left"`
}

func (s script) state() ScriptState {
	state := ScriptState{Answers: []string{}, Left: s.Total - s.Used}
	for i := range min(state.Left, len(s.Answers)) {
		state.Answers = append(state.Answers, s.Answers[(s.Used+i)%len(s.Answers)].String())
	}
	return state
}

func (s *Server) getScript(*call) (reply, error) {
	var state ScriptState
	s.locked(func() { state = s.script.state() })
	return reply{http.StatusOK, state}, nil
}

func (s *Server) postScript(c *call) (reply, error) {
	var items []json.RawMessage
	rounds := 1
	err := c.read(maxBody, field{"answers", &items, `a list such as [500,"429:2s","slow:5s"]`}, field{"count", &rounds, "a whole number"})
	switch {
	case err != nil:
		return reply{}, err
	case items == nil:
		return reply{}, invalid.errorf(`answers is missing: send {"answers":[500,"429:2s"]}, or an empty list to stop`)
	case len(items) > maxAnswers:
		return reply{}, overLimit.errorf("answers is over the limit of %d: count repeats them", maxAnswers)
	case rounds < 1 || rounds > maxRounds:
		return reply{}, invalid.errorf("count must be from 1 to %d, not %d", maxRounds, rounds)
	}
	next := script{Total: rounds * len(items)}
	for _, item := range items {
		answer, err := parseAnswer(item)
		if err != nil {
			return reply{}, err
		}
		next.Answers = append(next.Answers, answer)
	}
	s.locked(func() { s.setScript(next) })
	return reply{http.StatusOK, next.state()}, s.commit()
}
