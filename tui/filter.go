package tui

import (
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// filter keeps the rows that match every word of a query.
type filter struct {
	query string
	terms []term
	// rows are the deliveries of the run "of" that match.
	of   *run
	rows []*ledger.Delivery
}

// term is one word of a query.
type term struct {
	word string
	// status is set for "503" or "5xx", which would otherwise match ids by chance.
	status *regexp.Regexp
	number int64
	// These remember which texts and answers match, since many rows share them.
	texts   map[string]bool
	answers map[ledger.Answer]bool
}

// minIDPart is the shortest word that is looked for inside event ids.
const minIDPart = 4

func newFilter(query string) filter {
	f := filter{query: query}
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		t := term{word: word, texts: map[string]bool{}, answers: map[ledger.Answer]bool{}}
		t.number, _ = strconv.ParseInt(strings.TrimPrefix(word, "#"), 10, 64) // zero for a word
		if len(word) == 3 && word[0] >= '1' && word[0] <= '5' && strings.Trim(word, "0123456789x") == "" {
			t.status = regexp.MustCompile(strings.ReplaceAll(word, "x", `\d`))
		}
		f.terms = append(f.terms, t)
	}
	return f
}

// deliveries returns the matching rows. It looks only at those that changed.
func (f *filter) deliveries(r *run) []*ledger.Delivery {
	changed := r.changed
	r.changed = noRows
	if len(f.terms) == 0 {
		return r.Deliveries
	}
	if f.of != r {
		f.of, f.rows, changed = r, nil, allRows
	}
	if changed == noRows {
		return f.rows
	}
	var found []*ledger.Delivery
	for _, d := range r.Deliveries[rowIndex(r.Deliveries, changed.from):rowIndex(r.Deliveries, changed.to)] {
		if !slices.ContainsFunc(f.terms, func(t term) bool { return !t.matches(d) }) {
			found = append(found, d)
		}
	}
	f.rows = slices.Replace(f.rows, rowIndex(f.rows, changed.from), rowIndex(f.rows, changed.to), found...)
	return f.rows
}

// rowIndex returns the position of the first delivery at or after a row.
func rowIndex(rows []*ledger.Delivery, row int) int {
	return sort.Search(len(rows), func(i int) bool { return rows[i].Row >= row })
}

func (t *term) matches(d *ledger.Delivery) bool {
	if t.number != 0 && (t.number == d.Sequence || t.number == d.ID) || slices.ContainsFunc(d.Attempts, t.answered) {
		return true
	}
	if t.status != nil {
		return false
	}
	if len(t.word) >= minIDPart && (strings.Contains(d.EventID, t.word) || t.in(d.Webhook.WebhookID)) {
		return true
	}
	return t.in(d.EventType) || t.in(d.State) || t.in(d.Webhook.Name) || t.in(d.Webhook.Scenario) ||
		d.State == record.Succeeded && t.in("delivered")
}

func (t *term) in(s string) bool {
	found, known := t.texts[s]
	if !known {
		found = strings.Contains(strings.ToLower(s), t.word)
		t.texts[s] = found
	}
	return found
}

func (t *term) answered(a *ledger.Attempt) bool {
	found, known := t.answers[a.Answer]
	if !known {
		found = t.status != nil && t.status.MatchString(strconv.Itoa(a.Status)) ||
			t.in(a.Error) || t.in(a.Injected) || a.Extra() && t.in(a.Outcome) || a.Failed() && t.in("failed")
		t.answers[a.Answer] = found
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
