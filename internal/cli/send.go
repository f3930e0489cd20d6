package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	maxCount    = 100_000_000
	maxWebhooks = 10_000
	maxSequence = 1 << 52
)

type sendFlags struct {
	receiver receiverFlags
	sender   senderFlags
	output   outputFlags
	storyFlags
	raw, payload, print string
	previous            string
	webhooks            int
	sequence            int64
	outage              time.Duration
}

func (a *app) sendCommand() *cobra.Command {
	var f sendFlags
	cmd := &cobra.Command{
		Use:   "send EVENT...",
		Short: "Deliver events on Sursa's schedule, with the waiting skipped",
		Long: `Delivers events, and retries them as Sursa does, until nothing more is due.

EVENT is a fixture (see "sursa-sim events"), a JSON file, or - for standard input.
The events of one command concern one card. The exit code is 0 only if every
delivery succeeded and every injected request got its right answer.`,
		Example: `  sursa-sim send card.verified --to localhost:3000/sursa
  sursa-sim send card.published card.updated card.archived --inject duplicate,reorder,stale
  sursa-sim send card.updated --set data.card.title=Возврат --set org_id:=7
  sursa-sim send card.published --count 10000 --webhooks 4 --keep-alive
  sursa-sim send card.verified --print curl`,
		ValidArgsFunction: completeEvents(&f.sender.fixtures, cobra.ShellCompDirectiveDefault),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.send(cmd.Context(), &f, args) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.receiver.add(cmd)
	f.add(cmd, maxCount)
	payloadFlag(cmd, &f.payload)
	flags.StringVar(&f.raw, "raw", "", "sign and send the exact bytes of `FILE`")
	f.sender.addAttempts(cmd)
	valueFlag(cmd, &f.outage, "outage", "", simtime.Parse, "make the receiver unreachable for a simulated `DURATION`")
	flags.StringVar(&f.previous, "previous-secret", "", "also sign with this `SECRET`, as during a rotation")
	setKind(flags, credentialKind, "previous-secret")
	setKind(flags, pathKind, "raw")
	valueFlag(cmd, &f.sequence, "sequence", "", between[int64](1, maxSequence), "start the sequence at `N`")
	valueFlag(cmd, &f.webhooks, "webhooks", "1", between(1, maxWebhooks), "deliver every event to `N` independent webhooks at the URL")
	f.sender.addKeepAlive(cmd)
	choiceFlag(cmd, &f.print, "print", "", "print the signed requests as `FORMAT` (http, curl or json) and send nothing", "http", "curl", "json")
	f.output.addWithUI(cmd)
	f.sender.add(cmd, "instant")
	return cmd
}

func (a *app) send(ctx context.Context, f *sendFlags, args []string) error {
	catalog, err := fixtures.Load(f.sender.fixtures)
	if err != nil {
		return err
	}
	backlog, err := a.backlog(ctx, catalog, f, args)
	if err != nil {
		return err
	}
	if backlog.Inject, err = f.injections(backlog.Len); err != nil {
		return fmt.Errorf("--inject: %w", err)
	}
	config, err := f.sender.config()
	if err != nil {
		return err
	}
	webhook, err := a.sendWebhook(f)
	if err != nil {
		return err
	}
	if f.print != "" && f.print != "json" && f.output.json {
		return errors.New("--print " + f.print + " is not JSON: use --print json, or leave out --json")
	}
	if f.print != "" {
		return a.printRequests(ctx, f.print, webhook, backlog, config.Headers)
	}
	config.UnsentBytes = f.output.unsentBytes()
	summary, err := a.play(ctx, session{
		run:    record.Run{Command: "send", URL: webhook.Target.URL, Deliveries: backlog.Len * f.webhooks},
		config: config, output: f.output, printer: report.Timeline, catalog: catalog,
		job: func(ctx context.Context, engine *sender.Engine) error {
			for range f.webhooks {
				w, err := engine.AddWebhook(webhook)
				if err == nil && f.outage > 0 {
					err = engine.Outage(w.ID, f.outage)
				}
				if err != nil {
					return err
				}
			}
			// All are registered first, so that a viewer knows that there are several.
			for _, w := range engine.Webhooks() {
				if err := engine.Stream(w.ID, backlog); err != nil {
					return err
				}
			}
			return engine.Drain(ctx)
		},
	})
	return cmp.Or(err, deliveryFault(summary))
}

// unsentBytes is how much a journal keeps of the events behind a pause, for replay.
// Without a limit, --count could fill the disk in a run that sent next to nothing.
func (f *outputFlags) unsentBytes() int {
	if f.journal == "" && !f.json {
		return 0
	}
	return 32 << 20
}

// deliveryFault returns errFault unless every delivery succeeded and every
// injected request got its right answer.
func deliveryFault(s *record.Summary) error {
	if s != nil && s.Exhausted+s.Pending+s.Cancelled+s.Injected.Wrong+s.Injected.Unverified > 0 {
		return errFault
	}
	return nil
}

func (f *sendFlags) injections(events int) (sender.Injections, error) {
	inject, err := scenarios.ParseInjections(f.inject)
	switch {
	case err != nil:
		return nil, err
	case len(inject) > 0 && f.print != "":
		return nil, errors.New("--print sends nothing, so there is nothing to inject into")
	case inject[sender.Reorder] > 0 && events < 2:
		return nil, errors.New("reorder needs two events or more, such as `send card.published card.updated`")
	case inject[sender.LostAnswer] > 0 && f.sender.attempts < 2:
		return nil, errors.New("lost-answer needs a second attempt, which --attempts 1 rules out")
	}
	return inject, nil
}

func (a *app) sendWebhook(f *sendFlags) (sender.Webhook, error) {
	w := sender.Webhook{Thin: f.payload == "thin", NextSequence: cmp.Or(f.sequence, sender.FirstSequence(time.Now()))}
	var err error
	if w.Target, err = a.target(f.receiver.to); errors.Is(err, errNoTarget) && f.print != "" {
		w.Target, err = a.target(defaultTo)
	}
	if err != nil {
		return w, err
	}
	if w.Secret, err = a.secret(f.receiver.secret); err != nil {
		return w, err
	}
	if w.Previous, err = optionalSecret("--previous-secret", f.previous); w.Previous != nil {
		w.OverlapUntil = simtime.Time(sender.MaxOverlap)
	}
	return w, cmp.Or(err, f.sender.checkTarget(w.Target))
}
