package play

import (
	"errors"
	"math"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
)

// numbering makes the sequence rise through the whole run. Each trial has webhooks
// of its own, and the receiver takes them all for one.
type numbering struct {
	next int64
	// numberer is the trial that has numbered an event last.
	numberer *trial
	// gapless is set once the receiver has refused a gap, so that it is given no more.
	gapless bool
}

// nextSequence returns a sequence above all that have been used.
func (p *Player) nextSequence() int64 {
	if p.gapless {
		return p.receiver().HighestSequence + 1
	}
	for _, w := range p.engine.Webhooks() {
		p.noteSequence(w.NextSequence)
	}
	return p.next
}

// noteSequence leaves out one that a scenario has made huge on purpose.
func (p *Player) noteSequence(next int64) {
	if next <= math.MaxInt32 {
		p.next = max(p.next, next)
	}
}

// renumber lets a trial's webhooks catch up with the others, and then leave a gap.
func (p *Player) renumber(step activeStep, ids []string, gap int) error {
	behind := p.gapless || p.numberer != step.trial
	if !behind && gap == 0 {
		return nil
	}
	p.numberer = step.trial
	next := p.nextSequence()
	for _, id := range ids {
		w, _ := p.engine.Webhook(id)
		sequence := w.NextSequence
		if behind && (p.gapless || sequence < next) {
			sequence = next
		}
		sequence += int64(gap)
		if sequence == w.NextSequence {
			continue
		}
		if err := p.engine.Update(id, func(w *sender.Webhook) { w.NextSequence = sequence }); err != nil {
			return err
		}
	}
	return nil
}

func (p *Player) addWebhook(scenario string, spec scenarios.Webhook) (id string, err error) {
	w := sender.Webhook{
		Name:         spec.Name,
		Scenario:     scenario,
		Target:       p.Subject.Target,
		Events:       spec.Events,
		Secret:       p.secrets[0],
		Thin:         spec.Payload == "thin" || spec.Payload == "" && p.Thin,
		NextSequence: p.nextSequence(),
	}
	if spec.OtherSecret {
		w.Secret = signature.Generate()
	}
	if spec.Path != "" {
		if w.Target, err = w.Target.WithPath(spec.Path); err != nil {
			return "", err
		}
	}
	w, err = p.engine.AddWebhook(w)
	return w.ID, err
}

// retire drops a webhook, unless the receiver has deleted it through the API.
func (p *Player) retire(id string) error {
	w, _ := p.engine.Webhook(id)
	p.noteSequence(w.NextSequence)
	if err := p.engine.Retire(id); !errors.Is(err, sender.ErrNoWebhook) {
		return err
	}
	return nil
}

func (p *Player) retireAll(t *trial) (err error) {
	for _, id := range t.webhooks {
		if failed := p.retire(id); failed != nil {
			err = failed
		}
	}
	clear(t.webhooks)
	return err
}

// webhookIDs returns the ids of the named webhooks, or of all.
func (t *trial) webhookIDs(names []string) []string {
	var ids []string
	for _, spec := range t.Scenario.Webhooks {
		if len(names) == 0 || slices.Contains(names, spec.Name) {
			ids = append(ids, t.webhooks[spec.Name])
		}
	}
	return ids
}
