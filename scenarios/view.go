package scenarios

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
)

// minRead is the least time that one reading of a source is given.
const minRead = 5 * time.Second

// view is one reading of the sources.
type view struct {
	handled, state shown
	// unit is how many showings of an id mean that it was handled once.
	unit int
}

// shown is what a source showed, with its event ids counted in one pass.
type shown struct {
	whole string
	ids   map[string]int
}

const (
	idPrefix = "evt_"
	idLength = len(idPrefix) + 32
)

func newShown(whole string) shown {
	t := shown{whole, map[string]int{}}
	for rest := whole; ; rest = rest[len(idPrefix):] {
		at := strings.Index(rest, idPrefix)
		if at < 0 || len(rest)-at < idLength {
			return t
		}
		rest = rest[at:]
		t.ids[rest[:idLength]]++
	}
}

func (t shown) count(id string) int {
	switch {
	case id == "":
		return 0
	case len(id) == idLength && strings.HasPrefix(id, idPrefix):
		return t.ids[id]
	}
	return strings.Count(t.whole, id)
}

// read reads the sources that are asked for.
func (r *Runner) read(ctx context.Context, handled, state bool) (v view, err error) {
	ctx, cancel := context.WithTimeout(ctx, max(r.Settle, minRead))
	defer cancel()
	one := func(wanted bool, source Source, flag string) shown {
		if !wanted || err != nil {
			return shown{}
		}
		whole, failed := source(ctx)
		if failed != nil {
			err = &unreadable{fmt.Errorf("cannot read %s: %s", flag, r.hide(failed.Error())), errors.Is(failed, ErrCannotRun)}
		}
		return newShown(whole)
	}
	v.handled, v.state = one(handled, r.Handled, flagHandled), one(state, r.State, flagState)
	return v, err
}

// unreadable is the error of a source.
type unreadable struct {
	error
	// final is set when another reading would fare no better.
	final bool
}

// showings counts an event in --handled.
func (v *view) showings(e *event) int {
	e.seen = v.handled.count(e.ID) + v.handled.count(e.alias)
	return e.seen + e.forgotten
}

// times returns how often an event was handled.
func (v *view) times(e *event) int {
	unit := max(v.unit, 1)
	return (v.showings(e) + unit - 1) / unit
}

// held returns those of an object's events that --state shows as current.
// before is what it showed when the scenario began.
func (v *view) held(life []*event, before string) []*event {
	pick := func(shows func(*event) bool) []*event {
		return slices.DeleteFunc(slices.Clone(life), func(e *event) bool { return !shows(e) })
	}
	if byID := pick(func(e *event) bool { return v.state.count(e.ID) > 0 }); len(byID) > 0 {
		return byID
	}
	now := v.state.whole
	// A title that we did not tag may be another card's too. The card's own line
	// settles that; failing it, what has been added since the start.
	if at := strings.Index(now, life[0].Object.ID); at >= 0 {
		line, _, _ := strings.Cut(now[strings.LastIndexByte(now[:at], '\n')+1:], "\n")
		if len(line) < len(strings.TrimSpace(now)) && slices.ContainsFunc(life, func(e *event) bool { return titleCount(line, e, life) > 0 }) {
			now, before = line, ""
		}
	}
	return pick(func(e *event) bool { return titleCount(now, e, life) > titleCount(before, e, life) })
}

// titleCount counts an event's mark in s, apart from where it is part of the
// longer one of another event.
func titleCount(s string, e *event, life []*event) int {
	if e.mark == "" {
		return 0
	}
	if e.tagged {
		return strings.Count(s, e.mark)
	}
	for _, other := range life {
		if other.mark != e.mark && strings.Contains(other.mark, e.mark) {
			s = strings.NewReplacer(other.mark, "", escaped(other.mark), "").Replace(s)
		}
	}
	return max(strings.Count(s, e.mark), strings.Count(s, escaped(e.mark)))
}

// escaped returns s as it stands in JSON that is all ASCII.
func escaped(s string) string {
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		switch {
		case unit == '"' || unit == '\\':
			b.WriteString(`\` + string(rune(unit)))
		case unit < ' ' || unit > '~':
			fmt.Fprintf(&b, `\u%04x`, unit)
		default:
			b.WriteByte(byte(unit))
		}
	}
	return b.String()
}
