package tui

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/teatest/v2"

	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// play runs the model as a program, presses keys and then Ctrl-C, and waits for its end.
func (s *stage) play(width, height int, keys string) {
	program := teatest.NewTestModel(s, s.model, teatest.WithInitialTermSize(width, height))
	for _, k := range presses(keys + " ctrl+c") {
		program.Send(k)
	}
	program.WaitFinished(s, teatest.WithFinalTimeout(time.Minute))
}

func (s *stage) paused() *stage {
	s.add(&record.Step{Caption: "Nine failures exhaust the first delivery. The next event's first failure is the tenth in a row, and Sursa pauses the webhook."},
		queued(1042), queued(1043), queued(1044))
	for range sender.MaxAttempts {
		s.add(s.answered(1042, 500, 0))
	}
	tenth := s.answered(1043, 500, 0)
	w := (&sender.Webhook{ID: "wh_1", Name: "1", Target: wire.Target{URL: "http://localhost:3000/sursa"}, State: record.Paused, Failures: 10}).Record(record.ReasonFailures, 0)
	w.ElapsedS, w.OverlapUntilS = tenth.ElapsedS, tenth.ElapsedS+7200
	s.add(tenth, w)
	return s
}

func (s *stage) injecting() *stage {
	s.add(queued(1), queued(2), s.injected(1, "stale", 400, record.Right), s.answered(1, 204, 0),
		s.injected(2, "stale", 400, record.Right), s.injected(2, "forged", 200, record.Wrong), s.answered(2, 204, 0))
	return s
}

// Regenerate with: go test ./tui -run TestGolden -update
func TestGolden(t *testing.T) {
	for name, c := range map[string]struct {
		scene         func(*stage) *stage
		width, height int
		keys          string
	}{
		"retrying":  {(*stage).retrying, 80, 24, ""},
		"wide":      {(*stage).retrying, 200, 50, ""},
		"narrow":    {(*stage).retrying, 60, 16, ""},
		"detail":    {(*stage).retrying, 80, 40, "left enter"},
		"help":      {(*stage).retrying, 80, 24, "?"},
		"menu":      {(*stage).retrying, 80, 24, "i 3"},
		"paused":    {(*stage).paused, 80, 24, "up"},
		"injecting": {(*stage).injecting, 80, 24, "f"},
		"results":   {(*stage).checked, 80, 24, "f"},
		"sweeping":  {(*stage).sweeping, 80, 24, "tab"},
		"result":    {(*stage).checked, 80, 40, "f enter"},
	} {
		t.Run(name, func(t *testing.T) {
			var live *Live
			if !strings.HasPrefix(name, "result") && name != "sweeping" {
				live, _ = spy()
			}
			s := c.scene(newStage(t, "demo", live))
			s.play(c.width, c.height, c.keys)
			teatest.RequireEqualOutput(t, []byte(regexp.MustCompile(` +\n`).ReplaceAllString(ansi.Strip(s.screen)+"\n", "\n")))
		})
	}
}

const hostile = "\x1b[2J\x1b]0;owned\a\r\u009b31m\u202e\xff Возврат 返品 👨‍👩‍👧 ❤️ e\u0301"

func (s *stage) hostile() *stage {
	w := webhook(hostile, hostile)
	w.Name, w.URL, w.Notice, w.Scenario = hostile, hostile, hostile, hostile
	a := s.answered(5, 500, 0)
	a.EventType, a.EventID, a.Detail, a.Injected, a.Response.Body, a.Request.Body = hostile, hostile, hostile, hostile, hostile, strings.Repeat(hostile, 20)
	a.Response.Headers.Set(hostile, hostile)
	a.Request.Headers.Set(hostile, hostile)
	odd := &record.Attempt{WebhookID: hostile, Error: hostile, Outcome: hostile, Attempt: -3, WaitS: -1, NominalS: 1e300, JitteredS: 1e-9, Failures: 99}
	s.add(&record.Run{V: 1, Command: hostile, Pace: hostile, URL: hostile}, w, a, odd,
		&record.Fault{Change: record.Fired, Words: strings.Repeat(hostile, 9), EventID: hostile}, &record.Process{Name: hostile, Change: hostile}, &record.Call{Service: hostile},
		&record.Step{Scenario: hostile, Caption: hostile},
		&record.Result{ID: hostile, Status: hostile, Name: hostile, Cause: hostile, Output: hostile, Reproduce: hostile,
			Findings: []record.Finding{{Fault: hostile, Lines: []string{hostile}, Actual: hostile, Attempt: a}}},
		&record.Summary{Verdict: hostile, Notes: []string{hostile}})
	return s
}

var colours = regexp.MustCompile(`\x1b\[[\d;]*m`)

func TestEveryScreenFitsAndHoldsOnlyText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	keys := append(slices.Sorted(maps.Keys(namedKeys)), strings.Fields("f f g G ? / [ ] e i a o r c 1 5 я enter enter esc esc tab")...)
	for _, scene := range []func(*stage) *stage{(*stage).retrying, (*stage).paused, (*stage).injecting, (*stage).checked, (*stage).sweeping, (*stage).hostile, (*stage).hostile} {
		live, _ := spy()
		s := scene(newStage(t, "send", live))
		if random.IntN(2) == 0 {
			s.Update(tea.ModeReportMsg{Mode: ansi.ModeUnicodeCore, Value: ansi.ModeReset})
		}
		for range 400 {
			if random.IntN(4) == 0 {
				s.resize(1+random.IntN(220), 1+random.IntN(60))
			}
			s.after(keys[random.IntN(len(keys))])
			lines := strings.Split(colours.ReplaceAllString(s.screen, ""), "\n")
			if len(lines) != s.height {
				t.Fatalf("%d lines at %dx%d:\n%s", len(lines), s.width, s.height, s.screen)
			}
			for _, line := range lines {
				if s.cells(line) > s.width || strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) || r == '\u202e' }) {
					t.Fatalf("at %dx%d: %q", s.width, s.height, line)
				}
			}
		}
	}
}

func TestAReceiversEscapesAreShownAsText(t *testing.T) {
	s := newStage(t, "send", nil)
	a := s.answered(1, 500, 0)
	a.Response.Body = "\x1b[31mred\x1b]52;c;AA\a"
	s.add(a)
	s.shows("enter", `\x1b[31mred\x1b]52;c;AA\a`)
}

func TestWideLettersKeepTheColumnsStraight(t *testing.T) {
	s := newStage(t, "serve", nil)
	for i, name := range []string{"склад", "倉庫", "📦 box"} {
		w, d := webhook(record.Active, ""), queued(int64(i+1))
		w.WebhookID, w.Name, d.WebhookID = name, name, name
		s.add(w, d)
	}
	for _, width := range []int{80, 200} {
		s.resize(width, 50)
		for _, mark := range []string{"● active", " · · ·"} {
			columns := map[int]int{}
			for line := range strings.Lines(s.after("")) {
				if before, _, ok := strings.Cut(line, mark); ok {
					columns[ansi.StringWidthWc(before)]++
				}
			}
			if counts := slices.Collect(maps.Values(columns)); len(counts) != 1 || counts[0] < 3 {
				t.Errorf("%q stands in the columns %v:\n%s", mark, columns, s.after(""))
			}
		}
	}
}

func TestCountdownsFollowTheWallClock(t *testing.T) {
	s := newStage(t, "send", nil).retrying()
	s.shows("", "retry in 1h16m", "waiting behind #1042")
	s.time = s.time.Add(time.Second / 2)
	s.shows("", "retry in 25m30s")
	s.time = s.time.Add(time.Hour)
	s.shows("", "clock 0d 03:47:57", "sending")
	s.add(&record.Wait{WebhookID: "wh_1", RealS: 30})
	s.time = s.time.Add(10 * time.Second)
	s.shows("", "20s in real time")
}

func TestOnlyAMovingScreenAsksForFrames(t *testing.T) {
	s := newStage(t, "serve", nil)
	nextFrame := func(records ...record.Record) time.Duration {
		s.add(records...)
		s.tickAt = time.Time{}
		if _, cmd := s.Update(tickMsg{}); cmd == nil {
			return 0
		}
		return s.tickAt.Sub(s.time).Truncate(10 * time.Millisecond)
	}
	for i, c := range [][2]time.Duration{
		{nextFrame(queued(1), s.answered(1, 204, 0)), 0},
		{nextFrame(&record.Clock{Rate: 1, Pace: "real"}), time.Minute},
		{nextFrame(queued(2), s.answered(2, 500, 0)), time.Second},
		{nextFrame(&record.Clock{Rate: 50, UntilS: 50, Pace: "1s"}), frameEvery},
		{nextFrame(&record.Clock{Held: true, Pace: "1s"}), 0},
		{nextFrame(&record.Clock{Rate: 1, Pace: "real"}, &record.Summary{}), 0},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: the next frame is in %s, want %s", i, c[0], c[1])
		}
	}
}
