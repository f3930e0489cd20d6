package judge

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/health"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// history is what was made and sent, and what came back.
type history struct {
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
	// controls holds the control events that the receiver may still have in hand.
	controls []*event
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
	// known is set if it is listed as a known failure.
	known bool
	// skip says why it was not played, and diagnosis what experiments have shown of its failure.
	skip      *record.Progress
	diagnosis *record.Diagnosis
	// began, and lastSent, which is its latest request.
	began, lastSent health.Moment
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
	// assertions are yet to be judged. Those from index fresh on have not been waited for.
	assertions []*assertion
	fresh      int
	// open holds those that were met and could yet be broken.
	open []*assertion
	// controls is the assertion on the control events that it answers for.
	controls *assertion

	over, ended, doubted bool
	// shuffled is set once a step has sent its cards' events in every order.
	shuffled bool
	// metAPIError is set once a call has met an error of an api step.
	metAPIError bool
	// void is set if the receiver had stopped serving when the trial was answered.
	void bool
	// blamed is set if that was its own doing.
	blamed bool
}

// sent is all that one step did.
type sent struct {
	events     []*event
	deliveries []*delivery
	requests   []*record.Attempt
	// throttled is the answer to a request that is about to be sent again.
	throttled *record.Attempt
	injected  []*record.Attempt
	processes []*record.Process
	faults    []*record.Fault
	apiCalls  []*record.Call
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

func (h *history) addScenario(r *record.Scenario) {
	sc, _ := r.Parsed.(*scenarios.Scenario) // Replay fills it in for a journal
	t := &trial{
		scenario: sc,
		known:    r.Known,
		steps:    make([]sent, len(sc.Steps)),
		named:    map[string]int{},
		owed:     map[int]*scenarios.Expectation{},
	}
	t.controls = &assertion{condition: kept{by: t}, trial: t, step: &scenarios.Step{}, optional: true}
	h.trials[r.Trial] = t
}

// assign gives a step what was sent since the step before.
func (t *trial) assign(index int) {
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

// forget drops all trials, and all events but the first control, so that a long
// run needs no more memory than a short one.
func (j *Judge) forget() {
	first := j.sources.firstControl
	j.history = newHistory()
	j.faults.inHand, j.faults.trial = nil, nil
	j.sources.gone = 0
	if first != nil {
		j.events[first.EventID] = first
		if first.work.vanished() {
			j.sources.gone = 1
		}
	}
}
