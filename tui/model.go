package tui

import (
	"context"
	"math"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/sursa-sim/sursa-sim/internal/ledger"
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
	rows     []*ledger.Delivery
	verdicts []*verdict
	// pinned is an earlier run that the user chose.
	pinned *run

	page, beneath page
	// aside hides the screen, to show what the command printed before it, such as a server's key.
	aside bool
	// swapped is set when a run of results lists its requests instead.
	swapped bool
	// following keeps the selection on the newest request or result.
	following bool
	delivery  *ledger.Delivery
	verdict   *verdict
	// sought is the delivery that was selected when the board was reset. It is
	// selected again if the snapshot that follows holds it.
	sought *ledger.Delivery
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

// listen sleeps for a pause, and then waits for the feed to change.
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
		// The terminal measures by graphemes. Bubble Tea's renderer starts to do so on
		// this report, and our columns must agree with it.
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
		m.say(good, msg.words)
		if msg.err != nil {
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

func (m *model) onResults() bool {
	// A soak has no results until its end, so it shows its requests meanwhile.
	resultsFirst := m.run.plan.Command != "soak" || m.run.summary != nil
	return m.run.plan.Judges() && resultsFirst != m.swapped
}

// counting reports whether a countdown is on the screen.
func (m *model) counting() bool {
	return slices.ContainsFunc(m.run.Webhooks, func(h *ledger.Webhook) bool {
		return h.State == record.Active && len(h.Queue) > 0 && h.Queue[0].DueS > m.now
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
	for _, h := range m.run.Webhooks {
		if left := m.realWait(h); left > 0 {
			after = min(after, left%time.Second+time.Millisecond)
		}
	}
	if m.run.judging() && !m.board.down {
		after = min(after, time.Second) // the status line counts the seconds of a wait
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
func (m *model) realWait(h *ledger.Webhook) time.Duration {
	wait, ok := m.run.realWaits[h.WebhookID]
	if !ok {
		return 0
	}
	return wait.Left(m.wall)
}
