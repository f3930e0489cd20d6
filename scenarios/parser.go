package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/tree"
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

// ControlTemplate returns the fixture that "default" stands for.
func (l Library) ControlTemplate() (*fixtures.Template, error) {
	return l.catalog().Get(cmp.Or(l.Control, "card.published"))
}

// Parse reads and checks a scenario. An error starts with file:line.
func (l Library) Parse(file string, source []byte) (*Scenario, error) {
	p := &parser{Library: l, sc: &Scenario{File: file, Source: string(source)}, names: map[string]int{}, latest: -1}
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
	// names holds the index of each step that named its events with "as".
	names map[string]int
	// made counts the events that the steps so far make, and bytes their padding.
	made, bytes int
	// latest is the index of the last step that had events of its own, or -1.
	latest int
	// Steps depend on the rest of the file, and events on the rest of their step,
	// so these are kept and read last. changeNodes has the path of each change.
	stepsNode, eventsNode, afterNode *tree.Node
	changeNodes                      []*tree.Node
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

func (p *parser) text(n *tree.Node) string {
	if n.Kind == tree.Null || n.Kind >= tree.List {
		p.wrong(n, "text")
	}
	return strings.TrimSpace(n.Text)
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
	isTrue, ok := n.Truth()
	if !ok {
		p.wrong(n, "true or false")
	}
	return isTrue
}

// yes reads a value that can only be true.
func (p *parser) yes(n *tree.Node) bool {
	if isTrue, _ := n.Truth(); !isTrue {
		p.wrong(n, "true")
	}
	return true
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
	if p.err == nil && !p.isName(name) {
		p.fail(n, "%s; an earlier step gives one with \"as\"", text.Unknown("name", name, sortedKeys(p.names)))
	}
	return name
}

func (p *parser) isName(name string) bool {
	_, ok := p.names[name]
	return ok
}

// current returns the index of the step that is being read.
func (p *parser) current() int { return len(p.sc.Steps) - 1 }
