package play

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// answerCall answers and records a call to an outbound service.
func (p *Player) answerCall(service string, c subject.Call) sender.Answer {
	call := &record.Call{Service: service, Method: c.Method, Key: digest(c.IdempotencyKey), Digest: digest(c.Address + c.Body)}
	call.EventIDs, call.Excerpt = p.index().Find(c.Body + "\n" + c.Address + "\n" + c.Headers)
	call.ByTitle = !slices.ContainsFunc(call.EventIDs, func(id string) bool { return strings.Contains(c.Body+c.Address+c.Headers, id) })
	answer := sender.Answer{Status: http.StatusOK}
	if t := p.traffic.trap(); t != nil {
		p.traffic.with(func() { answer = t.answerCall(service, call.EventIDs, answer) })
	}
	switch {
	case c.Broken:
		answer = sender.Answer{Status: http.StatusServiceUnavailable}
	case answer.Status/100 == 2 && c.PassOn != nil:
		answer.Status = c.PassOn()
	}
	call.Status, call.ElapsedS = answer.Status, p.engine.Now().Seconds()
	p.Emit(call)
	return answer
}

// digest stands for text that may hold a credential, and only has to be compared.
func digest(text string) string {
	if text == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// NoteAPICall records a call to Sursa's API.
func (p *Player) NoteAPICall(method, path string, status int) {
	call := &record.Call{Service: record.ServiceAPI, Method: method, Path: path, Status: status, ElapsedS: p.engine.Now().Seconds()}
	p.mu.Lock()
	if i := slices.IndexFunc(p.apiErrors, func(a sender.Answer) bool { return a.Status == status }); i >= 0 {
		p.apiErrors, call.Scripted = slices.Delete(p.apiErrors, i, i+1), true
	}
	p.mu.Unlock()
	p.Emit(call)
}

func (p *Player) scriptAPI(answers []sender.Answer) {
	errors := slices.DeleteFunc(slices.Clone(answers), func(a sender.Answer) bool { return a.Status/100 == 2 })
	p.mu.Lock()
	p.apiErrors = errors
	p.mu.Unlock()
	p.API.Script(answers)
}

// awaitAPIErrors waits for the API's errors to be met, and
// then puts the API back as it was.
func (p *Player) awaitAPIErrors(ctx context.Context, t *trial) error {
	if p.API == nil {
		return nil
	}
	defer p.API.SetFeedPage(0)
	defer p.scriptAPI(nil)
	return p.awaitScriptedCalls(ctx, t)
}

// awaitScriptedCalls gives a trial's last event the time to meet the errors that are left.
func (p *Player) awaitScriptedCalls(ctx context.Context, t *trial) error {
	a := p.receiver().Delivery
	if a == nil || a.Scenario != t.Scenario.ID || t.Scenario.Has(scenarios.Reconcile) {
		return nil
	}
	return p.awaitHandled(ctx, a.EventID, min(p.settle(false), 3*time.Second), func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return len(p.apiErrors) == 0
	})
}
