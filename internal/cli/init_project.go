package cli

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/tree"
)

// projectText returns a project file for the guess. What is not known is a
// commented line, under a comment that says what it would unlock.
func (g guess) projectText(to string) string {
	var b strings.Builder
	b.WriteString("# The settings of sursa-sim. Keys are its long flags, and a flag wins over them.\n")
	section := func(about string, known bool, lines ...string) {
		b.WriteString("\n# " + about + "\n")
		for _, line := range lines {
			if !known {
				b.WriteString("# ")
			}
			b.WriteString(line + "\n")
		}
	}
	// Only a receiver that we start can be given workers and variables.
	starts := g.exec != ""
	runner := "npm run "
	if g.from == "manage.py" {
		runner = "python3 manage.py "
	}
	section("Where the receiver takes Sursa's webhooks. With exec, it gets this port in $PORT.",
		to != "", "to: "+yamlText(cmp.Or(to, defaultTo)))
	section("Starts the receiver. Unlocks crashes and deployments, and worker, env, dependency and outbound.",
		starts, "exec: "+yamlText(cmp.Or(g.exec, "npm start")))
	section("Its other processes, which are started, killed and ended with it.",
		starts && len(g.workers) > 0, yamlBlock("worker", yamlItems(g.workers), "- "+runner+"worker")...)
	section("Your code's names for $SURSA_WEBHOOK_SECRET, $SURSA_API_URL, $SURSA_API_KEY and $PORT.",
		starts && len(g.aliases) > 0, yamlBlock("env", g.aliases, "KB_WEBHOOK_SECRET: $"+envSecret)...)
	section("The variables that hold the addresses of its databases and queues. Unlocks their failures.",
		starts && len(g.dependencies) > 0, "dependency: "+yamlNames(g.dependencies, "DATABASE_URL"))
	section("Those of the HTTP services that it calls for each event. Unlocks lost and repeated work.",
		starts && len(g.outbound) > 0, "outbound: "+yamlNames(g.outbound, strings.Join(g.services, ", "), "SLACK_WEBHOOK_URL"))
	if len(g.outbound) > 0 && len(g.services) > 0 {
		b.WriteString("# These are called for real, unless you add them: " + strings.Join(g.services, ", ") + "\n")
	}
	section("Without outbound: a file, URL or command that shows an event's id or title each time it is handled.",
		false, "handled: handled.log")
	section("Shows each card's current title. Unlocks order: does a card end in its newest state?",
		false, `state: cmd:psql "$DATABASE_URL" -Atc "select id, title from cards"`)
	section("Reads Sursa's event feed once. Unlocks the recovery of events that never arrived.",
		g.reconcile != "", "reconcile: "+yamlText(cmp.Or(g.reconcile, runner+"reconcile")))
	section("The types that it must handle, if they are not card.published alone.",
		false, "events: [card.published, card.updated, card.archived]")
	return b.String()
}

// nextSteps says what the user must do before a first check.
func (g guess) nextSteps(isSet func(variable string) bool) []string {
	steps := []string{"Read " + projectName + `: "to" must have your receiver's path, and each commented line unlocks more.`}
	if g.exec == "" {
		return append(steps, `Give it "exec", or start the receiver yourself with this `+envSecret+".")
	}
	if unset := slices.DeleteFunc(slices.Clone(g.dependencies), isSet); len(unset) > 0 {
		steps = append(steps, "Give a value to "+strings.Join(unset, " and ")+", in .env or the environment.")
	}
	if len(g.dependencies) > 0 {
		steps = append(steps, "Start what is behind "+strings.Join(g.dependencies, " and ")+". A check sends hundreds of events, so never use production.")
	}
	return append(steps, "Stop the receiver if it runs, since sursa-sim starts it.")
}

// yamlBlock returns a key with its lines, or with an example if it has none.
func yamlBlock(key string, lines []string, example string) []string {
	if len(lines) == 0 {
		lines = []string{example}
	}
	block := []string{key + ":"}
	for _, line := range lines {
		block = append(block, "  "+line)
	}
	return block
}

func yamlItems(values []string) []string {
	var items []string
	for _, value := range values {
		items = append(items, "- "+yamlText(value))
	}
	return slices.Compact(items)
}

// yamlNames returns a list of names, or else of the first example that is not empty.
func yamlNames(names []string, examples ...string) string {
	return "[" + cmp.Or(strings.Join(names, ", "), cmp.Or(examples...)) + "]"
}

var printable = regexp.MustCompile(`^[ -~]+$`)

// yamlText leaves a command without quotation marks if it reads back the same.
func yamlText(s string) string {
	read, err := tree.Parse("key: " + s)
	if err == nil && printable.MatchString(s) && read.Get("key").Kind == tree.String && read.Get("key").Text == s {
		return s
	}
	return strconv.Quote(s) // YAML has each of Go's escapes
}
