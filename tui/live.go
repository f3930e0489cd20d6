package tui

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Controls are the actions on webhooks. Under serve they go through the server,
// which stores them.
type Controls interface {
	// Publish sends one event of each name, all about one new card.
	Publish(names []string, inject sender.Injections) error
	Resume(webhookID string) error
	Redeliver(webhookID string, deliveryID int64) error
	Rotate(webhookID string, secret *signature.Secret, overlap time.Duration) error
}

// Live is what the user may do to a running engine. Its functions are called
// one at a time, and may add to the Feed.
type Live struct {
	Webhooks Controls
	Clock    interface {
		Skip()
		Hold(held bool)
		SetPace(sender.Pace)
	}
	// Events are the names that Publish takes.
	Events []string
	// Answer, if set, makes the receiver give one answer, or its own for nil.
	Answer func(*sender.Answer)
}

// acts lists the keys that act on the engine.
func (m *model) acts() []command {
	if m.live == nil {
		return nil
	}
	commands := []command{
		bind("e", "e", "send an event", just(m.eventMenu)),
		bind("i", "i", "choose its injections", just(m.injectionMenu)),
		bind("s", "s", "skip the wait", m.skip),
		bind("space", "space", "hold the clock, let it go", m.hold),
		bind("+ =", "+ -", "a faster, a slower pace", func() tea.Cmd { return m.repace(true) }),
		bind("- _", "", "", func() tea.Cmd { return m.repace(false) }),
		bind("u", "u", "resume the webhook", m.resume),
		bind("r", "r", "redeliver the selected", m.redeliver),
		bind("o", "o", "rotate the secret", m.rotate),
	}
	if m.run.plan.Command == "serve" {
		commands = append(commands, bind("b", "b", "show the address and key", just(func() { m.aside = true })))
	}
	if m.live.Answer != nil {
		commands = append(commands, bind("a", "a", "set the receiver's answer", just(m.answerMenu)))
	}
	return commands
}

// act runs do after the actions before it. It must run off the event loop, since
// the engine emits records, which go to the feed, from inside its methods.
func (m *model) act(words string, do func() error) tea.Cmd {
	before, done := m.acting, make(chan struct{})
	m.acting = done
	return func() tea.Msg {
		defer close(done)
		if before != nil {
			<-before
		}
		return doneMsg{words, do()}
	}
}

func (m *model) skip() tea.Cmd {
	return m.act("", func() error { m.live.Clock.Skip(); return nil })
}

// hold and repace change the clock on the board at once, so that a second press
// builds on the first even before the engine's record of that has come.
func (m *model) hold() tea.Cmd {
	held := !m.run.clock.Held
	m.run.clock.Held = held
	return m.act("", func() error { m.live.Clock.Hold(held); return nil })
}

var paces = []sender.Pace{
	sender.Instant, sender.Pace(100 * time.Millisecond), sender.Pace(300 * time.Millisecond),
	sender.Pace(time.Second), sender.Pace(3 * time.Second), sender.Pace(10 * time.Second), sender.Real,
}

func (m *model) repace(faster bool) tea.Cmd {
	pace, _ := sender.ParsePace(m.run.clock.Pace) // the engine wrote it
	i, exact := slices.BinarySearch(paces, pace)
	if faster {
		i--
	} else if exact {
		i++
	}
	pace = paces[max(min(i, len(paces)-1), 0)]
	m.run.clock.Pace = pace.String()
	words := "Each wait now takes at most " + pace.String() + " of real time."
	switch pace {
	case sender.Instant:
		words = "Every wait is now skipped."
	case sender.Real:
		words = "Waits now take as long as in production."
	}
	return m.act(words, func() error { m.live.Clock.SetPace(pace); return nil })
}

// chosenHook returns the webhook of the selected delivery, or the first.
func (m *model) chosenHook() *ledger.Webhook {
	switch {
	case m.delivery != nil && m.delivery.Webhook.State != record.Deleted:
		return m.delivery.Webhook
	case len(m.run.Webhooks) > 0:
		return m.run.Webhooks[0]
	}
	return nil
}

func (m *model) resume() tea.Cmd {
	h := m.chosenHook()
	if h == nil || h.State == record.Active {
		i := slices.IndexFunc(m.run.Webhooks, func(h *ledger.Webhook) bool { return h.State != record.Active })
		if i < 0 {
			m.say(plain, "No webhook is paused or disabled.")
			return nil
		}
		h = m.run.Webhooks[i]
	}
	id := h.WebhookID
	return m.act("Resumed "+hookTitle(h)+": its queue goes out in order.", func() error { return m.live.Webhooks.Resume(id) })
}

func (m *model) redeliver() tea.Cmd {
	d := m.delivery
	if d == nil || d.State == "" || m.onResults() {
		m.say(plain, "Select a delivery to redeliver.")
		return nil
	}
	webhookID, id := d.Webhook.WebhookID, d.ID
	m.following = true
	return m.act("Queued "+deliveryTitle(d)+" again: a new delivery with the same webhook-id.", func() error { return m.live.Webhooks.Redeliver(webhookID, id) })
}

// rotate shows the new secret first, so that the user can give it to the receiver.
func (m *model) rotate() tea.Cmd {
	h := m.chosenHook()
	if h == nil {
		m.say(plain, "There is no webhook to rotate.")
		return nil
	}
	id, overlap := h.WebhookID, simtime.Format(sender.DefaultOverlap)
	secret := signature.Generate()
	m.show(&menu{
		title: "Rotate the secret of " + hookTitle(h),
		note:  "Give your receiver the new secret before the overlap ends. It is shown only now: " + secret.Reveal(),
		items: []item{{"rotate", "both secrets sign for " + overlap}},
		choose: func(int) tea.Cmd {
			rotate := func() error { return m.live.Webhooks.Rotate(id, secret, sender.DefaultOverlap) }
			return tea.Batch(tea.SetClipboard(secret.Reveal()), m.act("Rotated, and copied the new secret. Both sign for "+overlap+".", rotate))
		},
	})
	return nil
}

func (m *model) eventMenu() {
	var items []item
	var choices [][]string
	var life []string
	for _, name := range m.live.Events {
		items, choices = append(items, item{name: name}), append(choices, []string{name})
		if strings.HasPrefix(name, "card.") {
			life = append(life, name)
		}
	}
	if len(life) > 1 {
		items, choices = append(items, item{"a card's life", fmt.Sprintf("all %d card events, about one card", len(life))}), append(choices, life)
	}
	m.show(&menu{title: "Send an event", items: items, choose: func(i int) tea.Cmd {
		words, inject := "Published "+strings.Join(choices[i], ", ")+".", maps.Clone(m.inject)
		if !slices.ContainsFunc(m.run.Webhooks, func(h *ledger.Webhook) bool { return h.State != record.Disabled }) {
			words = "Published, but there is no enabled webhook to deliver it to."
		}
		m.following = true
		return m.act(words, func() error { return m.live.Webhooks.Publish(choices[i], inject) })
	}})
}

var injectionHelp = map[string]string{
	sender.Duplicate:  "after a success, the same event again",
	sender.Reorder:    "changes places with the next event in the queue",
	sender.Stale:      "first a copy signed 10 minutes ago",
	sender.Future:     "first a copy signed 10 minutes ahead",
	sender.Forged:     "first a copy signed with another secret",
	sender.LostAnswer: "the first 2xx is lost, and the attempt retried",
}

func (m *model) injectionMenu() {
	names := sender.InjectionNames()
	var items []item
	for _, name := range names {
		items = append(items, item{name, injectionHelp[name]})
	}
	m.show(&menu{
		title: "Inject into the events that you send", items: items, stays: true,
		ticked: func(i int) bool { return m.inject[names[i]] > 0 },
		choose: func(i int) tea.Cmd {
			m.inject[names[i]] = 1 - m.inject[names[i]]
			if m.inject[names[i]] == 0 {
				delete(m.inject, names[i])
			}
			return nil
		},
	})
}

var answers = []struct {
	item
	answer *sender.Answer
}{
	{item{"as usual", "verifies, and answers as the story has it"}, nil},
	{item{"204", "accepts"}, &sender.Answer{Status: 204}},
	{item{"500", "fails, so Sursa retries"}, &sender.Answer{Status: 500}},
	{item{"429, Retry-After 2h", "asks for time"}, &sender.Answer{Status: 429, RetryAfter: 2 * time.Hour}},
	{item{"503, Retry-After 3d", "asks for more than the 24h that Sursa grants"}, &sender.Answer{Status: 503, RetryAfter: 3 * simtime.Day}},
	{item{"302", "redirects, which is a failure"}, &sender.Answer{Status: 302}},
	{item{"410", "disables the webhook"}, &sender.Answer{Status: 410}},
}

func (m *model) answerMenu() {
	var items []item
	for _, a := range answers {
		items = append(items, a.item)
	}
	m.show(&menu{
		title: "The receiver answers", items: items, at: m.answer,
		ticked: func(i int) bool { return i == m.answer },
		choose: func(i int) tea.Cmd {
			m.answer = i
			return m.act("The receiver now answers "+answers[i].name+".", func() error { m.live.Answer(answers[i].answer); return nil })
		},
	})
}
