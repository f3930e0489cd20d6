package tui

import (
	"math"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// command is a key, its line in the help, and what it does.
type command struct {
	key.Binding
	do func() tea.Cmd
}

func bind(keys, label, help string, do func() tea.Cmd) command {
	return command{key.NewBinding(key.WithKeys(strings.Fields(keys)...), key.WithHelp(label, help)), do}
}

// just adapts a function that has no tea.Cmd to return.
func just(f func()) func() tea.Cmd { return func() tea.Cmd { f(); return nil } }

// looking lists the keys that every screen has. One without a label shares the
// line of the one before it in the help.
func (m *model) looking() []command {
	move := func(by int) func() tea.Cmd { return just(func() { m.move(by) }) }
	const far = math.MaxInt32
	return []command{
		bind("down j", "↓ ↑ j k", "move, or scroll", move(1)),
		bind("up k", "", "", move(-1)),
		bind("pgdown ctrl+f ctrl+d", "pgdn pgup", "a page at a time", move(m.room)),
		bind("pgup ctrl+b ctrl+u", "", "", move(-m.room)),
		bind("home g", "g home", "the first row", move(-far)),
		bind("end G", "G end", "follow the newest again", just(func() { m.move(far); m.following = m.following || m.page == listPage })),
		bind("left h", "← → h l", "another attempt", just(func() { m.step(-1) })),
		bind("right l", "", "", just(func() { m.step(1) })),
		bind("f", "f", "go to the next failure", just(m.nextFailure)),
		bind("enter", "enter esc", "open the detail, go back", just(m.open)),
		bind("esc", "", "", just(m.back)),
		bind("c y", "c C", "copy as curl, or a scenario", m.copyCurl),
		bind("C Y", "", "", m.copyScenario),
		bind("/", "/", "filter: id, type, status", just(func() { m.page, m.typing = listPage, true })),
		bind("tab shift+tab", "tab", "results or their requests", just(m.swap)),
		bind("[", "[ ]", "another run in a journal", just(func() { m.otherRun(-1) })),
		bind("]", "", "", just(func() { m.otherRun(1) })),
		bind("?", "?", "this help", just(m.toggleHelp)),
		bind("q", "q", "quit", func() tea.Cmd { m.exit.Quit = true; return tea.Quit }),
	}
}

func (m *model) press(k tea.KeyPressMsg) tea.Cmd {
	m.flashUntil, m.sought = m.wall, nil
	switch {
	case k.String() == "ctrl+c":
		return tea.Quit
	case k.String() == "ctrl+z":
		return tea.Suspend
	case m.aside:
		m.aside = false
		return nil
	case m.typing:
		m.edit(k)
		return nil
	case m.menu != nil:
		if cmd, taken := m.pick(k); taken {
			return cmd
		}
	}
	for _, c := range append(m.looking(), m.acts()...) {
		if key.Matches(k, c.Binding) {
			return c.do()
		}
	}
	return nil
}

// maxQuery is the most characters in a filter.
const maxQuery = 200

func (m *model) setQuery(query string) { m.filter = newFilter(text.Clip(query, maxQuery)) }

func (m *model) edit(k tea.KeyPressMsg) {
	query := []rune(m.filter.query)
	switch k.String() {
	case "enter":
		m.typing = false
	case "esc":
		m.typing = false
		m.setQuery("")
	case "ctrl+u":
		m.setQuery("")
	case "backspace", "ctrl+h":
		m.setQuery(string(query[:max(len(query)-1, 0)]))
	case "up":
		m.move(-1)
	case "down":
		m.move(1)
	default:
		m.setQuery(string(query) + k.Text)
	}
}

func (m *model) move(by int) {
	if m.page != listPage {
		m.scroll += by // drawing the page clamps it
		return
	}
	m.following = false
	m.choose(m.at + by)
}

// step selects another request of the delivery, or another result.
func (m *model) step(by int) {
	switch {
	case m.page == helpPage:
	case m.onResults():
		m.following, m.scroll = false, 0
		m.choose(m.at + by)
	case m.chosenTry() >= 0:
		m.following, m.scroll = false, 0
		m.try = max(min(m.chosenTry()+by, len(m.delivery.Attempts)-1), 0)
	}
}

// nextFailure goes to the latest failed request and then to earlier deliveries,
// or down the results, and round again.
func (m *model) nextFailure() {
	n := m.count()
	for i := range n {
		if m.onResults() {
			at := (m.at + 1 + i) % n
			if m.following {
				at = i
			}
			if v := m.verdicts[at]; v.Result == nil || v.Status != record.Fail && v.Status != record.Warn {
				continue
			}
			m.choose(at)
		} else {
			at := (m.at + n - 1 - i) % n
			if m.following {
				at = n - 1 - i
			}
			failure := m.rows[at].LastFailure()
			if failure < 0 {
				continue
			}
			m.choose(at)
			m.try = failure
		}
		m.following, m.scroll = false, 0
		return
	}
	m.say(good, "Nothing here has failed.")
}

func (m *model) open() {
	if m.page != listPage {
		m.back()
	} else if m.count() > 0 {
		m.page, m.scroll, m.try = detailPage, 0, m.chosenTry()
	}
}

func (m *model) back() {
	switch {
	case m.page == helpPage:
		m.toggleHelp()
	case m.page == detailPage:
		m.page = listPage
	case m.filter.query != "":
		m.setQuery("")
	default:
		m.following = true
	}
}

func (m *model) toggleHelp() {
	m.scroll = 0
	if m.page == helpPage {
		m.page = m.beneath
	} else {
		m.page, m.beneath = helpPage, m.page
	}
}

// swap changes between the list of results and that of requests, where it selects
// the first request of the selected result.
func (m *model) swap() {
	if !m.run.plan.Judges() {
		return
	}
	if v := m.verdict; m.onResults() && v != nil {
		if i := slices.IndexFunc(m.run.Deliveries, func(d *ledger.Delivery) bool { return d.Webhook.Scenario == v.id }); i >= 0 {
			m.delivery, m.try = m.run.Deliveries[i], -1
			m.following = m.following && !m.run.ended
		}
	}
	m.swapped, m.page = !m.swapped, listPage
}

func (m *model) otherRun(by int) {
	runs := m.board.runs
	i := max(min(slices.Index(runs, m.run)+by, len(runs)-1), 0)
	m.pinned, m.page = runs[i], listPage
	if i == len(runs)-1 {
		m.pinned = nil
	}
}

// chosenAttempt returns the selected request, or that of the selected result's
// first finding, or nil.
func (m *model) chosenAttempt() *record.Attempt {
	if !m.onResults() {
		if i := m.chosenTry(); i >= 0 {
			return m.delivery.Record(m.delivery.Attempts[i])
		}
	} else if v := m.verdict; v != nil && v.Result != nil {
		for _, f := range v.Findings {
			if f.Attempt != nil {
				return f.Attempt
			}
		}
	}
	return nil
}

func (m *model) copyCurl() tea.Cmd {
	a := m.chosenAttempt()
	if a == nil || len(a.Request.Headers) == 0 {
		m.say(bad, "There is no request here to copy.")
		return nil
	}
	m.exit.Copied = a.Request.Curl()
	m.say(good, "Copied as curl, and printed on exit. It goes stale 5 minutes after its stamp.")
	return tea.SetClipboard(m.exit.Copied)
}

// copyScenario copies the YAML that repeats the selected result's failure. The
// screen folds its long lines, so it cannot be copied from there.
func (m *model) copyScenario() tea.Cmd {
	v := m.verdict
	if !m.onResults() || v == nil || v.Result == nil || v.Reproduce == "" {
		m.say(bad, "There is no scenario here to copy.")
		return nil
	}
	m.exit.Copied = strings.Join(text.Lines(v.Reproduce), "\n")
	m.say(good, "Copied the scenario. It is also printed on exit.")
	return tea.SetClipboard(m.exit.Copied)
}
