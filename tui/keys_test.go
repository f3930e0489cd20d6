package tui

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/exp/teatest/v2"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// calls notes what the UI asks of an engine.
type calls chan string

func (c calls) note(what ...any) error {
	c <- strings.TrimSpace(fmt.Sprintln(what...))
	return nil
}

func (c calls) Publish(names []string, in sender.Injections) error { return c.note(names, in) }
func (c calls) Redeliver(hook string, id int64) error              { return c.note("redeliver", hook, id) }
func (c calls) Rotate(hook string, _ *signature.Secret, d time.Duration) error {
	return c.note("rotate", hook, d)
}
func (c calls) Skip()                 { _ = c.note("skip") }
func (c calls) Hold(held bool)        { _ = c.note("hold", held) }
func (c calls) SetPace(p sender.Pace) { _ = c.note("pace", p) }

func (c calls) Resume(hook string) error {
	return errors.Join(c.note("resume", hook), errors.New("the disk is full"))
}

func spy() (*Live, calls) {
	c := make(calls, 100)
	return &Live{Webhooks: c, Clock: c, Events: []string{"card.published", "card.updated", "webhook.test"}, Answer: func(a *sender.Answer) { _ = c.note("answer", a) }}, c
}

func TestActionKeysReachTheEngineInOrder(t *testing.T) {
	live, got := spy()
	s := newStage(t, "demo", live).paused()
	program := teatest.NewTestModel(t, s.model, teatest.WithInitialTermSize(80, 24))
	for _, k := range presses("s space space + + + + - e enter i 1 3 1 e 4 o esc o enter up r a 4 a 1 u") {
		program.Send(k)
	}
	for _, want := range []string{
		"skip", "hold true", "hold false", "pace 300ms", "pace 100ms", "pace instant", "pace instant", "pace 100ms",
		"[card.published] map[]", "[card.published card.updated] map[stale:1]", "rotate wh_1 24h0m0s",
		"redeliver wh_1 90001042", "answer &{429 2h0m0s}", "answer <nil>", "resume wh_1",
	} {
		if call := <-got; call != want {
			t.Errorf("got %q, want %q", call, want)
		}
	}
	program.Send(presses("q")[0])
	if program.WaitFinished(t, teatest.WithFinalTimeout(time.Minute)); !s.exit.Quit {
		t.Error("q is not a quit")
	}
}

func TestAFailedActionSaysWhy(t *testing.T) {
	live, _ := spy()
	s := newStage(t, "demo", live).paused()
	s.after("")
	s.Update(s.resume()())
	s.shows("", "Not done: the disk is full")
	s.time = s.time.Add(flashFor)
	s.shows("", "!Not done")
}

func TestAWatcherHasNoActionKeys(t *testing.T) {
	s := newStage(t, "serve", nil).retrying()
	if before := s.after(""); s.after("e i a o r u s space + - b") != before {
		t.Error("a key changed the screen")
	}
}

func TestTheSelectionFollowsUntilTheUserMoves(t *testing.T) {
	s := newStage(t, "send", nil).retrying()
	s.shows("", "▸ #1042")
	s.add(s.answered(1042, 204, 0), s.answered(1043, 204, 0))
	s.shows("", "▸ #1043")
	s.shows("k up", "▸ #1041", "G follows")
	s.add(s.answered(1044, 204, 0))
	s.shows("j", "▸ #1042")
	s.shows("G", "▸ #1044", "!G follows")
	for n := int64(1045); n < 1100; n++ {
		s.add(queued(n))
	}
	s.shows("g pgdown", "▸ #1049", "9/59")
	s.shows("pgup pgup", "▸ #1041")
}

func TestAnOpenDetailStaysOnItsRequest(t *testing.T) {
	s := newStage(t, "send", nil).retrying()
	s.shows("enter", "#1042", "attempt 4 of 9")
	s.add(s.answered(1042, 204, 0), s.answered(1043, 204, 0))
	s.shows("", "#1042", "attempt 4 of 9")
	s.shows("G", "Signed for X-KB-Signature", `1800000000.{"id"`)
	s.shows("? esc esc", "▸ #1043")
}

func TestTwoKeysOpenTheFailingRequest(t *testing.T) {
	s := newStage(t, "send", nil).retrying()
	s.add(s.answered(1042, 204, 0), s.answered(1043, 404, 0), s.answered(1043, 204, 0), s.answered(1044, 204, 0))
	s.shows("f enter", "#1043", "attempt 1 of 9", "404 Not Found", "There is no POST route", "the database is down")
	s.shows("f", "#1042", "attempt 4 of 9")
	s.shows("f", "#1043")
	newStage(t, "send", nil).shows("f enter c", "no request here")
}

func TestTheFilterFindsIdsTypesAndStatuses(t *testing.T) {
	s := newStage(t, "send", nil).retrying()
	for query, want := range map[string]string{
		"VERIFIED": "1044", "5xx": "1042", "429": "1042", "failed": "1042", "delivered": "1041", "#1043": "1043", "90001044": "1044",
		"pending space upd": "1043", queued(1043).EventID[28:]: "1043", "204x backspace": "1041", "104": "", "404": "", "нет": "",
	} {
		s.after("/ " + query + " enter")
		got := ""
		for _, d := range s.rows {
			got += deliveryTitle(d)[1:]
		}
		if got != want {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
		s.shows("esc", "#1041", "#1044")
	}
}

func TestResultsOpenOnTheirFailure(t *testing.T) {
	s := newStage(t, "check", nil).checked()
	s.shows("", "▸ ○ running order/gap", "4/5")
	s.add(&record.Result{ID: "order/gap", Status: record.Pass}, &record.Summary{Verdict: record.VerdictFailed})
	s.shows("", "▸ ✗ fail timestamp/stale", "FAILED")
	s.shows("enter", "Cause The receiver accepted", "Fix Refuse", "Actual 204", "POST /sursa")
	s.shows("esc tab", "▸ #7 timestamp/stale", "stale: wrong answer")
	s.shows("tab / warn enter", "body/large", "!delivery/genuine")
}

func TestAProbeThatOnlyServedTheChosenOnesIsNotListedAtTheEnd(t *testing.T) {
	s := newStage(t, "check", nil)
	s.add(&record.Run{V: 1, Command: "check", Config: "sursa-sim.yaml"}, &record.Step{Scenario: "delivery/genuine"},
		&record.Result{ID: "order/gap", Status: record.Pass}, &record.Summary{Verdict: record.VerdictPassed})
	s.shows("", "order/gap", "with sursa-sim.yaml")
	if strings.Contains(s.screen, "delivery/genuine") {
		t.Errorf("the control is listed:\n%s", s.screen)
	}
}

func TestAJournalsRunsCanEachBeSeen(t *testing.T) {
	s := newStage(t, "send", nil).retrying().checked()
	s.shows("", "check run 2/2", "!#1042")
	s.shows("[", "send run 1/2", "#1042")
	s.add(&record.Run{V: 1, Command: "demo"})
	s.shows("", "send run 1/3")
	s.shows("] ] ]", "demo run 3/3")
}

// output passes what a program writes to a test that waits for it.
type output chan string

func (o output) Write(p []byte) (int, error) { o <- string(p); return len(p), nil }

func TestRunRestoresTheTerminalOnEveryExit(t *testing.T) {
	t.Setenv("TERM", "xterm-256color")
	t.Setenv("CLICOLOR_FORCE", "1")
	for keys, quit := range map[string]bool{"cq": true, "c\x03": false, "c": false} {
		s := newStage(t, "send", nil).retrying()
		ctx, cancel := context.WithCancel(t.Context())
		in, typist := io.Pipe()
		out := make(output, 10_000)
		var written bytes.Buffer
		var exit Exit
		ended := make(chan error)
		go func() {
			var err error
			exit, err = Run(ctx, s.feed, Options{In: in, Out: out})
			ended <- err
		}()
		fmt.Fprint(typist, keys[:1])
		for !strings.Contains(written.String(), "\x1b]52;c;") || !strings.Contains(written.String(), "\x1b[?1049h") {
			written.WriteString(<-out)
		}
		if keys == "c" {
			cancel()
		} else {
			fmt.Fprint(typist, keys[1:])
		}
		if err := <-ended; err != nil || exit.Quit != quit || exit.Seen != "Seen so far: 1 delivered, 3 pending." {
			t.Errorf("%q: %+v, %v", keys, exit, err)
		}
		cancel()
		for len(out) > 0 {
			written.WriteString(<-out)
		}
		all := written.String()
		if !strings.HasPrefix(exit.Copied, "curl ") || !strings.Contains(all, base64.StdEncoding.EncodeToString([]byte(exit.Copied))) {
			t.Errorf("%q is not on the clipboard", exit.Copied)
		}
		if strings.LastIndex(all, "\x1b[?1049l") < strings.LastIndex(all, "\x1b[?1049h") || strings.LastIndex(all, "\x1b[?25h") < strings.LastIndex(all, "\x1b[?25l") {
			t.Errorf("%q: the screen or the cursor is not restored: %q", keys, all)
		}
	}
}
