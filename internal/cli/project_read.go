package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/tree"
)

const maxProjectFile = 1 << 20

// setting is one key of the project file, with its values as they would be typed.
type setting struct {
	key    key
	line   int
	values []string
}

// readProject returns the settings of a project file. One that depends on a
// variable comes last, since another may name the file of variables.
func readProject(path string, keys []key) ([]setting, error) {
	source, err := text.ReadFile(path, maxProjectFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the project file: %w", err)
	}
	root, err := tree.Parse(string(source))
	if fault := new(tree.Error); errors.As(err, &fault) {
		return nil, fmt.Errorf("%s:%d: %w", path, fault.Line, err)
	}
	switch {
	case err != nil:
		return nil, err
	case root.Kind != tree.Map && root.Kind != tree.Null:
		return nil, fmt.Errorf(`%s:%d: write a key and its value on each line, such as "exec: npm start"`, path, root.Line)
	case root.Get("steps") != nil:
		return nil, fmt.Errorf(`%s has "steps", so it is a scenario and no project file: give it another name, and run it with "sursa-sim run"`, path)
	}
	var first, last []setting
	var problems []error
	seen := map[string]bool{}
	for i, name := range root.Keys {
		s, err := readSetting(name, root.Items[i], keys)
		switch {
		case err != nil:
			problems = append(problems, fmt.Errorf("%s:%d: %w", path, name.Line, err))
		case seen[s.key.name]:
			problems = append(problems, fmt.Errorf("%s:%d: the key %q is given twice", path, name.Line, s.key.name))
		case s.key.variable == "":
			first = append(first, s)
		default:
			last = append(last, s)
		}
		seen[s.key.name] = true
	}
	const mostProblems = 10
	return append(first, last...), errors.Join(problems[:min(len(problems), mostProblems)]...)
}

var signingSecret = regexp.MustCompile(`whsec_[\w+/-]{8}`)

func readSetting(name, value *tree.Node, keys []key) (setting, error) {
	at := slices.IndexFunc(keys, func(k key) bool { return strings.EqualFold(k.name, name.Text) })
	if at < 0 {
		return setting{}, unknownKey(name.Text, keys)
	}
	k := keys[at]
	if k.isCredential() {
		instead := "give --" + k.name
		if k.variable != "" {
			instead = "set " + k.variable + " in the environment or in .env"
		}
		return setting{}, fmt.Errorf("%s: this file is shared, so it holds no secret or key: %s", k.name, instead)
	}
	values, err := k.read(value)
	if err != nil {
		return setting{}, fmt.Errorf("%s: %w", k.name, err)
	}
	if slices.ContainsFunc(values, signingSecret.MatchString) {
		return setting{}, fmt.Errorf("%s: this file is shared, so it holds no secret: write $%s, and set that in the environment or in .env", k.name, envSecret)
	}
	return setting{k, name.Line, values}, nil
}

func unknownKey(name string, keys []key) error {
	var names []string
	for _, k := range keys {
		names = append(names, k.name)
	}
	if text.Nearest(name, names) == "" {
		return fmt.Errorf("unknown key %q: the keys are the long flags, which `sursa-sim check --help` lists", text.Clip(name, 80))
	}
	return text.Unknown("key", name, names)
}

// read returns a key's values. No error quotes one, as it may be a password.
func (k key) read(n *tree.Node) ([]string, error) {
	if n.Kind == tree.List && !k.isList {
		return nil, errors.New("write one value, not a list")
	}
	var values []string
	for _, item := range n.Each() {
		more, err := k.readItem(item)
		if err != nil {
			return nil, err
		}
		values = append(values, more...)
	}
	return values, nil
}

func (k key) readItem(n *tree.Node) ([]string, error) {
	switch {
	case n.Kind == tree.Null:
		return nil, nil
	case n.Kind == tree.Map && k.separator != "":
		return k.readEntries(n)
	case n.Kind >= tree.List:
		return nil, fmt.Errorf(`write text here, not %s; text with ": " in it needs quotation marks`, n.Describe())
	case k.isSwitch:
		isTrue, ok := n.Truth()
		if !ok {
			return nil, errors.New("write true or false")
		}
		return []string{strconv.FormatBool(isTrue)}, nil
	case k.commas:
		var items []string
		for item := range strings.SplitSeq(n.Text, ",") {
			items = append(items, strings.TrimSpace(item))
		}
		return slices.DeleteFunc(items, func(item string) bool { return item == "" }), nil
	}
	return []string{strings.TrimSpace(n.Text)}, nil
}

func (k key) readEntries(n *tree.Node) ([]string, error) {
	var entries []string
	for i, name := range n.Keys {
		if n.Items[i].Kind >= tree.List {
			return nil, fmt.Errorf("%.80s takes text, not %s", name.Text, n.Items[i].Describe())
		}
		entries = append(entries, name.Text+k.separator+n.Items[i].Text)
	}
	return entries, nil
}
