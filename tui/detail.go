package tui

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/ledger"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	labelWidth = 10
	// maxShown is the most characters shown of one body.
	maxShown = 64 << 10
)

// document is the detail of a request or a result, laid out for a width.
type document struct {
	ruler
	// It is kept while these stay the same, since a body may be too long to lay
	// out for each frame. Of is the selected request or result.
	of               any
	width, incidents int
	title            string
	lines            []string
}

// detail returns the document of the selection.
func (m *model) detail(width int) *document {
	var of any
	d, i := m.delivery, m.chosenTry()
	switch {
	case m.onResults() && m.verdict != nil && m.verdict.Result != nil:
		of = m.verdict.Result
	case !m.onResults() && i >= 0:
		of = d.Attempts[i]
	}
	doc := &m.document
	if of != nil && of == doc.of && width == doc.width && m.run.Incidents == doc.incidents {
		return doc
	}
	*doc = document{ruler: m.ruler, of: of, width: width, incidents: m.run.Incidents, title: heading.on("detail")}
	switch of := of.(type) {
	case *record.Result:
		doc.result(of, m.run.plan.OutputFiles)
	case *ledger.Attempt:
		doc.attempt(d, of)
	default:
		if m.onResults() && m.verdict != nil {
			doc.title = heading.on(m.verdict.id)
			doc.field("Status", dim, "It has no result yet. That something did not happen is known only at the end.")
		} else if !m.onResults() && d != nil {
			doc.title = heading.on(deliveryTitle(d) + " " + d.EventType)
			status := "No attempt has been made."
			if d.Made > 0 {
				status = text.Count(d.Made, "attempt", "attempts") + " failed before the server restarted."
			}
			doc.field("Status", plain, status)
			doc.ids(d)
		}
	}
	return doc
}

func (doc *document) field(label string, i ink, value string) {
	if value != "" {
		value = text.Clip(value, maxShown)
		lead := " " + doc.fit(dim.on(label), max(labelWidth, len(label)+1))
		doc.lines = append(doc.lines, doc.hang(lead, doc.wrap(i, value, doc.width-doc.cells(lead)-1))...)
	}
}

func (doc *document) section(title, note string) {
	doc.lines = append(doc.lines, "", " "+heading.on(title)+"  "+dim.on(note))
}

// verbatim adds text as it is, but for what a terminal would act on.
func (doc *document) verbatim(i ink, s string) {
	shown := text.Clip(s, maxShown)
	for _, line := range text.Lines(shown) {
		for _, part := range doc.fold(i, line, doc.width-2) {
			doc.lines = append(doc.lines, " "+part)
		}
	}
	if shown != s {
		doc.lines = append(doc.lines, dim.on(fmt.Sprintf(" Only the start of these %d bytes is shown.", len(s))))
	}
}

// message adds an HTTP head, with the names of its headers set off, and a body.
func (doc *document) message(first ink, head, body string) {
	for n, line := range text.Lines(head) {
		name, _, _ := strings.Cut(line, ":")
		if n == 0 {
			doc.verbatim(first, line)
			continue
		}
		at := len(doc.lines)
		doc.verbatim(plain, line)
		if len(doc.lines) > at {
			doc.lines[at] = strings.Replace(doc.lines[at], name+":", dim.on(name+":"), 1)
		}
	}
	if body != "" {
		doc.lines = append(doc.lines, "")
		doc.verbatim(plain, body)
	}
}

func (doc *document) ids(d *ledger.Delivery) {
	doc.field("Event", plain, d.EventID)
	doc.field("Delivery", plain, fmt.Sprintf("%d to %s", d.ID, hookTitle(d.Webhook)))
}

func (doc *document) attempt(d *ledger.Delivery, t *ledger.Attempt) {
	a := d.Record(t)
	which := fmt.Sprintf("attempt %d of %d", a.Attempt, sender.MaxAttempts)
	if a.Extra() {
		which = "extra request: " + a.Injected
	}
	doc.title = heading.on(deliveryTitle(d)+" "+d.EventType) + "  " + bold.on(which)
	doc.field("Answer", answerInk(t), fmt.Sprintf("%s %s in %s, at +%s", answerSign(t), a.Answer(), record.Latency(a.DurationMS), record.Span(a.ElapsedS)))
	doc.field("Meaning", plain, describe.Why(a))
	doc.field("Outcome", plain, a.Next())
	if t.Whole != nil && t.Failed() {
		var found diagnosis.Diagnosis
		if a.Extra() {
			found = diagnosis.OfInjection(a)
		} else if !a.Simulated() {
			found = diagnosis.OfAnswer(a)
		}
		doc.field("Cause", plain, found.Cause)
		doc.field("Fix", plain, found.Fix)
	}
	doc.ids(d)
	doc.incidentsAround(d, t)
	if t.Whole == nil {
		doc.lines = append(doc.lines, "")
		doc.field("Dropped", waiting, fmt.Sprintf("The screen keeps the request and response of the latest %d failures and %[1]d successes, "+
			"or fewer if they are large. A journal (--journal) has them all.", maxExchanges))
		return
	}
	doc.exchange(a)
}

// incidentsAround adds the incidents since the request before t, and up to the next.
func (doc *document) incidentsAround(d *ledger.Delivery, t *ledger.Attempt) {
	var around []*ledger.Incident
	passed := false
	for other, incident := range d.Timeline() {
		if other != nil && passed {
			break
		}
		switch {
		case incident != nil:
			around = append(around, incident)
		case other == t:
			passed = true
		default:
			around = nil
		}
	}
	if len(around) > 0 {
		doc.section("Behind the receiver", "around this request")
	}
	for _, incident := range around {
		h := describe.Incident(incident.Record)
		doc.field(h.Label, incidentInks[h.Tone], h.Words)
	}
}

// exchange adds the response, which is usually the shorter and the reason to
// look, then the request and what was signed in it.
func (doc *document) exchange(a *record.Attempt) {
	note, sent := "", ""
	switch a.Injected {
	case sender.Outage, sender.Scripted:
		note, sent = "simulated", "not sent: its answer was simulated"
	case sender.LostAnswer:
		note = "treated as lost"
	}
	doc.section("Response", note)
	if r := a.Response; r == nil {
		doc.verbatim(bad, strings.TrimSuffix(a.Answer()+": "+a.Detail, ": "))
	} else {
		var head strings.Builder
		fmt.Fprintln(&head, r.Status, http.StatusText(r.Status))
		for _, h := range r.Headers {
			fmt.Fprintf(&head, "%s: %s\n", text.Safe(h.Name), text.Safe(h.Value))
		}
		doc.message(bold, head.String(), r.Body)
		if r.Truncated {
			doc.verbatim(dim, "The body was too long or did not end.")
		}
	}
	doc.section("Request", sent)
	if len(a.Request.Headers) == 0 {
		doc.verbatim(waiting, "The server no longer holds this request.")
		return
	}
	head, body, _ := strings.Cut(a.Request.HTTP(), "\r\n\r\n")
	doc.message(bold, head, body)

	headers := a.Request.Headers
	stamp := headers.Get(signature.TimestampHeader)
	doc.section("Signed for "+signature.StandardHeader, "key: the secret after whsec_, base64url-decoded")
	doc.verbatim(plain, headers.Get(signature.IDHeader)+"."+stamp+"."+body)
	doc.section("Signed for "+signature.LegacyHeader, "key: the whole secret, whsec_ included")
	doc.verbatim(plain, stamp+"."+body)
	if a.Extra() && a.Injected != sender.Duplicate && a.Injected != sender.TestEvent {
		doc.lines = append(doc.lines, "")
		doc.field("Note", dim, "These are the strings that a receiver checks. An extra request may be signed otherwise on purpose.")
	}
}
