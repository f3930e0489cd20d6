package tui

import (
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// filter keeps the rows that match every word of a query.
type filter struct {
	query string
	terms []term
	// rows are the deliveries of the run "of" that match.
	of   *run
	rows []*delivery
}

// term is one word of a query.
type term struct {
	word string
	// status is set for "503" or "5xx", which would otherwise match ids by chance.
	status *regexp.Regexp
	number int64
	// known holds the verdict on each text and answer met so far: rows share them.
	texts   map[string]bool
	answers map[*answer]bool
}

// minIDPart is the shortest word that is looked for inside event ids.
const minIDPart = 4

func newFilter(query string) filter {
	f := filter{query: query}
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		t := term{word: word, texts: map[string]bool{}, answers: map[*answer]bool{}}
		t.number, _ = strconv.ParseInt(strings.TrimPrefix(word, "#"), 10, 64) // zero for a word
		if len(word) == 3 && word[0] >= '1' && word[0] <= '5' && strings.Trim(word, "0123456789x") == "" {
			t.status = regexp.MustCompile(strings.ReplaceAll(word, "x", `\d`))
		}
		f.terms = append(f.terms, t)
	}
	return f
}

// deliveries returns the matching rows. It looks only at those that changed.
func (f *filter) deliveries(r *run) []*delivery {
	changed := r.changed
	if r.changed = noRows; len(f.terms) == 0 {
		return r.deliveries
	}
	if f.of != r {
		f.of, f.rows, changed = r, nil, allRows
	}
	if changed == noRows {
		return f.rows
	}
	var found []*delivery
	for _, d := range r.deliveries[rowIndex(r.deliveries, changed.from):rowIndex(r.deliveries, changed.to)] {
		if !slices.ContainsFunc(f.terms, func(t term) bool { return !t.matches(d) }) {
			found = append(found, d)
		}
	}
	f.rows = slices.Replace(f.rows, rowIndex(f.rows, changed.from), rowIndex(f.rows, changed.to), found...)
	return f.rows
}

// rowIndex returns the position of the first delivery at or after a row.
func rowIndex(rows []*delivery, row int) int {
	return sort.Search(len(rows), func(i int) bool { return rows[i].row >= row })
}

func (t *term) matches(d *delivery) bool {
	if t.number != 0 && (t.number == d.sequence || t.number == d.id) || slices.ContainsFunc(d.tries, t.answered) {
		return true
	}
	if t.status != nil {
		return false
	}
	if len(t.word) >= minIDPart && (strings.Contains(d.eventID, t.word) || t.in(d.hook.WebhookID)) {
		return true
	}
	return t.in(d.eventType) || t.in(d.state) || t.in(d.hook.Name) || t.in(d.hook.Scenario) ||
		d.state == record.Succeeded && t.in("delivered")
}

func (t *term) in(s string) bool {
	found, known := t.texts[s]
	if !known {
		found = strings.Contains(strings.ToLower(s), t.word)
		t.texts[s] = found
	}
	return found
}

func (t *term) answered(a *try) bool {
	found, known := t.answers[a.answer]
	if !known {
		found = t.status != nil && t.status.MatchString(strconv.Itoa(a.status)) ||
			t.in(a.err) || t.in(a.injected) || a.extra() && t.in(a.outcome) || a.failed() && t.in("failed")
		t.answers[a.answer] = found
	}
	return found
}

func (f *filter) verdicts(r *run) []*verdict {
	return slices.DeleteFunc(slices.Clone(r.verdicts), func(v *verdict) bool {
		return slices.ContainsFunc(f.terms, func(t term) bool {
			return !t.in(v.id) && (v.Result == nil || !t.in(v.Status) && !t.in(v.Name) && (v.Status != record.Fail || !t.in("failed")))
		})
	})
}
