package cli

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/detect"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/tree"
)

// projectText returns the project file of an app. What is not certain is a
// commented line, under a comment that says what it would unlock.
func projectText(p detect.Project, to string) string {
	var b strings.Builder
	line := func(enabled bool, s string) {
		if !enabled {
			b.WriteString("# ")
		}
		b.WriteString(s + "\n")
	}
	single := func(about, key, value, example string) {
		b.WriteString("\n# " + about + "\n")
		line(value != "", key+": "+yamlText(cmp.Or(value, example)))
	}
	// Only a receiver that we start can be given workers and variables.
	starts := p.Exec != ""
	list := func(about, key string, entries detect.Entries, example string) {
		b.WriteString("\n# " + about + "\n")
		line(starts && len(entries.Certain()) > 0, key+":")
		if len(entries) == 0 {
			line(false, "  "+yamlEntry(key, example))
		}
		for _, entry := range entries {
			if entry.Doubt != "" {
				line(false, "  "+yamlEntry(key, entry.Value)+"  # "+text.Safe(entry.Doubt))
			} else {
				line(starts, "  "+yamlEntry(key, entry.Value))
			}
		}
	}
	b.WriteString("# The settings of sursa-sim. Keys are its long flags, and a flag wins over them.\n")
	single("Where the receiver takes Sursa's webhooks. With exec, it gets this port in $PORT.", "to", to, defaultTo)
	single("Starts the receiver. Unlocks crashes and deployments, and worker, env, dependency and outbound.", "exec", p.Exec, "npm start")
	if p.Wait != "" {
		line(true, "wait: "+p.Wait)
	}
	list("Its other processes, which are started, killed and ended with it.", "worker", p.Workers, "npm run worker")
	list("Variables for them, such as your code's names for $SURSA_WEBHOOK_SECRET, $SURSA_API_URL and $SURSA_API_KEY.",
		"env", p.Env, "KB_WEBHOOK_SECRET=$"+envSecret)
	list("Its databases and queues: the variable that holds each address, or NAME=URL for one that is unset.",
		"dependency", p.Dependencies, "DATABASE_URL")
	list("The services that get a stand-in, whose calls count as the work. Any other is called for real.",
		"outbound", p.Outbound, "SLACK_WEBHOOK_URL")
	offered := "npm run reconcile"
	if len(p.Reconcile) > 0 {
		offered = p.Reconcile[0].Value
	}
	single("Reads Sursa's event feed once. Unlocks the recovery of events that never arrived.", "reconcile", cmp.Or(p.Reconcile.Certain()...), offered)
	b.WriteString("\n# The types that it must handle, if they are not card.published alone.\n")
	line(false, "events: ["+cmp.Or(strings.Join(knownEvents(p.Events), ", "), "card.published, card.updated, card.archived")+"]")
	return b.String()
}

// knownEvents returns those of some names that are types of events, with the best control first.
func knownEvents(names []string) []string {
	catalog, err := fixtures.Load("")
	if err != nil {
		return nil
	}
	known := slices.DeleteFunc(catalog.Names(), func(name string) bool { return !slices.Contains(names, name) })
	if i := slices.Index(known, "card.published"); i > 0 {
		known[0], known[i] = known[i], known[0]
	}
	return known
}

// yamlEntry returns an item of a list, or for env an entry of a map.
func yamlEntry(key, value string) string {
	if name, rest, _ := strings.Cut(value, "="); key == "env" {
		return name + ": " + yamlText(rest)
	}
	return "- " + yamlText(value)
}

var printable = regexp.MustCompile(`^[ -~]+$`)

// yamlText leaves a command without quotation marks if it reads back the same.
func yamlText(s string) string {
	read, err := tree.Parse("key: " + s)
	if err == nil && printable.MatchString(s) && read.Get("key").Kind < tree.List && read.Get("key").Kind != tree.Null && read.Get("key").Text == s {
		return s
	}
	return strconv.Quote(s) // YAML has each of Go's escapes
}
