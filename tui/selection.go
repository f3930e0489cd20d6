package tui

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// sync brings the lists and the selection up to date with the board.
func (m *model) sync() {
	if !slices.Contains(m.board.runs, m.pinned) {
		m.pinned = nil
	}
	r := m.pinned
	if r == nil {
		r = m.board.latest()
	}
	if r != m.run {
		if !m.following {
			m.sought = m.delivery
		}
		m.run, m.delivery, m.verdict, m.following, m.swapped = r, nil, nil, true, false
	}
	if d := m.sought; d != nil {
		if again := r.Find(d.Webhook.WebhookID, d.ID); again != nil {
			m.delivery, m.sought, m.following = again, nil, false
		}
	}
	m.now, m.counts = r.clock.at(m.wall), r.counts()
	if m.following && m.page != detailPage {
		m.delivery, m.try, m.verdict = r.newest, -1, nil
	}
	m.list()
	if m.page == detailPage && m.count() == 0 {
		m.page = listPage
	}
}

// list filters the list that is shown, and finds the selection in it.
func (m *model) list() {
	m.rows = m.filter.deliveries(m.run)
	switch {
	case m.onResults():
		m.verdicts = m.filter.verdicts(m.run)
		m.at = slices.Index(m.verdicts, m.verdict)
		if m.at < 0 {
			m.at = m.newestVerdict()
		}
	case m.delivery != nil:
		m.at = rowIndex(m.rows, m.delivery.Row)
	default:
		m.at = len(m.rows)
	}
	m.choose(m.at)
}

// newestVerdict returns the position of the latest result or, once the run has
// ended, of its first failure.
func (m *model) newestVerdict() int {
	for _, status := range []string{record.Fail, record.Warn} {
		if i := slices.IndexFunc(m.verdicts, func(v *verdict) bool { return v.Result != nil && v.Status == status }); i >= 0 && m.run.ended {
			return i
		}
	}
	return len(m.verdicts) - 1
}

func (m *model) count() int {
	if m.onResults() {
		return len(m.verdicts)
	}
	return len(m.rows)
}

// choose selects the row nearest to a position.
func (m *model) choose(at int) {
	m.at = max(min(at, m.count()-1), 0)
	switch {
	case m.count() == 0:
		m.delivery, m.verdict = nil, nil
	case m.onResults():
		m.verdict = m.verdicts[m.at]
	case m.delivery != m.rows[m.at]:
		m.delivery, m.try = m.rows[m.at], -1
	}
}

// chosenTry returns the position of the selected request, or -1 if there is none.
func (m *model) chosenTry() int {
	if m.delivery == nil {
		return -1
	}
	last := len(m.delivery.Attempts) - 1
	if m.try < 0 {
		return last
	}
	return min(m.try, last)
}
