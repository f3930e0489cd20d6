package stores

import (
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
)

// item is a row, a Redis key, or a member of one.
type item struct {
	// place is its table, or its key with the variable parts folded.
	place string
	// name tells it from the other items of its database, and is searched with its cells.
	name  string
	cells []cell
	// referent is what other items call it, and references are what it calls them.
	referent   string
	references []string
	// onPath is set if an event's own commands write to its place.
	onPath bool
	// doubtful is set if it may be something old under a new name. Only a clear
	// tie then makes it an event's.
	doubtful bool
	// copied is set in a store where the receiver makes every name, so that a name
	// which it first heard from the store is that of something older.
	copied bool
	// holdsJSON is set in a store with no columns, where a job keeps its times inside a value.
	holdsJSON bool
	// housekeeping is set for a worker's own lock or heartbeat.
	housekeeping bool
	// recurs is set if the very same command keeps renewing it, so that it is no job.
	recurs bool
	// origin is what its database needs in order to change it.
	origin any
}

// cell is a column, a field, a score or an expiry.
type cell struct {
	name, text string
	null       bool
	// fixed is set if it must never change, such as a part of a row's key.
	fixed bool
	// raw is the value as SQLite has it, where a column's values differ in type.
	raw any
}

// change is a new text for a cell.
type change struct {
	cell
	to string
}

var hashSeed = maphash.MakeSeed()

// hashSet holds many names in little memory. Two names with one hash make
// something new look old, which is the safe mistake.
type hashSet map[uint64]struct{}

func (s hashSet) add(name string)    { s[maphash.String(hashSeed, name)] = struct{}{} }
func (s hashSet) remove(name string) { delete(s, maphash.String(hashSeed, name)) }
func (s hashSet) has(name string) bool {
	_, has := s[maphash.String(hashSeed, name)]
	return has
}

// digest changes whenever the item does. Redis gives two of its times only as
// a distance from now, so those differ a little at each reading.
func (it *item) digest() uint64 {
	var h maphash.Hash
	h.SetSeed(hashSeed)
	_, _ = h.WriteString(it.name) // a hash takes all that it is given
	for _, c := range it.cells {
		_, _ = h.WriteString(c.name)
		if c.name != expiryCell && c.name != pendingCell {
			_, _ = h.WriteString(c.text)
		}
	}
	return h.Sum64()
}

var (
	// plainValue is a word, a truth value or a digit, as the stages of a job are.
	plainValue  = regexp.MustCompile(`^([A-Za-z][A-Za-z_-]{0,23}|-?\d|[\x00\x01])$`)
	stageColumn = regexp.MustCompile(`(?i)stat(e|us)|stage|phase|done|processed|handled|finished|complete|failed`)
)

// anyValue stands for a value that is not plain.
const anyValue = "*"

// outline holds the cells of an item that are not null, with only their plain values.
type outline map[string]string

func (it *item) outline() outline {
	o := outline{}
	for _, c := range it.cells {
		switch {
		case c.null:
		case !c.fixed && plainValue.MatchString(c.text):
			o[c.name] = c.text
		default:
			o[c.name] = anyValue
		}
	}
	return o
}

// form is the same for all items at one stage of their work. It has the cells
// that are set, and the values of those that tell the stage.
func (o outline) form(changing map[string]bool) string {
	var parts []string
	for name, value := range o {
		if changing[name] || stageColumn.MatchString(name) {
			name += "=" + value
		}
		parts = append(parts, name)
	}
	slices.Sort(parts)
	return strings.Join(parts, ",")
}
