package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// stage is a model with a wall clock that only the test moves.
type stage struct {
	testing.TB
	*model
	time    time.Time
	elapsed float64
	fails   int
	tried   map[int64]int
}

func newStage(t testing.TB, command string, live *Live) *stage {
	s := &stage{TB: t, time: time.Unix(1_800_000_000, 0), tried: map[int64]int{}}
	feed := NewFeed()
	feed.wall = func() time.Time { return s.time }
	s.model = newModel(t.Context(), feed, live)
	s.add(&record.Run{V: 1, Command: command, Pace: "1s", URL: "http://localhost:3000/sursa"}, webhook(record.Active, record.ReasonRegistered))
	s.resize(80, 24)
	return s
}

func webhook(state, reason string) *record.Webhook {
	return &record.Webhook{WebhookID: "wh_1", Name: "1", State: state, Reason: reason, URL: "http://localhost:3000/sursa"}
}

func (s *stage) add(records ...record.Record) {
	for _, r := range records {
		if err := s.feed.Add(r); err != nil {
			s.Fatal(err)
		}
	}
}

var types = []string{"card.published", "card.updated", "card.verified", "card.archived"}

func queued(sequence int64) *record.Delivery {
	return &record.Delivery{
		WebhookID: "wh_1", DeliveryID: 90_000_000 + sequence, EventID: fmt.Sprintf("evt_%032x", sequence*0xabcdef),
		EventType: types[(sequence+2)%4], Sequence: sequence, State: record.Pending,
	}
}

// answered makes the record of a delivery's next attempt, and lets its wait pass.
func (s *stage) answered(sequence int64, status int, retryAfter float64) *record.Attempt {
	d := queued(sequence)
	s.tried[sequence]++
	a := &record.Attempt{
		WebhookID: d.WebhookID, DeliveryID: d.DeliveryID, EventID: d.EventID, EventType: d.EventType, Sequence: sequence,
		Attempt: s.tried[sequence], ElapsedS: s.elapsed, Status: status, DurationMS: 1.5, Outcome: record.Succeeded,
		Request: record.Request{URL: "http://localhost:3000/sursa", Body: `{"id":"` + d.EventID + `","title":"Возврат 返品 📦"}`, Headers: record.Headers{
			{Name: "webhook-id", Value: d.EventID}, {Name: "webhook-timestamp", Value: "1800000000"},
		}},
		Response: &record.Response{Status: status, Headers: record.Headers{{Name: "Server", Value: "test"}}},
	}
	if a.Accepted() {
		s.fails = 0
		return a
	}
	s.fails++
	a.Failures, a.Outcome, a.Response.Body = s.fails, record.Exhausted, "the database is down"
	if a.NominalS = sender.ScheduledWait(a.Attempt).Seconds(); a.NominalS > 0 {
		a.Outcome, a.JitteredS, a.RetryAfterS = record.Retry, a.NominalS*[]float64{1.15, 0.85, 1.02}[a.Attempt%3], retryAfter
		a.WaitS = max(a.JitteredS, retryAfter)
		s.elapsed += a.WaitS
	}
	return a
}

func (s *stage) injected(sequence int64, name string, status int, outcome string) *record.Attempt {
	scratch := stage{tried: map[int64]int{}, elapsed: s.elapsed}
	a := scratch.answered(sequence, 204, 0)
	a.Status, a.Response.Status, a.Injected, a.Outcome, a.Expected = status, status, name, outcome, sender.Refused.Words
	return a
}

// retrying is a delivered event, one in its fourth wait, and two behind that.
func (s *stage) retrying() *stage {
	s.add(queued(1041), queued(1042), queued(1043), queued(1044), s.answered(1041, 204, 0),
		s.answered(1042, 500, 0), s.answered(1042, 500, 0), s.answered(1042, 429, 7200))
	last := s.answered(1042, 503, 0)
	s.add(last, &record.Clock{ElapsedS: last.ElapsedS, Rate: last.WaitS, UntilS: s.elapsed, Pace: "1s"})
	s.time = s.time.Add(time.Second / 4)
	return s
}

func (s *stage) checked() *stage {
	s.add(&record.Run{V: 1, Command: "check", URL: "http://localhost:3000/sursa", Scenarios: 5})
	hook := webhook(record.Active, record.ReasonRegistered)
	hook.Scenario = "timestamp/stale"
	a := s.injected(7, "stale", 204, record.Wrong)
	for _, r := range []*record.Result{
		{ID: "delivery/genuine", Status: record.Pass, Name: "An ordinary delivery"},
		{ID: "timestamp/stale", Status: record.Fail, Cause: "The receiver accepted a request signed 6 minutes ago.", Fix: "Refuse a timestamp over 5 minutes old.",
			Repeat: "sursa-sim check --only timestamp/stale", Findings: []record.Finding{{Status: record.Fail, Expected: "a refusal", Actual: "204 No Content", Attempt: a}}},
		{ID: "duplicate/retry", Status: record.Unverified, Needs: []string{"--handled"}},
		{ID: "body/large", Status: record.Warn, Cause: "The receiver refuses 512 KiB."},
	} {
		if s.add(&record.Step{Scenario: r.ID}); r.Status == record.Fail {
			s.add(hook, a)
		}
		s.add(r)
	}
	s.add(&record.Step{Scenario: "order/gap"})
	return s
}

func (s *stage) resize(width, height int) { s.Update(tea.WindowSizeMsg{Width: width, Height: height}) }

var namedKeys = map[string]tea.KeyPressMsg{
	"enter": {Code: tea.KeyEnter}, "esc": {Code: tea.KeyEscape}, "tab": {Code: tea.KeyTab}, "backspace": {Code: tea.KeyBackspace},
	"up": {Code: tea.KeyUp}, "down": {Code: tea.KeyDown}, "left": {Code: tea.KeyLeft}, "right": {Code: tea.KeyRight},
	"pgup": {Code: tea.KeyPgUp}, "pgdown": {Code: tea.KeyPgDown}, "space": {Code: tea.KeySpace, Text: " "}, "ctrl+c": {Code: 'c', Mod: tea.ModCtrl},
}

// presses reads names of keys, and words to type, between spaces.
func presses(keys string) (all []tea.KeyPressMsg) {
	for word := range strings.FieldsSeq(keys) {
		if k, ok := namedKeys[word]; ok {
			all = append(all, k)
			continue
		}
		for _, r := range word {
			all = append(all, tea.KeyPressMsg{Code: r, Text: string(r)})
		}
	}
	return all
}

// after presses keys and returns the screen without its colours.
func (s *stage) after(keys string) string {
	s.Update(tickMsg{})
	for _, k := range presses(keys) {
		s.Update(k)
	}
	return ansi.Strip(s.View().Content)
}

// shows presses keys and expects each text on the screen, or not after a "!".
func (s *stage) shows(keys string, texts ...string) {
	s.Helper()
	screen := s.after(keys)
	for _, want := range texts {
		want, absent := strings.CutPrefix(want, "!")
		if strings.Contains(strings.Join(strings.Fields(screen), " "), want) == absent {
			s.Errorf("after %q, %q should be shown: %t\n%s", keys, want, !absent, screen)
		}
	}
}
