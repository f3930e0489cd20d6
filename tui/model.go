package tui

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	frameEvery = 50 * time.Millisecond
	// Frames come less often while more than busyRecords arrive between two of
	// them: nobody can read that fast, and the sender needs the processor.
	busyEvery   = 250 * time.Millisecond
	busyRecords = 100
	flashFor    = 5 * time.Second
)

// Options say where the UI runs and what its user may do.
type Options struct {
	// In is where keys come from; nil means the controlling terminal.
	In     io.Reader
	Out    io.Writer
	Colour bool
	// Live is set where the user may act on the engine.
	Live *Live
}

// Exit says how the user left.
type Exit struct {
	// Quit is set for q, and unset for Ctrl-C or the end of the context.
	Quit bool
	// Copied is the last command put on the clipboard, which not every terminal has.
	Copied string
	// Seen is a line about the latest run, for one that has no summary.
	Seen string
}

// Run shows a feed until the user leaves or ctx ends, and restores the terminal.
func Run(ctx context.Context, feed *Feed, o Options) (Exit, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := newModel(ctx, feed, o.Live)
	options := []tea.ProgramOption{tea.WithContext(ctx), tea.WithOutput(o.Out), tea.WithoutSignalHandler()}
	if o.In != nil {
		options = append(options, tea.WithInput(o.In))
	}
	if !o.Colour {
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	_, err := tea.NewProgram(m, options...).Run()
	if ctx.Err() != nil && !errors.Is(err, tea.ErrProgramPanic) {
		err = nil
	}
	defer feed.mu.Unlock()
	m.exit.Seen = feed.lock().latest().seen()
	return m.exit, err
}

// page is what fills the body of the screen.
type page int

const (
	listPage page = iota
	detailPage
	helpPage
)

// model is the state of the screen. Its methods run with the feed locked.
type model struct {
	ruler
	ctx           context.Context
	feed          *Feed
	live          *Live
	width, height int
	screen        string
	exit          Exit

	// These are as of the latest update.
	board    *board
	run      *run
	wall     time.Time
	now      float64
	counts   record.Summary
	rows     []*delivery
	verdicts []*verdict
	// pinned is an earlier run that the user chose.
	pinned *run

	page, beneath page
	// aside uncovers what the command printed first, such as a server's key.
	aside bool
	// swapped shows the requests of a run of results.
	swapped bool
	// following keeps the selection on the newest request or result.
	following bool
	delivery  *delivery
	verdict   *verdict
	// sought is a selection that was dropped, which a snapshot may bring again.
	sought *delivery
	// at is the position of the selection in its list, and top of the first row shown.
	at, top int
	// try is the position of the selected request in the delivery; -1 is its latest.
	try int
	// scroll is the first line shown of a page, and room how many rows or lines fit.
	scroll, room int
	document     document
	filter       filter
	typing       bool
	menu         *menu

	inject sender.Injections
	answer int
	// acting is closed when the latest action is done: they run in order.
	acting chan struct{}

	flash      string
	flashUntil time.Time
	tickAt     time.Time
	records    int
}

type (
	fedMsg  struct{}
	tickMsg struct{ due time.Time }
	// doneMsg is the outcome of an action.
	doneMsg struct {
		words string
		err   error
	}
)

func newModel(ctx context.Context, feed *Feed, live *Live) *model {
	return &model{ctx: ctx, feed: feed, live: live, following: true, try: -1, inject: sender.Injections{}}
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd { return m.listen(0) }

// listen waits for the feed to change, but at least for a pause.
func (m *model) listen(pause time.Duration) tea.Cmd {
	return func() tea.Msg {
		time.Sleep(pause)
		select {
		case <-m.feed.changed:
			return fedMsg{}
		case <-m.ctx.Done():
			return nil
		}
	}
}

// Update implements tea.Model. It also composes the frame, so that the feed is
// locked once for both.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.board, m.wall = m.feed.lock(), m.feed.wall()
	defer m.feed.mu.Unlock()
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.ModeReportMsg:
		// Bubble Tea's renderer changes its measure on the same report.
		if msg.Mode == ansi.ModeUnicodeCore && !msg.Value.IsNotRecognized() && !msg.Value.IsPermanentlyReset() {
			m.method = ansi.GraphemeWidth
		}
	case tea.KeyPressMsg:
		// A key acts on the selection that the user saw, not on a newer one.
		if m.run == nil {
			m.sync()
		}
		m.list()
		cmd = m.press(msg)
	case tea.PasteMsg:
		if m.typing {
			m.setQuery(m.filter.query + msg.Content)
		}
	case fedMsg:
		cmd = m.listen(frameEvery)
		if m.board.records-m.records > busyRecords {
			cmd = m.listen(busyEvery)
		}
		m.records = m.board.records
	case tickMsg:
		if msg.due.Equal(m.tickAt) {
			m.tickAt = time.Time{}
		}
	case doneMsg:
		if m.say(good, msg.words); msg.err != nil {
			m.say(bad, "Not done: "+msg.err.Error())
		}
	}
	m.sync()
	m.screen = m.compose()
	return m, tea.Batch(cmd, m.tick())
}

// View implements tea.Model.
func (m *model) View() tea.View {
	if m.aside {
		return tea.NewView(dim.on("Any key brings the screen back."))
	}
	return tea.View{Content: m.screen, AltScreen: true}
}

func (m *model) say(i ink, words string) { m.flash, m.flashUntil = i.on(words), m.wall.Add(flashFor) }

func (m *model) onResults() bool { return m.run.judges() && !m.swapped }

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
		if again := r.find(d.hook.WebhookID, d.id); again != nil {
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
	if m.rows = m.filter.deliveries(m.run); m.onResults() {
		m.verdicts = m.filter.verdicts(m.run)
		if m.at = slices.Index(m.verdicts, m.verdict); m.at < 0 {
			m.at = m.newestVerdict()
		}
	} else if m.at = len(m.rows); m.delivery != nil {
		m.at = rowIndex(m.rows, m.delivery.row)
	}
	m.choose(m.at)
}

// newestVerdict follows a run while it lasts, and then rests on its first failure.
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
	last := len(m.delivery.tries) - 1
	if m.try < 0 {
		return last
	}
	return min(m.try, last)
}

// counting reports whether a countdown is on the screen.
func (m *model) counting() bool {
	return slices.ContainsFunc(m.run.hooks, func(h *hook) bool {
		return h.State == record.Active && len(h.queue) > 0 && h.queue[0].due > m.now
	})
}

// tick asks for a frame when time alone will next change the screen. An idle
// screen asks for none.
func (m *model) tick() tea.Cmd {
	const never = time.Duration(math.MaxInt64)
	after := never
	untilNext := func(step float64) time.Duration {
		return time.Duration((step-math.Mod(m.now, step))*float64(time.Second)) + time.Millisecond
	}
	switch c := &m.run.clock; {
	case !c.moving(m.wall):
	case c.Rate > 1:
		after = frameEvery
	case m.counting():
		after = untilNext(1)
	default:
		after = untilNext(60)
	}
	for _, h := range m.run.hooks {
		if left := m.realWait(h); left > 0 {
			after = min(after, left%time.Second+time.Millisecond)
		}
	}
	if left := m.flashUntil.Sub(m.wall); left > 0 {
		after = min(after, left)
	}
	due := m.wall.Add(after)
	if after == never || !m.tickAt.IsZero() && m.tickAt.Before(due.Add(frameEvery)) {
		return nil
	}
	m.tickAt = due
	return tea.Tick(after, func(time.Time) tea.Msg { return tickMsg{due} })
}

// realWait returns what is left of a Retry-After that is waited out in real time.
func (m *model) realWait(h *hook) time.Duration {
	if m.run.summary != nil || h.realUntil.IsZero() {
		return 0
	}
	return max(h.realUntil.Sub(m.wall), 0)
}
