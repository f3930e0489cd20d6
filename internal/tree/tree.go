// Package tree reads YAML into plain nodes that know their lines, within limits
// that keep a hostile file from costing more than a moment.
package tree

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Kind is the type of a Node.
type Kind int

// The kinds of node.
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

// Parse reads one YAML document. An empty one is a Null.
func Parse(source string) (root *Node, err error) {
	defer func() {
		// The library panics on some malformed input, which is the file's fault.
		if recover() != nil {
			root, err = nil, errorAt(1, "not valid YAML")
		}
	}()
	tokens, err := scan(strings.ReplaceAll(source, "\r\n", "\n"))
	if err != nil {
		return nil, err
	}
	file, err := parser.Parse(repair(tokens), 0)
	if err != nil {
		return nil, nameUnseen(syntaxError(err), source)
	}
	b := builder{anchors: map[string]*Node{}}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); doc.Body == nil || directive {
			continue
		}
		if root != nil {
			return nil, errorAt(doc.Body.GetToken().Position.Line, "a second YAML document starts here, and a file may hold only one")
		}
		if root, err = b.build(doc.Body); err != nil {
			return nil, err
		}
	}
	if root == nil {
		root = &Node{Line: 1}
	}
	return root, nil
}

func syntaxError(err error) error {
	var located yaml.Error
	if errors.As(err, &located) && located.GetToken() != nil {
		return errorAt(located.GetToken().Position.Line, "not valid YAML: %.200s", located.GetMessage())
	}
	return errorAt(1, "not valid YAML: %.200s", err.Error())
}

// nameUnseen adds to an error the cause that an editor does not show, if there is one.
func nameUnseen(err error, source string) error {
	var located *Error
	lines := strings.Split(source, "\n")
	if !errors.As(err, &located) || located.Line < 1 || located.Line > len(lines) {
		return err
	}
	switch line := lines[located.Line-1]; {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return errorAt(located.Line, "not valid YAML: indent with spaces, not with a tab")
	case strings.Contains(line, "\u00a0"):
		located.Message += "; the line has a no-break space, as text from a web page may"
	}
	return err
}

type builder struct{ anchors map[string]*Node }

func (b *builder) build(from ast.Node) (*Node, error) {
	n := &Node{Line: from.GetToken().Position.Line, Text: from.GetToken().Value}
	var err error
	switch from := from.(type) {
	case *ast.NullNode:
		n.Text = ""
	case *ast.BoolNode:
		n.Kind = Bool
	case *ast.IntegerNode, *ast.FloatNode:
		n.Kind = Number
	case *ast.StringNode, *ast.InfinityNode, *ast.NanNode, *ast.MergeKeyNode:
		// The library takes a number that is too large for it for a word.
		if n.Kind = String; from.GetToken().Type == token.StringType && isNumber(n.Text) {
			n.Kind = Number
		}
	case *ast.LiteralNode:
		n.Kind, n.Text = String, from.Value.Value
	case *ast.AnchorNode:
		n, err = b.build(from.Value)
		b.anchors[from.Name.GetToken().Value] = n
		return n, err
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if b.anchors[name] == nil {
			return nil, errorAt(n.Line, "the alias *%.80s has no anchor before it", name)
		}
		return b.anchors[name], nil
	case *ast.SequenceNode:
		n.Kind, n.Text = List, ""
		for _, value := range from.Values {
			item, err := b.build(value)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, item)
		}
	case *ast.MappingNode:
		err = b.fill(n, from.Values...)
	case *ast.MappingValueNode:
		err = b.fill(n, from)
	default:
		return nil, errorAt(n.Line, "YAML tags and complex keys are not supported")
	}
	if err != nil {
		return nil, err
	}
	return n, n.measure()
}

// fill makes n the map of pairs. Keys merged in with << yield to its own.
func (b *builder) fill(n *Node, pairs ...*ast.MappingValueNode) error {
	n.Kind, n.Text = Map, ""
	var merged []*Node
	taken := map[string]bool{}
	put := func(key, value *Node) {
		if !taken[key.Text] {
			taken[key.Text], n.Keys, n.Items = true, append(n.Keys, key), append(n.Items, value)
		}
	}
	for _, pair := range pairs {
		key, err := b.build(pair.Key)
		if err != nil {
			return err
		}
		value, err := b.build(pair.Value)
		switch {
		case err != nil:
			return err
		case pair.Key.IsMergeKey():
			merged = append(merged, value.Each()...)
		case key.Kind >= List:
			return errorAt(key.Line, "a key must be a word, not %s", key.Describe())
		case taken[key.Text]:
			return errorAt(key.Line, "the key %.80q is given twice", key.Text)
		default:
			put(key, value)
		}
	}
	size := 0
	for _, other := range merged {
		if size += other.size; other.Kind != Map || size > maxExpanded {
			return errorAt(n.Line, "<< takes maps, of at most %d MiB in all", maxExpanded>>20)
		}
		for i, key := range other.Keys {
			put(key, other.Items[i])
		}
	}
	return nil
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
// digits as written. A number that JSON cannot spell, such as 007, stays text.
func (n *Node) AppendJSON(b []byte) []byte {
	switch {
	case n.Kind == Null:
		return append(b, "null"...)
	case n.Kind == Bool:
		return append(b, strings.ToLower(n.Text)...)
	case n.Kind == Number && json.Valid([]byte(n.Text)):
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
