// Package tree reads YAML into plain nodes that know their lines, within limits
// that keep a hostile file from costing more than a moment.
package tree

import (
	"fmt"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Kind is the type of a Node.
type Kind int

// The kinds of node. A number that JSON cannot spell, such as 007, is a String.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

// Node is a YAML value. Aliases share their anchor's node.
type Node struct {
	Kind Kind
	Line int
	// Text is a scalar as it was written, without quotes.
	Text string
	// Items are a list's items or a map's values, and Keys a map's keys.
	Items, Keys []*Node
	// size and depth are those of the value with its aliases written out.
	size, depth int
}

// Error is a fault at a line.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return e.Message }

func errorAt(line int, format string, args ...any) error {
	return &Error{line, fmt.Sprintf(format, args...)}
}

// Each returns the items of a list, or else the node alone.
func (n *Node) Each() []*Node {
	if n.Kind == List {
		return n.Items
	}
	return []*Node{n}
}

// Truths returns the ways to write true and false, in any letter case.
func Truths() map[string]bool {
	return map[string]bool{"true": true, "yes": true, "false": false, "no": false}
}

// Truth returns what n says, and whether it says true or false at all.
func (n *Node) Truth() (isTrue, ok bool) {
	isTrue, ok = Truths()[strings.ToLower(n.Text)]
	return isTrue, ok
}

// Describe names the node's value for an error.
func (n *Node) Describe() string {
	switch n.Kind {
	case Null:
		return "nothing"
	case List:
		return "a list"
	case Map:
		return "a map"
	}
	return fmt.Sprintf("%.60q", n.Text)
}

// AppendJSON appends the value as compact JSON, with its keys in order and its
// digits as written.
func (n *Node) AppendJSON(b []byte) []byte {
	switch {
	case n.Kind == Null:
		return append(b, "null"...)
	case n.Kind == Bool:
		return append(b, strings.ToLower(n.Text)...)
	case n.Kind == Number:
		return append(b, n.Text...)
	case n.Kind < List:
		return record.AppendString(b, n.Text)
	}
	brackets := map[Kind]string{List: "[]", Map: "{}"}[n.Kind]
	b = append(b, brackets[0])
	for i, item := range n.Items {
		if i > 0 {
			b = append(b, ',')
		}
		if n.Kind == Map {
			b = append(record.AppendString(b, n.Keys[i].Text), ':')
		}
		b = item.AppendJSON(b)
	}
	return append(b, brackets[1])
}
