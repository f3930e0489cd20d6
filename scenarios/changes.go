package scenarios

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/tree"
)

// The keys that hold a step's changes.
const (
	keySet     = "set"
	keySetJSON = "set_json"
	keyAdd     = "add"
)

// changes reads set, set_json or add.
func (p *parser) changes(s *Step, n *tree.Node) {
	if n.Kind != tree.Map {
		p.wrong(n, "a map of paths and values")
	}
	for i, path := range n.Keys {
		c := Change{Path: path.Text, Add: p.key == keyAdd}
		if p.key == keySetJSON {
			c.JSON = p.text(n.Items[i])
		} else {
			c.JSON = string(n.Items[i].AppendJSON(nil))
		}
		s.Changes = append(s.Changes, c)
		p.changeNodes = append(p.changeNodes, path)
	}
}

// writeChanges writes set, set_json and add. A later change may build on an
// earlier one, so each run of them gets a key of its own while one is free.
func writeChanges(m *tree.Node, s *Step) {
	for rest := s.Changes; len(rest) > 0; {
		run := firstRun(rest)
		rest = rest[len(run):]
		name := keySet
		switch {
		case run[0].Add:
			name = keyAdd
		case m.Get(keySet) != nil, slices.ContainsFunc(run, needsJSON):
			name = keySetJSON
		}
		if m.Get(name) == nil {
			m.Put(name, &tree.Node{Kind: tree.Map})
		}
		for _, c := range run {
			written, err := tree.Parse(c.JSON) // JSON is YAML
			if err != nil || name == keySetJSON {
				written = tree.Text(c.JSON)
			}
			m.Get(name).Put(c.Path, written)
		}
	}
}

// firstRun returns as many of the first changes as can stand in one map.
func firstRun(changes []Change) []Change {
	taken := map[string]bool{}
	for i, c := range changes {
		if c.Add != changes[0].Add || taken[c.Path] {
			return changes[:i]
		}
		taken[c.Path] = true
	}
	return changes
}

// needsJSON reports whether set would spell the value in another way.
func needsJSON(c Change) bool {
	n, err := tree.Parse(c.JSON)
	return err != nil || string(n.AppendJSON(nil)) != c.JSON
}
