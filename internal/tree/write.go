package tree

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Text returns a node that is read back as text, whatever s looks like.
func Text(s string) *Node { return &Node{Kind: String, Text: s} }

// Word is like Text, but leaves a number, or null, without quotes.
func Word(s string) *Node {
	if s == "null" {
		return &Node{Kind: Null}
	}
	if isNumber(s) {
		return &Node{Kind: Number, Text: s}
	}
	return Text(s)
}

// Flag returns true or false.
func Flag(b bool) *Node { return &Node{Kind: Bool, Text: strconv.FormatBool(b)} }

func isNumber(s string) bool {
	return !strings.HasPrefix(s, `"`) && s != "null" && json.Unmarshal([]byte(s), new(json.Number)) == nil
}

func (n *Node) index(key string) int {
	return slices.IndexFunc(n.Keys, func(k *Node) bool { return k.Text == key })
}

// Get returns the value of a map's key, or nil.
func (n *Node) Get(key string) *Node {
	if i := n.index(key); i >= 0 {
		return n.Items[i]
	}
	return nil
}

// Put sets the value of a map's key. A new key goes last.
func (n *Node) Put(key string, value *Node) {
	if i := n.index(key); i >= 0 {
		n.Items[i] = value
		return
	}
	n.Keys = append(n.Keys, Text(key))
	n.Items = append(n.Items, value)
}

// flowWidth is the longest that a list or a map may be on one line.
const flowWidth = 90

// AppendYAML appends the map n as a document. Its lists of maps get a line for
// each key, as people write them. Other values stay on one line where they fit.
func (n *Node) AppendYAML(b []byte) []byte {
	for _, line := range n.block(0) {
		b = append(b, line+"\n"...)
	}
	return b
}

// block returns the lines of a list or a map that lies depth levels below the top.
func (n *Node) block(depth int) []string {
	var lines []string
	for i, item := range n.Items {
		lead := "-"
		if n.Kind == Map {
			lead = keyText(n.Keys[i].Text) + ":"
		}
		flow := item.flow()
		isTopList := depth == 0 && slices.ContainsFunc(item.Items, func(inner *Node) bool { return inner.Kind == Map })
		isTopItem := depth == 1 && item.Kind == Map
		if len(item.Items) == 0 || len(flow) <= flowWidth && !isTopList && !isTopItem {
			lines = append(lines, lead+" "+flow)
			continue
		}
		inner := item.block(depth + 1)
		if n.Kind == List {
			lead += " " + inner[0]
			inner = inner[1:]
		}
		lines = append(lines, lead)
		for _, line := range inner {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

// flow returns the value on one line.
func (n *Node) flow() string {
	items := make([]string, len(n.Items))
	for i, item := range n.Items {
		items[i] = item.flow()
		if n.Kind == Map {
			items[i] = keyText(n.Keys[i].Text) + ": " + items[i]
		}
	}
	switch {
	case n.Kind == Null:
		return "null"
	case n.Kind == List:
		return "[" + strings.Join(items, ", ") + "]"
	case n.Kind == Map && len(items) == 0:
		return "{}"
	case n.Kind == Map:
		return "{ " + strings.Join(items, ", ") + " }"
	case n.Kind == String && needsQuotes(n.Text):
		return strconv.Quote(n.Text) // YAML has each of Go's escapes
	}
	return n.Text
}

// plainText is what means nothing to YAML, in a block or inside brackets.
var plainText = regexp.MustCompile(`^[+-]?[\pL\pN_/]([\pL\pN_/.*=()+-]| [\pL\pN_/(])*$|^\d+:\w+$`)

// keyText quotes a key with a colon too, since Parse would split it there if its value were empty.
func keyText(key string) string {
	if needsQuotes(key) || strings.Contains(key, ":") {
		return strconv.Quote(key)
	}
	return key
}

func needsQuotes(s string) bool {
	// Editors that follow YAML 1.1 take these for true and false.
	oldBool := slices.Contains([]string{"yes", "no", "on", "off"}, strings.ToLower(s))
	if oldBool || !plainText.MatchString(s) || isNumber(s) {
		return true
	}
	var read yaml.Node
	return yaml.Load([]byte(s), &read) != nil || read.Content[0].Tag != "!!str"
}
