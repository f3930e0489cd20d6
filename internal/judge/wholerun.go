package judge

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// reviewed lists the incidents that each value of whole_run reports.
var reviewed = map[scenarios.WholeRun][]diagnosis.Problem{
	scenarios.KeptServing: {diagnosis.Limiter, diagnosis.Slowed},
	scenarios.KeptSecret:  {diagnosis.LeaksSecret, diagnosis.LeaksSignature, diagnosis.LeaksTrace, diagnosis.PrintsSecret},
	scenarios.NoRepeats:   {diagnosis.RepeatsInStore, diagnosis.RepeatsOnFault},
}

// judgeWholeRun reports what has gone wrong in the run that was no one step's fault.
func (j *Judge) judgeWholeRun(t *trial, x *scenarios.Expectation) {
	var found []finding
	if x.WholeRun == scenarios.KeptServing && j.trouble.unexplained != nil {
		found = append(found, j.trouble.unexplained.finding())
	}
	for _, problem := range reviewed[x.WholeRun] {
		if i := slices.IndexFunc(j.trouble.incidents, is(problem)); i >= 0 {
			found = append(found, j.trouble.incidents[i])
		}
	}
	if x.WholeRun == scenarios.NoRepeats && j.faults.judged == 0 {
		why := cmp.Or(j.sources.stalled, "No event of this run met a fault or a kill.")
		found = append(found, untried(diagnosis.PassedOver, why, "a fault", "none was made"))
	}
	for _, f := range found {
		f.Line = x.Line
		f.softenIf(x.Advised)
		t.add(f)
	}
}

// stackTrace matches a frame as Node, Python, Java, Ruby, PHP, .NET and Go print it.
var stackTrace = regexp.MustCompile(`\bat \S.*\.\w+:(line )?\d+|Traceback \(most recent call last\)|\.rb:\d+:in |#\d+ \S+\.php\(\d+\)|goroutine \d+ \[`)

func (j *Judge) noteLeaks(a *record.Attempt) {
	status, problem, actual := record.Fail, diagnosis.LeaksSecret, "it holds the secret, hidden here"
	switch {
	case a.Leaked == "secret":
	case a.Leaked == "signature":
		problem, actual = diagnosis.LeaksSignature, "it holds a valid signature, hidden here"
	case a.Counterfeit && a.Response != nil && !j.trouble.has(diagnosis.LeaksTrace) && stackTrace.MatchString(diagnosis.Gist(a.Response)):
		status, problem, actual = record.Warn, diagnosis.LeaksTrace, "it holds a stack trace"
	default:
		return
	}
	f := newFinding(status, problem, "", "an answer that gives nothing away", a.Answer()+", and "+actual)
	f.Attempt, f.Sent = a, a.EventType+", in "+a.Scenario
	j.trouble.noteIncident(f)
}
