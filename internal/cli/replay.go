package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/capture"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

type replayFlags struct {
	receiver         receiverFlags
	sender           senderFlags
	output           outputFlags
	failed, verbatim bool
}

func (a *app) replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay JOURNAL [EVENT_ID...]",
		Short: "Send recorded requests again, signed anew",
		Long: `Delivers each event of a journal once more, with its id and the exact bytes of its
body, signed anew and retried on Sursa's schedule. Injected requests are left out.

JOURNAL may also be any capture that "verify" reads, or - for standard input. Requests
go to --to, never to the recorded address. The exit code is 0 only if all got 2xx.`,
		Example: `  sursa-sim replay run.jsonl --to localhost:3000/sursa
  sursa-sim replay run.jsonl --failed --to 3000/sursa
  sursa-sim replay run.jsonl evt_0123456789abcdef0123456789abcdef --to 3000/sursa
  sursa-sim replay request.http --verbatim --to 3000/sursa`,
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, name := range []string{"attempts", "keep-alive"} {
				if f.verbatim && cmd.Flags().Changed(name) {
					return fmt.Errorf("--verbatim sends each request once, on its own connection, so it cannot go with --%s", name)
				}
			}
			if len(args) == 0 {
				return errors.New("no journal: name a file that --journal wrote, or a captured request")
			}
			return a.replay(cmd.Context(), &f, args[0], args[1:])
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.receiver.add(cmd)
	flags.BoolVar(&f.failed, "failed", false, "only the events that were not delivered in the end")
	flags.BoolVar(&f.verbatim, "verbatim", false, "send the recorded headers, old timestamp and signatures included, once")
	f.sender.addAttempts(cmd)
	f.sender.addKeepAlive(cmd)
	f.output.addWithUI(cmd)
	f.sender.add(cmd, "instant")
	flags.Lookup("fixtures").Hidden = true
	return cmd
}

func (a *app) replay(ctx context.Context, f *replayFlags, path string, ids []string) error {
	config, err := f.sender.config()
	if err != nil {
		return err
	}
	var webhook sender.Webhook
	if webhook.Target, err = a.target(f.receiver.to); err != nil {
		return err
	}
	if webhook.Secret, err = a.secret(f.receiver.secret); f.verbatim && errors.Is(err, errNoSecret) {
		webhook.Secret, err = signature.Generate(), nil // what it signs is replaced
	}
	if err := cmp.Or(err, f.sender.checkTarget(webhook.Target)); err != nil {
		return err
	}
	in, name, err := a.open(ctx, path)
	if err != nil {
		return err
	}
	defer in.Close()
	chosen, err := capture.Select(in, name, capture.Filter{IDs: ids, Failed: f.failed, Signed: f.verbatim})
	if err != nil {
		return err
	}
	defer chosen.Close()
	for _, note := range chosen.Notes {
		fmt.Fprintln(a.stderr, text.Safe(note))
	}
	if chosen.Len()+chosen.Unsent == 0 {
		fmt.Fprintln(a.stderr, "Nothing to replay: every event was delivered.")
	}

	config.UnsentBytes = f.output.unsentBytes()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := session{run: record.Run{Command: "replay", URL: webhook.Target.URL, Deliveries: chosen.Len()}, config: config, output: f.output, printer: report.Timeline}
	if f.verbatim {
		// The engine keeps out of records the credentials among its own headers.
		s.config.Headers, s.printer = slices.Concat(chosen.Foreign, config.Headers), report.Verbatim
	}
	s.job = func(ctx context.Context, engine *sender.Engine) error {
		w, err := engine.AddWebhook(webhook)
		switch {
		case err != nil:
			return err
		case f.verbatim:
			err = replayVerbatim(ctx, engine, w.ID, chosen, config.Headers)
		default:
			err = replayAnew(ctx, engine, w.ID, chosen, stop)
		}
		return cmp.Or(err, unsentError(name, chosen.Unsent))
	}
	summary, err := a.play(ctx, s)
	return cmp.Or(err, deliveryFault(summary))
}

// unsentError keeps a replay that had to leave events out from ending in OK.
func unsentError(journal string, unsent int) error {
	if unsent == 0 {
		return nil
	}
	return fmt.Errorf("%s could not be replayed: %s holds no request for an event that was never attempted. "+
		"Repeat the command that made the events, or with serve resume the webhook", text.Count(unsent, "event", "events"), journal)
}

// replayAnew delivers the events. Stop ends the engine if one cannot be read.
func replayAnew(ctx context.Context, engine *sender.Engine, webhookID string, chosen *capture.Selection, stop context.CancelCauseFunc) error {
	// Within the recorded second, the new signature would be the old one.
	if time.Now().Unix() == chosen.Latest {
		time.Sleep(time.Until(time.Unix(chosen.Latest+1, 0)))
	}
	err := engine.Stream(webhookID, sender.Backlog{Len: chosen.Len(), At: func(i int) *sender.Event {
		r, err := chosen.At(i)
		if err != nil {
			stop(err)
			return &sender.Event{}
		}
		return recordedEvent(r)
	}})
	if err != nil {
		return err
	}
	return engine.Drain(ctx)
}

func replayVerbatim(ctx context.Context, engine *sender.Engine, webhookID string, chosen *capture.Selection, extra record.Headers) error {
	for i := range chosen.Len() {
		r, err := chosen.At(i)
		if err != nil {
			return err
		}
		for _, h := range extra {
			r.Headers.Delete(h.Name)
		}
		p := sender.Probe{
			Name: "verbatim", Event: recordedEvent(r), Want: sender.Accepted, Counterfeit: true,
			Sequence: headerNumber(r, "X-KB-Sequence"), DeliveryID: headerNumber(r, "X-KB-Delivery"), Attempt: int(headerNumber(r, "X-KB-Attempt")),
			Tamper: func(req *sender.Request) { req.Headers = slices.Concat(r.Headers, extra) },
		}
		if stamp := headerNumber(r, signature.TimestampHeader); stamp > 0 && !capture.Fresh(stamp, time.Now()) {
			p.Want.Words += ", but its timestamp is " + capture.Age(stamp, time.Now()) + ", which a correct receiver refuses"
		}
		if _, err := engine.Probe(ctx, webhookID, p); err != nil {
			return err
		}
	}
	return nil
}

// recordedEvent keeps the id, type and sequence of a request's headers, and
// takes from its body those that they lack.
func recordedEvent(r *capture.Request) *sender.Event {
	e := &sender.Event{ID: r.EventID(), Type: r.Headers.Get("X-KB-Event"), Sequence: headerNumber(r, "X-KB-Sequence"), Raw: &r.Body}
	if e.ID == "" || e.Type == "" || e.Sequence == 0 {
		raw := fixtures.Raw([]byte(r.Body), "card.published")
		e.ID, e.Type, e.Sequence = cmp.Or(e.ID, raw.ID), cmp.Or(e.Type, raw.Type), cmp.Or(e.Sequence, raw.Sequence)
	}
	return e
}

// headerNumber returns zero for a header that is missing or not a number.
func headerNumber(r *capture.Request, name string) int64 {
	n, err := strconv.ParseInt(r.Headers.Get(name), 10, 64)
	if err != nil {
		return 0
	}
	return n
}
