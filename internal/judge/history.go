package judge

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// moment is the place of a record in the run. Zero is never.
type moment int

// history is what was made and sent, and what came back.
type history struct {
	now      moment
	trials   map[int]*trial
	events   map[string]*event
	cards    map[string]*card
	webhooks map[string]*webhook
	// deliveries holds those of the live trials, by id.
	deliveries map[int64]*delivery
	// current is the trial that the latest records are about.
	current *trial
	// taken lists the events that were accepted, in that order.
	taken []*event
}

func newHistory() history {
	return history{
		trials:     map[int]*trial{},
		events:     map[string]*event{},
		cards:      map[string]*card{},
		webhooks:   map[string]*webhook{},
		deliveries: map[int64]*delivery{},
	}
}

// trial is one playing of a scenario.
type trial struct {
	scenario *scenarios.Scenario
	// began, and lastSent, which is its latest request.
	began, lastSent moment
	webhooks        []*webhook
	events          []*event
	steps           []sent
	// named holds the index of the step that gave each name.
	named map[string]int
	// inHand is what the step being played has sent so far.
	inHand sent
	// owed holds, by step, the sends that must have succeeded by the end.
	owed map[int]*scenarios.Expectation

	findings []finding
	// looks are yet to be judged. Those from index fresh on have not been waited for.
	looks []*look
	fresh int

	over, ended, doubted bool
	// shuffled is set once a step has sent its cards' events in every order.
	shuffled bool
	// metAPIError is set once a call has met an error of an api step.
	metAPIError bool
	// void is set if the receiver had stopped serving when the trial was answered.
	void bool
}

// sent is all that one step did.
type sent struct {
	events     []*event
	deliveries []*delivery
	requests   []*record.Attempt
	injected   []*record.Attempt
	processes  []*record.Process
	faults     []*record.Fault
	apiCalls   []*record.Call
}

type webhook struct {
	id, name, state string
	failures        int
}

type delivery struct {
	id       int64
	webhook  string
	event    *event
	state    string
	repeats  int64
	attempts []*record.Attempt
}

// event is an event with its fate.
type event struct {
	*record.Event
	// trial is nil for a control event.
	trial *trial
	card  *card
	// rank is its place in its card's life.
	rank int

	// arrived is when it first reached the receiver in a way that may be acted on,
	// and accepted when the receiver took it.
	arrived, accepted moment
	// place counts the events that had been accepted by then.
	place int
	// resent is set if it reached the receiver again after that, and between is how
	// many events had been accepted in the meantime.
	resent  bool
	between int
	// reconciled is set once the reconciler has run with it in the feed.
	reconciled bool
	// answer is the 2xx that it got, and refusal the refusal of a counterfeit of it.
	answer, refusal *record.Attempt
	// failures counts the attempts that failed before it was accepted.
	failures int
	pending  int
	// judged is set once an expectation has asked how often it was handled.
	judged bool

	work  work
	state record.Showing
	// wasHeld is set once --state has shown it, and hasShown once any source has.
	wasHeld, hasShown bool
	fault             *firing
	// disturbed is set if it has met a fault or a kill. firstFault is the first that
	// came after it had arrived, and doneBefore how often it had been handled by then.
	disturbed  bool
	firstFault moment
	doneBefore int
}

// card is an object with its events, oldest first.
type card struct {
	events []*event
	// shown holds the events that --state shows, and stirred those that have reached
	// the receiver since its state was last judged.
	shown, stirred map[*event]bool
	deleted        bool
}

func (h *history) begin(number int, sc *scenarios.Scenario) {
	h.current = &trial{
		scenario: sc,
		began:    h.now,
		steps:    make([]sent, len(sc.Steps)),
		named:    map[string]int{},
		owed:     map[int]*scenarios.Expectation{},
	}
	h.trials[number] = h.current
}

// claim gives a step what was sent since the step before.
func (t *trial) claim(index int) {
	step := t.scenario.Steps[index]
	t.steps[index], t.inHand = t.inHand, sent{}
	t.shuffled = t.shuffled || step.EveryOrder
	if step.As != "" {
		t.named[step.As] = index
	}
	if step.Of == "" {
		return
	}
	// After a redelivery, the name stands for the new deliveries.
	original := &t.steps[t.named[step.Of]]
	t.steps[index].events = original.events
	again := map[int64]*delivery{}
	for _, d := range t.steps[index].deliveries {
		again[d.repeats] = d
	}
	for i, d := range original.deliveries {
		if again[d.id] != nil {
			original.deliveries[i] = again[d.id]
		}
	}
}

func (h *history) addWebhook(r *record.Webhook) {
	w := h.webhooks[r.WebhookID]
	if w == nil {
		if h.current == nil || h.current.scenario.ID != r.Scenario {
			return
		}
		w = &webhook{id: r.WebhookID, name: r.Name}
		h.webhooks[w.id] = w
		h.current.webhooks = append(h.current.webhooks, w)
	}
	w.state, w.failures = r.State, r.Failures
}

// webhooksCalled returns those of a trial's webhooks that have one of names, or all.
func (t *trial) webhooksCalled(names []string) []*webhook {
	return slices.DeleteFunc(slices.Clone(t.webhooks), func(w *webhook) bool {
		return len(names) > 0 && !slices.Contains(names, w.name)
	})
}

func (h *history) addEvent(r *record.Event) {
	c := h.cards[r.ObjectID]
	if c == nil {
		c = &card{shown: map[*event]bool{}, stirred: map[*event]bool{}}
		h.cards[r.ObjectID] = c
	}
	t := h.trials[r.Trial]
	e := h.events[r.EventID]
	// A scenario may give two of its events one id, and they are then one event.
	if e == nil || e.trial != t {
		e = &event{Event: r, trial: t, card: c, rank: len(c.events)}
		h.events[r.EventID] = e
		c.events = append(c.events, e)
	}
	if t != nil {
		h.current = t
		t.events = append(t.events, e)
		t.inHand.events = append(t.inHand.events, e)
	}
}

func (h *history) addDelivery(r *record.Delivery) {
	e := h.events[r.EventID]
	if e == nil || e.trial == nil {
		return
	}
	d := h.deliveries[r.DeliveryID]
	if d == nil {
		d = &delivery{id: r.DeliveryID, webhook: r.WebhookID, event: e, repeats: r.RedeliveryOf}
		h.deliveries[d.id] = d
		e.trial.inHand.deliveries = append(e.trial.inHand.deliveries, d)
	}
	d.setState(r.State)
}

func (d *delivery) setState(state string) {
	if d.state == record.Pending {
		d.event.pending--
	}
	if state == record.Pending {
		d.event.pending++
	}
	d.state = state
}

func (j *Judge) addAttempt(a *record.Attempt) {
	e := j.events[a.EventID]
	if e == nil {
		return
	}
	genuine := isGenuine(a)
	j.noteAnswer(a, genuine)
	if genuine {
		j.arrive(e, a)
	} else if a.Refused() || a.Error == record.ErrClosed {
		e.refusal = a
	}
	t := e.trial
	if t == nil {
		return
	}
	j.current, t.lastSent = t, j.now
	switch {
	case a.Extra() && a.WaitS > 0: // it was made again after its Retry-After
	case a.Injected == record.ByStep:
		j.addRequest(t, a)
	case a.Extra():
		t.inHand.injected = append(t.inHand.injected, a)
	default:
		j.addDeliveryAttempt(a)
	}
}

// isGenuine reports whether a request reached the receiver as one that it may act on.
func isGenuine(a *record.Attempt) bool {
	switch a.Injected {
	case record.ByStep:
		return !a.Counterfeit
	case "", record.ByControl, sender.Duplicate, sender.Reorder, sender.LostAnswer:
		return true
	}
	return false
}

// arrive notes that a genuine request for e reached the receiver.
func (j *Judge) arrive(e *event, a *record.Attempt) {
	j.reach(e)
	switch {
	case e.accepted > 0:
		e.resent, e.between = true, len(j.taken)-e.place
	case a.Accepted() || a.Injected == sender.LostAnswer:
		e.answer = a
		j.accept(e)
	default:
		e.failures++
	}
}

func (j *Judge) reach(e *event) {
	e.card.stirred[e] = true
	if e.arrived == 0 {
		e.arrived = j.now
		j.faults.inHand = append(j.faults.inHand, e)
		e.disturbed = e.disturbed || j.faults.broken > 0
	}
}

func (j *Judge) accept(e *event) {
	e.accepted = j.now
	j.taken = append(j.taken, e)
	e.place = len(j.taken)
}

// addRequest keeps a step's request. If it was made again because a limiter or a
// proxy had answered in the receiver's place, the earlier answers are dropped.
func (j *Judge) addRequest(t *trial, a *record.Attempt) {
	requests := t.inHand.requests
	for j.health.askedSince && len(requests) > 0 {
		last := requests[len(requests)-1]
		if last.DeliveryID != a.DeliveryID {
			break
		}
		if !sender.Throttled(a) {
			j.noteLimiter(last)
		}
		requests = requests[:len(requests)-1]
	}
	j.health.askedSince = false
	t.inHand.requests = append(requests, a)
}

func (j *Judge) addDeliveryAttempt(a *record.Attempt) {
	d := j.deliveries[a.DeliveryID]
	if d == nil {
		return
	}
	d.attempts = append(d.attempts, a)
	if a.Outcome == record.Succeeded || a.Outcome == record.Exhausted {
		d.setState(a.Outcome)
	}
	if w := j.webhooks[a.WebhookID]; w != nil {
		w.failures = a.Failures
	}
	if !a.Simulated() && j.faults.last < d.event.trial.began {
		j.noteLimiter(a)
	}
}

// Forget drops all trials, and all events but the first control, so that a long
// run needs no more memory than a short one.
func (j *Judge) Forget() {
	first := j.sources.firstControl
	now := j.now
	j.history = newHistory()
	j.now = now
	j.faults.inHand, j.faults.trial = nil, nil
	j.sources.gone = 0
	if first != nil {
		j.events[first.EventID] = first
		if first.work.vanished() {
			j.sources.gone = 1
		}
	}
}

// label names the event in a finding.
func (e *event) label() string {
	name := e.EventType
	if e.trial != nil && e.step().As != "" && len(e.trial.steps[e.Step].events) == 1 {
		name = e.step().As
	}
	return name + " (" + e.EventID + ")"
}

// step returns the step that made a trial's event.
func (e *event) step() *scenarios.Step { return e.trial.scenario.Steps[e.Step] }

// superseded reports whether the receiver has taken a newer event for its card,
// and so may skip this one.
func (e *event) superseded() bool {
	return slices.ContainsFunc(e.card.events[e.rank+1:], func(newer *event) bool { return newer.arrived > 0 })
}
