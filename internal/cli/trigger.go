package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/api"
	"github.com/sursa-sim/sursa-sim/internal/text"
)

// listedEvents is how many events trigger names, short of --json.
const listedEvents = 20

type triggerFlags struct {
	remote remoteFlags
	storyFlags
	feedOnly, json, quiet bool
}

func (a *app) triggerCommand() *cobra.Command {
	var f triggerFlags
	cmd := &cobra.Command{
		Use:   "trigger EVENT...",
		Short: "Make events happen in a running serve",
		Long: `Puts events in the feed of a running "sursa-sim serve", which delivers them to every
webhook that subscribes to them. It returns once they are accepted, not delivered.

EVENT is one of the server's fixtures, a JSON file, or - for standard input. The
events of one command concern one card.`,
		Example: `  sursa-sim trigger card.published
  sursa-sim trigger card.published card.updated --count 100 --inject duplicate=0.2
  sursa-sim trigger card.archived --set object.id=c1
  sursa-sim trigger card.verified --feed-only`,
		ValidArgsFunction: completeEvents(new(string), cobra.ShellCompDirectiveDefault),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.trigger(cmd.Context(), &f, args) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.remote.add(cmd)
	f.add(cmd, api.MaxEvents)
	flags.BoolVar(&f.feedOnly, "feed-only", false, "deliver nothing, as if the deliveries had been missed")
	flags.BoolVar(&f.json, "json", false, "print the events, one JSON object a line")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print the summary alone")
	return cmd
}

func (a *app) trigger(ctx context.Context, f *triggerFlags, args []string) error {
	// Nothing is completed here, since the fixtures that count are the server's.
	quoted := func(name string) (json.RawMessage, error) { return json.RawMessage(fixtures.Quote(name)), nil }
	events, err := eventArguments(ctx, a, fixtures.Builtin(), args, quoted, fixtures.Split)
	if err != nil {
		return err
	}
	set, err := overridesObject(f.set)
	if err != nil {
		return err
	}
	var answer struct {
		Data       []json.RawMessage
		Deliveries int
	}
	order := map[string]any{"events": events, "count": f.count, "set": set, "inject": f.inject, "feed_only": f.feedOnly}
	if err := a.post(ctx, &f.remote, "/sim/events", order, &answer); err != nil {
		return err
	}
	out := bufio.NewWriter(a.stdout)
	if f.json {
		for _, event := range answer.Data {
			fmt.Fprintf(out, "%s\n", event)
		}
		return out.Flush()
	}
	for i := 0; i < min(len(answer.Data), listedEvents) && !f.quiet; i++ {
		var e struct {
			ID, Type string
			Object   struct{ ID string }
		}
		if err := json.Unmarshal(answer.Data[i], &e); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s  %s  %s\n", text.Safe(e.ID), text.Safe(e.Type), text.Safe(e.Object.ID))
	}
	outcome := text.Count(answer.Deliveries, "delivery", "deliveries") + " queued"
	switch {
	case f.feedOnly:
		outcome = "in the feed only"
	case answer.Deliveries == 0:
		outcome = "with no delivery: no enabled webhook is subscribed"
	}
	fmt.Fprintf(out, "%s accepted, %s.\n", text.Count(len(answer.Data), "event", "events"), outcome)
	return out.Flush()
}

// overridesObject returns the values of --set as a JSON object, in their order.
func overridesObject(values []string) (json.RawMessage, error) {
	overrides, err := parseOverrides(values)
	members := make([]string, len(overrides))
	for i, o := range overrides {
		if !json.Valid([]byte(o.JSON)) {
			return nil, fmt.Errorf("cannot set %s: %s is not JSON", text.Clip(o.Path, 80), text.Clip(o.JSON, 40))
		}
		members[i] = fixtures.Quote(o.Path) + ":" + o.JSON
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}"), err
}
