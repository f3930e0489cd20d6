package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// transcript feeds a Judge with records that are written as words. Commands end
// with ; or a line break. An event is made when it is first named, and one named
// CARD.N belongs to that card.
//
//	request E ANSWER    forged E ANSWER    deliver E ANSWER    control E ANSWER
//	make E [TYPE]       played             ended               observed [SENTINEL] [late]
//	handled E=N...      state E=N...       lines E TEXT|TEXT   call E SERVICE STATUS [KEY [BODY]]
//	fired E DO [IN]     mended E           api PATH STATUS     process CHANGE [NAME]
//	halted              proven             suspected           anonymous SERVICE
//	resent              closed             mending             left E STAGE [STATE]
//
// An answer is a status, STATUS:RETRY-AFTER, or an error such as closed.
type transcript struct {
	*Judge
	// focused and known hold for each scenario that is played.
	focused, known bool
	t              *testing.T
	scenario       *scenarios.Scenario
	trial          int
	step           int
	attempts       map[string]int
	deliveries     map[string]int64
	fault          record.Fault
	// Each command takes a millisecond, and so does an attempt, unless "dialled" has begun it earlier.
	nowMS, dialledMS float64
}

// Settings are those of a transcript.
type Settings struct {
	record.Settings
	Focused bool
}

func observing() Settings {
	return Settings{Settings: record.Settings{
		Sources: []string{record.SourceHandled},
		Handles: []string{"card.published"},
		Has:     []string{"handled", "state", "exec", "reconcile", "dependency", "outbound"},
	}}
}

func newTranscript(t *testing.T, s Settings) *transcript {
	tr := &transcript{Judge: New(), focused: s.Focused, t: t, attempts: map[string]int{}, deliveries: map[string]int64{}}
	tr.Add(&s.Settings)
	return tr
}

// report grades a trial, and has its result count.
func (tr *transcript) report(trial int) *record.Result {
	result := tr.Result(trial)
	tr.Add(result)
	return result
}

// play begins a trial of a scenario, adds its records, and returns the trial's number.
func (tr *transcript) play(source, records string) int {
	tr.t.Helper()
	sc, err := scenarios.Library{}.Parse("t.yaml", []byte(source))
	if err != nil {
		tr.t.Fatal(err)
	}
	tr.trial, tr.step, tr.scenario = tr.trial+1, 0, sc
	sc.ID = cmp.Or(sc.ID, fmt.Sprint("trial", tr.trial))
	sc.Focused = tr.focused
	tr.Add(&record.Scenario{Trial: tr.trial, Known: tr.known, Parsed: sc})
	tr.mark(record.Began)
	tr.Add(&record.Webhook{WebhookID: sc.ID, Scenario: sc.ID, Name: "main", State: record.Active})
	tr.feed(records)
	return tr.trial
}

func (tr *transcript) mark(stage record.Stage) {
	tr.Add(&record.Progress{Trial: tr.trial, Scenario: tr.scenario.ID, Stage: stage, Step: tr.step})
}

func (tr *transcript) feed(records string) {
	tr.t.Helper()
	for _, command := range strings.FieldsFunc(records, func(c rune) bool { return c == ';' || c == '\n' }) {
		if words := strings.Fields(command); len(words) > 0 {
			tr.do(words[0], append(words[1:], "", "", ""))
		}
	}
}

func (tr *transcript) do(verb string, args []string) {
	tr.nowMS++
	switch verb {
	case "make":
		tr.make(args[0], args[1], tr.trial)
	case "request", "forged", "deliver", "control":
		tr.attempt(verb, args[0], args[1])
	case "played":
		tr.mark(record.Played)
		tr.step++
	case "ended":
		tr.step = len(tr.scenario.Steps)
		tr.mark(record.Ended)
	case "closed", "mending", "resent", "halted", "proven", "suspected":
		tr.mark(record.Stage(verb))
	case "observed":
		p := &record.Progress{Trial: tr.trial, Stage: record.Observed, Step: tr.step, Sentinel: args[0]}
		if slices.Contains(args, "late") {
			p.WaitedS = 10
		}
		tr.Add(p)
	case "handled", "state":
		reading := &record.Reading{Source: verb, Shows: map[string]record.Showing{}}
		for _, arg := range args {
			if id, n, ok := strings.Cut(arg, "="); ok {
				count, _ := strconv.Atoi(n)
				reading.Shows[id] = record.Showing{IDs: count}
			}
		}
		tr.Add(reading)
	case "lines":
		lines := strings.Split(strings.TrimSpace(strings.Join(args[1:], " ")), "|")
		tr.Add(&record.Reading{Source: "handled", Shows: map[string]record.Showing{args[0]: {IDs: len(lines), Lines: lines}}})
	case "call":
		status, _ := strconv.Atoi(args[2])
		tr.Add(&record.Call{Service: args[1], Status: status, EventIDs: args[:1], Key: args[3], Digest: args[0] + args[4], Timed: record.Timed{AtMS: tr.nowMS}})
	case "dialled":
		tr.dialledMS = tr.nowMS
	case "anonymous":
		tr.Add(&record.Call{Service: args[0], Status: 200})
	case "api":
		status, _ := strconv.Atoi(args[1])
		tr.Add(&record.Call{Service: record.ServiceAPI, Path: "/v1/" + args[0], Status: status, Scripted: status != 200})
	case "fired", "missed":
		tr.make(args[0], "", tr.trial)
		tr.fault = record.Fault{Change: record.FaultChange(verb), EventID: args[0], Do: args[1], In: args[2], At: "2", Words: "at the point"}
		tr.Add(new(tr.fault))
	case "mended":
		tr.fault.Change = record.Mended
		tr.Add(new(tr.fault))
	case "unused":
		tr.Add(&record.Fault{Change: record.Unused, Do: args[0], In: args[1]})
	case "left":
		tr.Add(&record.Leftover{EventID: args[0], Left: record.LeftoverStage(args[1]), Place: &record.Place{In: "DB", Name: "jobs"}, Detail: "state " + args[2], AgedS: 3600})
	case "process":
		tr.Add(&record.Process{Name: cmp.Or(strings.TrimSpace(args[1]+" "+args[2]), "receiver"), Change: record.ProcessChange(args[0]), How: "exit status 1", Output: "last words"})
	default:
		tr.t.Fatalf("unknown command %q", verb)
	}
}

func (tr *transcript) make(id, eventType string, trial int) {
	if tr.events[id] == nil {
		card, _, _ := strings.Cut(id, ".")
		tr.Add(&record.Event{EventID: id, EventType: cmp.Or(eventType, "card.published"), ObjectID: card, Trial: trial, Step: tr.step, Mark: "mk" + id})
	}
}

func (tr *transcript) attempt(verb, id, answer string) {
	a := &record.Attempt{EventID: id, WebhookID: tr.scenario.ID, Injected: record.ByStep, Counterfeit: verb == "forged", Timed: record.Timed{AtMS: tr.nowMS}}
	a.DurationMS, tr.dialledMS = tr.nowMS-cmp.Or(tr.dialledMS, tr.nowMS-1), 0
	if verb == "control" {
		a.Injected = record.ByControl
		tr.make(id, "", 0)
	}
	tr.make(id, "", tr.trial)
	a.EventType = tr.events[id].EventType
	status, retryAfter, _ := strings.Cut(answer, ":")
	if a.Status, _ = strconv.Atoi(status); a.Status == 0 {
		a.Error = answer
	} else {
		a.Response = &record.Response{Status: a.Status}
	}
	if retryAfter != "" {
		a.Response.Headers.Set("Retry-After", retryAfter)
	}
	if tr.deliveries[id] == 0 {
		tr.deliveries[id] = int64(len(tr.deliveries) + 1)
		if verb == "deliver" {
			tr.Add(&record.Delivery{WebhookID: a.WebhookID, DeliveryID: tr.deliveries[id], EventID: id, State: record.Pending})
		}
	}
	tr.attempts[id]++
	a.DeliveryID, a.Attempt = tr.deliveries[id], tr.attempts[id]
	_, wholeSeconds := strconv.Atoi(retryAfter)
	switch {
	case verb == "deliver" && a.Accepted():
		a.Injected, a.Outcome = "", record.Succeeded
	case verb == "deliver":
		a.Injected, a.Outcome = "", record.Retry
	case a.Counterfeit && a.Refused(), !a.Counterfeit && a.Accepted():
		a.Outcome = record.Right
	case wholeSeconds == nil:
		a.Outcome = record.Unverified
	default:
		a.Outcome = record.Wrong
	}
	tr.Add(a)
}

// outcome returns a trial's status with the problem of each finding.
func outcome(r *record.Result) string {
	words := []string{r.Status}
	for _, f := range r.Findings {
		words = append(words, f.Problem)
	}
	return strings.Join(words, " ")
}

func (tr *transcript) verdict() string {
	var s record.Summary
	tr.Add(&record.Progress{Stage: record.Completed})
	tr.Summarise(&s)
	return s.Verdict
}

// judged is a scenario's records with what must be found in them.
type judged struct{ name, records, want string }

func judgeEach(t *testing.T, s Settings, scenario string, cases []judged) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			tr := newTranscript(t, s)
			result := tr.report(tr.play(scenario, c.records))
			want, words, _ := strings.Cut(c.want, ": ")
			said := fmt.Sprintf("%+v", *result)
			if got := outcome(result); got != want || !strings.Contains(said, words) {
				t.Errorf("got %q, want %q\n%s", got, c.want, said)
			}
		})
	}
}
