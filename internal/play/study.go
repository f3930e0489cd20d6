package play

import (
	"context"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/path"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/subject/stores"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// storeKnowledge is what the Player has learnt of the receiver's stores.
type storeKnowledge struct {
	// studied is when ordinary events were watched there.
	studied time.Time
	// inline is set if their work was always done by the time of the answer.
	inline bool
	// places counts those in which an ordinary event of a new card ends, and
	// storedByAnswer is set if it was in them all by then.
	places         int
	storedByAnswer bool
	// aged holds how far each event's times have been moved to end a wait.
	aged map[string]time.Duration
	// deadEnds holds the kinds of leftover that have been waited for in full, in vain.
	deadEnds map[string]bool
	// onlyAtStart is set once a restart has brought back what a running receiver did not.
	onlyAtStart bool
	// told holds the stores whose problem has been noted.
	told map[string]bool
}

func newStoreKnowledge() storeKnowledge {
	return storeKnowledge{aged: map[string]time.Duration{}, deadEnds: map[string]bool{}, told: map[string]bool{}}
}

// expectInStores lets the stores recognise a new event.
func (p *Player) expectInStores(e *event) {
	if s := p.Subject.Stores; s != nil {
		s.Expect(stores.Event{ID: e.ID, CardID: e.Object.ID, Mark: e.mark, CreatedAt: e.CreatedAt, Data: e.Data, Sequence: p.next})
	}
}

// StudyFor calls Study if any of the scenarios could gain by it.
func (p *Player) StudyFor(ctx context.Context, all ...*scenarios.Scenario) error {
	gains := func(sc *scenarios.Scenario) bool {
		needsState := slices.ContainsFunc(sc.Steps, func(s *scenarios.Step) bool { return slices.Contains(s.Needs, scenarios.NeedState) })
		return sc.Disturbs() || p.Subject.State == nil && (needsState || slices.Contains(sc.Uses(), scenarios.NeedState))
	}
	if !slices.ContainsFunc(all, gains) {
		return nil
	}
	return p.Study(ctx)
}

// Study watches three ordinary events in the stores, once in a run. They show what
// an event leaves at each stage, and the last two, which are about one card,
// show where the cards are kept. Without --state, that place is read instead.
func (p *Player) Study(ctx context.Context) error {
	if err := p.study(ctx, true); err != nil {
		return err
	}
	return p.learnFromOneInstance(ctx)
}

func (p *Player) study(ctx context.Context, awaitsWork bool) error {
	s := p.Subject.Stores
	if !s.CanRead() || !p.stored.studied.IsZero() {
		return nil
	}
	p.stored.studied, p.stored.inline, p.stored.storedByAnswer = time.Now(), true, true
	s.Survey(ctx)
	var events []*event
	var surveys []*stores.Survey
	for i := range 3 {
		var x Experiment
		switch i {
		case 1:
			x.CreatedAt = p.calendar.take(2, time.Now().Add(-time.Second))
		case 2:
			x.Card, x.CreatedAt = events[1].Object.ID, events[1].CreatedAt.Add(time.Second)
		}
		e, survey, err := p.studyOne(ctx, x, awaitsWork)
		if err != nil || survey == nil {
			p.stored.inline = false
			return err
		}
		events, surveys = append(events, e), append(surveys, survey)
	}
	other, older, newer := events[0].ID, events[1].ID, events[2].ID
	p.stored.places = len(surveys[0].Places(other))
	stored := &record.Stored{EventID: newer, Places: placeRecords(surveys[2].Places(newer))}
	if place, found := s.FindState(surveys[1], surveys[2], older, newer, other); found {
		stored.State = &record.Place{In: place.Store, Name: place.Name}
		if p.Subject.State == nil {
			p.Subject.State = subject.StateIn(s)
			p.watch.state = p.index().Follow(record.SourceState, p.Subject.State)
		}
	}
	p.Emit(stored)
	return nil
}

// SeekState looks in the stores for the cards of a control type that shows no other
// work. The probes may then use another type, so the study is left to be done again.
func (p *Player) SeekState(ctx context.Context) error {
	err := p.study(ctx, false)
	p.stored.studied = time.Time{}
	if err != nil || p.Subject.State == nil {
		return err
	}
	return p.read(ctx, true, true)
}

// studyOne returns no survey if the event was not accepted, or not handled.
func (p *Player) studyOne(ctx context.Context, x Experiment, awaitsWork bool) (e *event, finished *stores.Survey, err error) {
	s, endStudy := p.Subject.Stores, func() {}
	defer func() { endStudy() }()
	x.hasty = true
	x.before = func(made *event) { e, endStudy = made, s.Study(made.ID) }
	id, a, err := p.Control(ctx, x)
	if err != nil || !a.Accepted() {
		return nil, nil, err
	}
	// With --handled alone the work can only be read after the answer, when a quick worker may have done it too.
	p.stored.inline = p.stored.inline && len(p.Subject.Outbound) > 0 && p.Judge().Handled(id)
	s.Answered(ctx)
	atAnswer := s.Survey(ctx).Digest([]string{id})
	if awaitsWork {
		if err := p.awaitHandled(ctx, id, p.settle(false), p.hasDied); err != nil || !p.Judge().Handled(id) {
			return nil, nil, err
		}
	}
	still := quietFor
	if !awaitsWork || !p.Judge().Has(scenarios.NeedHandled) {
		still = 4 * shortPause // nothing else tells whether a worker has been
	}
	// A queue may mark a job as done a while after its work.
	for began := time.Now(); ; {
		v, err := p.awaitStillness(ctx, []string{id}, still)
		if err != nil || v.Find(id).Stage != stores.Claimed || time.Since(began) > longestPause {
			p.stored.storedByAnswer = p.stored.storedByAnswer && v.Digest([]string{id}) == atAnswer
			return e, s.Finished(ctx), err
		}
	}
}

// storesBeforeAnswer reports whether the request itself writes all that an event leaves.
// No worker could then make up for what is missing.
func (p *Player) storesBeforeAnswer() bool {
	if p.Subject.Processes != nil && p.Subject.Processes.Workers() > 0 {
		return false
	}
	if len(p.Subject.Files) > 0 {
		return p.stored.storedByAnswer
	}
	return p.paths.all((*path.Path).IsInline)
}

// awaitStillness returns the stores once the receiver has left some events alone
// for a time. One that is never still is waited for only a little longer.
func (p *Player) awaitStillness(ctx context.Context, ids []string, still time.Duration) (*stores.Survey, error) {
	s, began := p.Subject.Stores, time.Now()
	for v := s.Survey(ctx); ; {
		before := v.Digest(ids)
		err := sleep(ctx, still)
		v = s.Survey(ctx)
		if err != nil || v.Digest(ids) == before && s.Quiet() >= still || time.Since(began) > still+longestPause {
			return v, err
		}
	}
}

// Locate records where the stores hold an event.
func (p *Player) Locate(ctx context.Context, eventID string) {
	if s := p.Subject.Stores; s.CanRead() {
		p.Emit(&record.Stored{EventID: eventID, Places: placeRecords(s.Survey(ctx).Places(eventID))})
	}
}

func placeRecords(places []stores.Place) []record.Place {
	var records []record.Place
	for _, place := range places {
		records = append(records, record.Place{In: place.Store, Name: place.Name})
	}
	return records
}

// forgetStores leaves what the events so far have left to the user.
func (p *Player) forgetStores() {
	if s := p.Subject.Stores; s != nil {
		s.Forget(context.Background()) // the stores bound their own work
		clear(p.stored.aged)
	}
}
