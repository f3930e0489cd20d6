package scenarios

import (
	"reflect"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/tree"
)

// key is all that the format knows of one key of a map that fills a T. The
// parser, the writer and the schema are drawn from tables of these.
type key[T any] struct {
	name, help string
	schema     schema
	read       func(p *parser, into T, n *tree.Node)
	// write adds the key to the map m, unless it has its default. It is nil for a
	// key that another one writes.
	write func(m *tree.Node, from T)
	// actions, for a key of a step, are those that it goes with; none means all.
	actions []Action
}

// field returns the key for one field of T, whose default is its zero value.
func field[T, V any](name, help string, v value[V], at func(T) *V) key[T] {
	return key[T]{
		name: name, help: help, schema: v.schema,
		read: func(p *parser, into T, n *tree.Node) { *at(into) = v.read(p, n) },
		write: func(m *tree.Node, from T) {
			if !isZero(*at(from)) {
				m.Put(name, v.write(*at(from)))
			}
		},
	}
}

// isZero reports whether v is a zero value, or an empty list or map.
func isZero(v any) bool {
	r := reflect.ValueOf(v)
	if r.Kind() == reflect.Slice || r.Kind() == reflect.Map {
		return r.Len() == 0
	}
	return r.IsZero()
}

// keys is a table of the keys that a map may have, in the order in which they are written.
type keys[T any] []key[T]

// find returns the key of that name, or nil.
func (ks keys[T]) find(name string) *key[T] {
	for i := range ks {
		if ks[i].name == name {
			return &ks[i]
		}
	}
	return nil
}

func (ks keys[T]) names() []string {
	names := make([]string, len(ks))
	for i, k := range ks {
		names[i] = k.name
	}
	slices.Sort(names)
	return names
}

// read reads the map n, which errors call what, and returns its keys by name.
func (ks keys[T]) read(p *parser, what string, into T, n *tree.Node) map[string]*tree.Node {
	given := map[string]*tree.Node{}
	if n.Kind != tree.Map {
		p.fail(n, "%s is a map of keys and values, not %s", what, n.Describe())
	}
	for i, written := range n.Keys {
		name := strings.ToLower(written.Text)
		k := ks.find(name)
		switch {
		case p.err != nil:
		case k == nil:
			p.fail(written, "in %s: %s", what, text.Unknown("key", written.Text, ks.names()))
		case given[name] != nil:
			p.fail(written, "the key %q is given twice", name)
		default:
			given[name], p.key = written, name
			k.read(p, into, n.Items[i])
		}
	}
	return given
}

func (ks keys[T]) write(from T) *tree.Node {
	m := &tree.Node{Kind: tree.Map}
	for _, k := range ks {
		if k.write != nil {
			k.write(m, from)
		}
	}
	return m
}

func (ks keys[T]) schema() schema {
	properties := schema{}
	for _, k := range ks {
		properties[k.name] = k.schema.with("description", k.help)
	}
	return schema{"type": "object", "additionalProperties": false, "properties": properties}
}
