package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios/internal/tree"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
)

// Library is what the names of events in a scenario refer to.
type Library struct {
	// Catalog holds the fixtures; nil means the built-in ones.
	Catalog *fixtures.Catalog
	// Control names the fixture that "default" stands for, and that control
	// events are made from; empty means card.published.
	Control string
}

func (l Library) catalog() *fixtures.Catalog { return cmp.Or(l.Catalog, fixtures.Builtin()) }

func (l Library) control() (*fixtures.Template, error) {
	return l.catalog().Get(cmp.Or(l.Control, "card.published"))
}

// Parse reads and checks a scenario. An error starts with file:line.
func (l Library) Parse(file string, source []byte) (*Scenario, error) {
	p := &parser{Library: l, sc: &Scenario{File: file}, names: map[string]*step{}}
	root, err := tree.Parse(string(source))
	if err == nil {
		p.scenario(root)
		err = p.err
	}
	if located := new(tree.Error); errors.As(err, &located) {
		return nil, fmt.Errorf("%s:%d: %w", file, located.Line, err)
	}
	return p.sc, err
}

// parser turns nodes into a Scenario. It keeps the first fault and carries on
// with zero values, which spares every caller a check.
type parser struct {
	Library
	sc  *Scenario
	err error
	// key is the one whose value is being read, for errors.
	key string
	// names holds the steps that named their events with "as".
	names map[string]*step
	// made counts the events that the steps so far make, and bytes their padding.
	made, bytes int
	// latest is the last step that had events of its own.
	latest *step
}

func (p *parser) fail(n *tree.Node, format string, args ...any) {
	if p.err == nil {
		p.err = &tree.Error{Line: n.Line, Message: fmt.Sprintf(format, args...)}
	}
}

func (p *parser) check(n *tree.Node, err error) {
	if err != nil {
		p.fail(n, "%s", err)
	}
}

func (p *parser) wrong(n *tree.Node, want string) {
	p.fail(n, "%s takes %s, not %s", p.key, want, n.Describe())
}

// keys maps each key that a map may have to the function that reads its value.
type keys[T any] map[string]func(p *parser, into T, n *tree.Node)

// read reads the map n, which errors call what, and returns its keys by name.
func (k keys[T]) read(p *parser, what string, into T, n *tree.Node) map[string]*tree.Node {
	given := map[string]*tree.Node{}
	if n.Kind != tree.Map {
		p.fail(n, "%s is a map of keys and values, not %s", what, n.Describe())
	}
	for i, key := range n.Keys {
		name := strings.ToLower(key.Text)
		switch {
		case p.err != nil:
		case k[name] == nil:
			p.fail(key, "in %s: %s", what, text.Unknown("key", key.Text, slices.Sorted(maps.Keys(k))))
		case given[name] != nil:
			p.fail(key, "the key %q is given twice", name)
		default:
			given[name], p.key = key, name
			k[name](p, into, n.Items[i])
		}
	}
	return given
}

func (p *parser) text(n *tree.Node) string {
	if n.Kind == tree.Null || n.Kind >= tree.List {
		p.wrong(n, "text")
	}
	return strings.TrimSpace(n.Text)
}

// texts reads one text or a list of them.
func (p *parser) texts(n *tree.Node) []string {
	var all []string
	for _, item := range p.some(n) {
		all = append(all, p.text(item))
	}
	return all
}

// some returns the items of a list that is not empty, or else the node alone.
func (p *parser) some(n *tree.Node) []*tree.Node {
	if len(n.Each()) == 0 {
		p.fail(n, "%s is an empty list", p.key)
	}
	return n.Each()
}

func (p *parser) word(n *tree.Node, words ...string) string {
	word := strings.ToLower(p.text(n))
	if !slices.Contains(words, word) {
		p.check(n, text.Unknown(p.key, n.Text, words))
	}
	return word
}

func (p *parser) flag(n *tree.Node) bool {
	word := strings.ToLower(n.Text)
	if !slices.Contains([]string{"true", "false", "yes", "no"}, word) {
		p.wrong(n, "true or false")
	}
	return word == "true" || word == "yes"
}

// yes reads the value of an action that has no settings.
func (p *parser) yes(n *tree.Node) {
	if word := strings.ToLower(n.Text); word != "true" && word != "yes" {
		p.wrong(n, "true")
	}
}

func (p *parser) number(n *tree.Node, least, most int) int {
	number, err := strconv.Atoi(n.Text)
	if err != nil || number < least || number > most {
		p.wrong(n, fmt.Sprintf("a whole number from %d to %d", least, most))
		return least
	}
	return number
}

func (p *parser) duration(n *tree.Node) time.Duration { return p.durationIn(n, p.text(n)) }

func (p *parser) durationIn(n *tree.Node, s string) time.Duration {
	d, err := simtime.Parse(text.Clip(s, 60))
	p.check(n, err)
	return d
}

// name reads the name of an earlier event.
func (p *parser) name(n *tree.Node) string {
	name := p.text(n)
	if p.err == nil && p.names[name] == nil {
		p.fail(n, "%s; an earlier step gives one with \"as\"", text.Unknown("name", name, slices.Sorted(maps.Keys(p.names))))
	}
	return name
}
