package play

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/sighting"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// leastRead is the least time that one reading of a source is given.
const leastRead = 5 * time.Second

// watch is the Player's view of the sources.
type watch struct {
	index          *sighting.Index
	handled, state *sighting.Follower
	// marked holds, for each template, the same with room for a mark in its title.
	marked map[*fixtures.Template]*fixtures.Template
	// shown is set once --handled has shown an event, and durable once it has kept
	// all that it showed across a restart.
	shown, durable bool
	// pace is the time that the receiver takes for each event of a queue, once that has been measured.
	pace time.Duration
	// progress is the judge's count of what has shown, and progressed when that was last seen to grow.
	progress   int
	progressed time.Time
	// inVain is how long a sweep has just waited for work that did not show.
	inVain time.Duration
}

func newWatch(s subject.Subject) watch {
	w := watch{index: sighting.NewIndex(), marked: map[*fixtures.Template]*fixtures.Template{}}
	if s.Handled != nil {
		w.handled = w.index.Follow(record.SourceHandled, s.Handled)
	}
	if s.State != nil {
		w.state = w.index.Follow(record.SourceState, s.State)
	}
	return w
}

func (w *watch) forget(keep string) {
	w.index.Forget(keep)
	clear(w.marked)
	for _, follower := range []*sighting.Follower{w.handled, w.state} {
		if follower != nil {
			follower.Forget()
		}
	}
}

// lastNews returns when a source last showed something new, or since if that is later.
func (p *Player) lastNews(since time.Time) time.Time {
	w := &p.watch
	if progress := p.Judge().Progress(); progress != w.progress {
		w.progress, w.progressed = progress, time.Now()
	}
	if w.progressed.After(since) {
		return w.progressed
	}
	return since
}

// read records what the sources that are asked for newly show.
func (p *Player) read(ctx context.Context, handled, state bool) error {
	if handled && p.watch.handled != nil {
		if _, err := p.readOne(ctx, p.watch.handled, false); err != nil {
			return fmt.Errorf("cannot read --handled: %w", err)
		}
	}
	if state && p.watch.state != nil {
		if _, err := p.readOne(ctx, p.watch.state, false); err != nil {
			return fmt.Errorf("cannot read --state: %w", err)
		}
	}
	return nil
}

// readOne reads a source, and records the reading if it has news or always is set.
func (p *Player) readOne(ctx context.Context, source *sighting.Follower, always bool) (*record.Reading, error) {
	limit := max(p.settle(false), leastRead)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it gave no end within %s", limit))
	defer cancel()
	reading, err := source.Read(ctx)
	if err != nil {
		return nil, err
	}
	if always || len(reading.Shows) > 0 {
		p.Emit(reading)
	}
	p.watch.shown = p.watch.shown || source == p.watch.handled && len(reading.Shows) > 0
	return reading, nil
}

// readAcrossRestart reads --handled while the receiver is dead, and again once it has
// started, so that a log which is begun anew can be followed. Either may fail, as a
// URL of the receiver's own does, and the judge then knows what it has not seen.
func (p *Player) readAcrossRestart(ctx context.Context, started bool) {
	w := &p.watch
	if w.handled == nil || w.durable {
		return
	}
	hadShown := w.shown
	reading, err := p.readOne(ctx, w.handled, true)
	if err != nil || !started {
		return
	}
	w.durable = hadShown
	for _, showing := range reading.Shows {
		if showing.IDs+showing.Marks == 0 {
			w.durable, w.shown = false, false
		}
	}
}

// discountTitles learns how often the titles that a scenario chooses stand in --state already.
func (p *Player) discountTitles(ctx context.Context, sc *scenarios.Scenario) {
	if p.watch.state == nil || !slices.Contains(sc.Uses(), scenarios.NeedState) {
		return
	}
	var titles []string
	for _, step := range sc.Steps {
		for _, draft := range slices.Concat(step.Stories...) {
			if title := draft.Template.Text(draft.TitlePath); draft.Titled && title != "" && !strings.Contains(title, scenarios.MarkHolder) {
				titles = append(titles, title)
				p.index().Expect(title)
			}
		}
	}
	if len(titles) > 0 {
		_ = p.read(ctx, false, true) // it may not exist until an event has been handled
		p.watch.state.Discount(titles)
	}
}
