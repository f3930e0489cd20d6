package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/tui"
)

// sendingSession delivers cards events to a server that always gives one status.
func sendingSession(t testing.TB, status, cards int) session {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	target, badTarget := wire.ParseTarget(server.URL)
	template, badName := fixtures.Builtin().Get("card.published")
	if err := errors.Join(badTarget, badName); err != nil {
		t.Fatal(err)
	}
	return session{
		run: record.Run{Command: "send", Deliveries: cards}, printer: report.Timeline, catalog: fixtures.Builtin(), config: sender.Config{KeepAlive: true},
		job: func(ctx context.Context, engine *sender.Engine) error {
			story, err := fixtures.NewStory([]*fixtures.Template{template}, nil, cards, time.Now())
			if err != nil {
				return err
			}
			_, err = engine.AddWebhook(sender.Webhook{ID: "wh_1", Target: target, Secret: signature.Generate()})
			if err := errors.Join(err, engine.Stream("wh_1", sender.Backlog{Len: story.Len(), At: story.At})); err != nil {
				return err
			}
			return engine.Drain(ctx)
		},
	}
}

func TestLeavingTheScreenDecidesTheResult(t *testing.T) {
	broken := errors.New("the port is in use")
	for _, c := range []struct {
		name, command string
		// ends is set if the job ends by itself, with result, before the user leaves.
		ends, quit   bool
		result, want error
		says         string
	}{
		{name: "q stops a send", command: "send", quit: true, want: Interrupt{}, says: "INTERRUPTED"},
		{name: "q stops a check", command: "check", quit: true, want: Interrupt{}, says: "INTERRUPTED"},
		{name: "q ends a demo", command: "demo", quit: true, says: "DONE"},
		{name: "q ends a server", command: "serve", quit: true, says: "DONE"},
		{name: "Ctrl-C stops a demo", command: "demo", want: Interrupt{}, says: "INTERRUPTED"},
		{name: "Ctrl-C after a send", command: "send", ends: true, says: "OK"},
		{name: "Ctrl-C after a check", command: "check", ends: true, result: errFault, want: errFault},
		{name: "our own trouble closes the screen", command: "send", result: broken, want: broken, says: "STOPPED"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var stdout bytes.Buffer
			a, ended := &app{stdout: &stdout, stderr: io.Discard}, make(chan struct{})
			s := session{run: record.Run{Command: c.command}, printer: report.Timeline, job: func(ctx context.Context, _ *sender.Engine) error {
				if c.ends || c.result != nil {
					close(ended)
					return c.result
				}
				<-ctx.Done()
				return context.Cause(ctx)
			}}
			if c.command != "check" {
				s.catalog = fixtures.Builtin()
			}
			_, err := a.playOn(t.Context(), s, func(ctx context.Context, _ *tui.Feed, live *tui.Live) (tui.Exit, error) {
				if c.ends {
					<-ended
				} else if c.result != nil {
					<-ctx.Done()
				}
				if (live == nil) != (c.command == "check") || stdout.Len() > 0 {
					t.Errorf("the actions are %v, and %q went under the screen", live, stdout.String())
				}
				return tui.Exit{Quit: c.quit}, nil
			})
			if errors.As(err, new(Interrupt)) {
				err = Interrupt{}
			}
			if !errors.Is(err, c.want) || !strings.Contains(stdout.String(), c.says) {
				t.Errorf("got %v and %q, want %v and %q", err, stdout.String(), c.want, c.says)
			}
		})
	}
}

func TestTheEngineOutlivesTheJobAndTakesActions(t *testing.T) {
	s, attempts := sendingSession(t, http.StatusInternalServerError, 1), make(chan *record.Attempt, 100)
	s.sinks = []record.Sink{func(r record.Record) error {
		if a, ok := r.(*record.Attempt); ok {
			attempts <- a
		}
		return nil
	}}
	take := func(n int) (last *record.Attempt) {
		for range n {
			last = <-attempts
		}
		return last
	}
	a := &app{stdout: io.Discard, stderr: io.Discard}
	summary, err := a.playOn(t.Context(), s, func(_ context.Context, _ *tui.Feed, live *tui.Live) (tui.Exit, error) {
		first := take(sender.MaxAttempts)
		err := errors.Join(live.Webhooks.Rotate("wh_1", signature.Generate(), time.Hour), live.Webhooks.Redeliver("wh_1", first.DeliveryID))
		again := take(1) // the tenth failure, which pauses
		if again.Request.Body != first.Request.Body || again.EventID != first.EventID || again.Sequence != first.Sequence ||
			again.DeliveryID == first.DeliveryID || strings.Count(again.Request.Headers.Get(signature.StandardHeader), "v1,") != 2 {
			t.Errorf("%+v is redelivered as %+v", first, again)
		}
		if live.Webhooks.Redeliver("wh_1", 1) == nil || live.Webhooks.Publish([]string{"nothing"}, nil) == nil {
			t.Error("an unknown delivery or event was taken")
		}
		err = errors.Join(err, live.Webhooks.Publish([]string{"card.archived"}, sender.Injections{sender.Forged: 1}), live.Webhooks.Resume("wh_1"))
		if forged := take(sender.MaxAttempts); forged.EventType != "card.archived" || forged.Injected != sender.Forged {
			t.Errorf("got %+v after the eight retries", forged)
		}
		return tui.Exit{Quit: true}, err
	})
	if err != nil && !errors.As(err, new(Interrupt)) || summary.Exhausted != 2 || summary.Pending != 1 {
		t.Errorf("%+v, %v", summary, err)
	}
}

// BenchmarkDeliveryWithUI compares a run without the UI to one with it, drawn
// at 200x50 for a terminal that takes everything at once.
func BenchmarkDeliveryWithUI(b *testing.B) {
	a := &app{stdout: io.Discard, stderr: io.Discard}
	b.Run("off", func(b *testing.B) {
		if _, err := a.playTo(b.Context(), sendingSession(b, http.StatusNoContent, b.N), io.Discard); err != nil {
			b.Fatal(err)
		}
	})
	b.Run("on", func(b *testing.B) {
		s, done := sendingSession(b, http.StatusNoContent, b.N), make(chan struct{})
		var drawn bytes.Buffer
		s.catalog, s.summarise = nil, func(*record.Summary) { close(done) }
		_, err := a.playOn(b.Context(), s, func(ctx context.Context, feed *tui.Feed, _ *tui.Live) (tui.Exit, error) {
			ctx, cancel := context.WithCancel(ctx)
			go func() { <-done; cancel() }()
			// The terminal's report of its size.
			return tui.Run(ctx, feed, tui.Options{In: strings.NewReader("\x1b[48;50;200;0;0t"), Out: &drawn, Colour: true})
		})
		if err != nil || b.N >= 20_000 && !strings.Contains(drawn.String(), "Signed for") {
			b.Fatalf("%v; the screen got %.300q", err, drawn.String())
		}
	})
}
