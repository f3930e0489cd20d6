package judge

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func (j *Judge) addProcess(p *record.Process) {
	if t := j.current; t != nil {
		t.inHand.processes = append(t.inHand.processes, p)
	}
	switch p.Change {
	case record.Started:
		j.reportSilentDeath()
		j.sources.started()
	case record.Killed, record.Terminated:
		j.sources.stopped()
	case record.Died:
		j.died(p)
	case record.Wrote:
		if e := j.events[p.EventID]; e != nil {
			e.output = p.Output
		}
	case record.PrintedSecret:
		j.trouble.noteIncident(newFinding(record.Warn, diagnosis.PrintsSecret, "", "output without the secret", nameOf(p)+" printed it"))
	}
}

func (j *Judge) died(p *record.Process) {
	j.sources.stopped()
	if !j.Receiver.Faulted && !j.Receiver.Secretless {
		j.trouble.silentDeath = &Breakdown{Problem: diagnosis.Died, Requests: j.Receiver.Requests, death: p, output: p.Output}
	}
	switch t := j.faults.trial; {
	case t == nil, t.has(diagnosis.EndsOnError):
	case j.faults.latest.Do == scenarios.FaultError && strings.HasPrefix(p.Name, "worker"):
		// Celery does so by design, and its users cannot change that.
		j.note("A worker ended when a write was refused. It was started again, so in production something must restart it too.")
	default:
		f := newFinding(record.Warn, diagnosis.EndsOnError, "", "a receiver that outlives the error", nameOf(p)+" died: "+p.How)
		f.output = p.Output
		t.add(withFault(f, t, j.faults.latest))
	}
}

// reportSilentDeath reports a death that came just before a restart, and so halted nothing.
func (j *Judge) reportSilentDeath() {
	h := &j.trouble
	switch {
	case h.silentDeath == nil, j.current == nil:
	case j.current.scenario.Focused:
		h.unexplained = cmp.Or(h.unexplained, h.silentDeath)
	default:
		j.current.add(h.silentDeath.finding())
	}
	h.silentDeath = nil
}

// judgeProcesses looks at how the user's commands fared in a step.
func (j *Judge) judgeProcesses(t *trial, index int) {
	step := t.scenario.Steps[index]
	for _, p := range t.steps[index].processes {
		var f finding
		switch {
		case p.Change == record.Survived:
			f = untried(diagnosis.OutOfReach, "", "a restart of the receiver", "it still listens after its processes were killed")
		case p.Change == record.NotStarted && step.Secret != "" && step.Secret != scenarios.SecretURLSafe:
			continue // not to start without a secret is right
		case p.Change == record.NotStarted:
			f = notStarted(p)
			f.Advice = stepAdvice(step).Or(f.Advice)
		case p.Name == reconcileName:
			j.judgeReconcile(t, index, p)
			continue
		default:
			continue
		}
		f.Line = step.Line
		t.stop(f)
	}
}

// nameOf gives "the receiver", but "worker 1".
func nameOf(p *record.Process) string {
	if strings.ContainsAny(p.Name, "0123456789") {
		return p.Name
	}
	return "the " + p.Name
}

func notStarted(p *record.Process) finding {
	f := newFinding(record.Fail, diagnosis.NotStarted, "", "a "+p.Name+" that starts", p.How)
	f.Advice, f.output, f.grave = diagnosis.OfStart(p.How, p.Output).Advice(), p.Output, true
	return f
}

// judgeReconcile judges a run of the reconciler, which may fail only if the API did.
func (j *Judge) judgeReconcile(t *trial, index int, p *record.Process) {
	var feedError *record.Call
	metError := false
	for _, c := range t.steps[index].apiCalls {
		metError = metError || c.Scripted
		if strings.HasSuffix(c.Path, "/webhook-events") {
			feedError = nil
			if c.Scripted {
				feedError = c
			}
		}
	}
	// A reconciler reads the events of the other trials too.
	for _, e := range j.events {
		if e.trial != nil && e.step().Action == scenarios.Send {
			e.resent, e.reconciled = e.resent || e.reconciled || e.accepted > 0, true
			e.lastArrived = j.Receiver.Now
		}
	}
	var f finding
	switch {
	case p.Change == record.Failed && metError:
		return
	case p.Change == record.Failed:
		f = newFinding(record.Fail, diagnosis.ReconcileFailed, p.How, "a reconciliation that succeeds", p.How)
	case feedError != nil:
		answer := fmt.Sprint(feedError.Status, " ", http.StatusText(feedError.Status))
		f = newFinding(record.Fail, diagnosis.IgnoresFeedError, answer, "another try, or an exit code that is not 0", "exit code 0 after "+answer)
	default:
		for _, e := range t.events {
			if e.step().Action == scenarios.Send && e.accepted == 0 {
				j.reach(e)
				j.accept(e)
			}
		}
		return
	}
	f.Line, f.output = t.scenario.Steps[index].Line, p.Output
	t.stop(f)
}

const reconcileName = "reconcile"
