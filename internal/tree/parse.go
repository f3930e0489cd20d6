package tree

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Parse reads one YAML document. An empty one is a Null.
func Parse(source string) (*Node, error) {
	if strings.Count(source, "\n")+strings.Count(source, ",") > maxItems {
		return nil, errorAt(1, "the file is over the limit of %d lines and commas", maxItems)
	}
	loader, err := yaml.NewLoader(strings.NewReader(mask(source)))
	if err != nil {
		return nil, err
	}
	var root *Node
	for {
		var document yaml.Node
		switch err := loader.Load(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return &Node{Line: 1}, nil
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err, source)
		}
		body := document.Content[0]
		if isEmpty(body) {
			continue
		}
		if root != nil {
			return nil, errorAt(body.Line, "a second YAML document starts here, and a file may hold only one")
		}
		if root, err = (anchors{}).build(body); err != nil {
			return nil, err
		}
	}
}

func isEmpty(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 && n.Value == "" }

var tightBracket = regexp.MustCompile(`\w:[[{]`)

// syntaxError gives the library's error its line, and names a cause that an
// editor does not show.
func syntaxError(err error, source string) error {
	var fault *yaml.LoadError
	if !errors.As(err, &fault) {
		return errorAt(1, "not valid YAML: %.200s", err)
	}
	lines := strings.Split(strings.TrimRight(source, "\r\n"), "\n")
	at := fault.Mark.Line
	if at > len(lines) || strings.Contains(fault.ContextMsg, "simple key") || strings.Contains(fault.Message, "end of stream") {
		at = fault.ContextMark.Line // where the thing that was left unfinished starts
	}
	at = min(max(at, 1), len(lines))
	switch line := lines[at-1]; {
	case strings.Contains(fault.Message, "max depth"):
		return tooDeep(at)
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return errorAt(at, "not valid YAML: indent with spaces, not with a tab")
	case strings.Contains(fault.ContextMsg, "flow") && tightBracket.MatchString(line):
		return errorAt(at, "not valid YAML: put a space between a colon and a bracket")
	}
	// A key with a no-break space after it is noticed only at the next key.
	for _, near := range []int{at, max(at-1, 1)} {
		if strings.Contains(lines[near-1], "\u00a0") {
			return errorAt(near, "not valid YAML: %.200s; the line has a no-break space, as text from a web page may", fault.Message)
		}
	}
	return errorAt(at, "not valid YAML: %.200s", fault.Message)
}

// anchors holds the nodes that aliases can refer to, so that each is built once.
type anchors map[*yaml.Node]*Node

func (a anchors) build(from *yaml.Node) (*Node, error) {
	n := &Node{Line: from.Line}
	var err error
	switch {
	case from.Style&yaml.TaggedStyle != 0:
		return nil, errorAt(n.Line, "YAML tags are not supported")
	case from.Kind == yaml.AliasNode && a[from.Alias] == nil:
		return nil, errorAt(n.Line, "the alias *%.80s has no anchor before it", from.Value)
	case from.Kind == yaml.AliasNode:
		return a[from.Alias], nil
	case from.Kind == yaml.ScalarNode:
		n.Kind, n.Text = scalar(from)
	case from.Kind == yaml.MappingNode:
		err = a.fillMap(n, from)
	default:
		err = a.fillList(n, from)
	}
	if err != nil {
		return nil, err
	}
	if from.Anchor != "" {
		a[from] = n
	}
	return n, n.measure()
}

func scalar(from *yaml.Node) (Kind, string) {
	switch {
	case from.ShortTag() == "!!null":
		return Null, ""
	case from.ShortTag() == "!!bool":
		return Bool, from.Value
	case from.Style == 0 && isNumber(from.Value):
		return Number, from.Value
	}
	return String, unmask(from.Value, from.Style == yaml.DoubleQuotedStyle)
}

func (a anchors) fillList(n *Node, from *yaml.Node) error {
	n.Kind = List
	for _, value := range from.Content {
		item, err := a.build(value)
		if err != nil {
			return err
		}
		n.Items = append(n.Items, item)
	}
	return nil
}

// fillMap lets the map's own keys win over those that are merged in with <<.
func (a anchors) fillMap(n *Node, from *yaml.Node) error {
	n.Kind = Map
	var merged []*Node
	taken := map[string]bool{}
	put := func(key, value *Node) {
		if !taken[key.Text] {
			taken[key.Text] = true
			n.Keys = append(n.Keys, key)
			n.Items = append(n.Items, value)
		}
	}
	for i := 0; i < len(from.Content); i += 2 {
		if from.Style == yaml.FlowStyle {
			if err := splitAtColon(from.Content[i], from.Content[i+1]); err != nil {
				return err
			}
		}
		key, err := a.build(from.Content[i])
		if err != nil {
			return err
		}
		value, err := a.build(from.Content[i+1])
		switch {
		case err != nil:
			return err
		case from.Content[i].ShortTag() == "!!merge":
			merged = append(merged, value.Each()...)
		case key.Kind >= List:
			return errorAt(key.Line, "a key must be a word, not %s", key.Describe())
		case taken[key.Text]:
			return errorAt(key.Line, "the key %.80q is given twice", key.Text)
		case len(n.Keys) == maxKeys:
			return errorAt(key.Line, "a map is over the limit of %d keys", maxKeys)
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

// splitAtColon reads {attempts:1} as people mean it. To YAML that is the one key
// "attempts:1" without a value.
func splitAtColon(key, value *yaml.Node) error {
	name, rest, hasColon := strings.Cut(key.Value, ":")
	if !hasColon || key.Style != 0 || !isEmpty(value) {
		return nil
	}
	key.Value = name
	if rest == "" {
		return nil
	}
	var document yaml.Node
	if yaml.Load([]byte(rest), &document) != nil {
		return errorAt(key.Line, "not valid YAML: put a space after the colon of %.80q", name)
	}
	*value = *document.Content[0]
	value.Line = key.Line
	return nil
}
