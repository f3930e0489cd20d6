package scenarios

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/signature"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
)

const (
	// atLeastOnce is "handled: true".
	atLeastOnce = -1
	// noticeCrash is how long a receiver is given to die of a dropped connection.
	noticeCrash = 50 * time.Millisecond

	statusAccepted = "2xx"
	statusRefused  = "refused"
	// statusUnreachable is a refused connection; "refused" is taken by the answer.
	statusUnreachable = "unreachable"
)

var statusWords = []string{
	statusAccepted, "3xx", "4xx", "5xx", statusRefused,
	statusUnreachable, record.ErrTimeout, record.ErrClosed, record.ErrTLS, record.ErrDNS, record.ErrProtocol,
}

// expectation is one map under expect or advise.
type expectation struct {
	line    int
	advised bool
	// about is the step whose events it concerns; event, if set, is their name.
	about *step
	event string
	to    []string
	// atEnd holds it back until the scenario has ended.
	atEnd bool

	// status lists what the last answer may be, and statuses each answer in turn.
	status, statuses  statuses
	attempts, handled *int
	waits             []span
	latency           *time.Duration
	delivery, webhook string
	signatures        int
	state             string
	serving           bool
	// ifObserved drops handled where that cannot be seen.
	ifObserved bool
}

func (x *expectation) onAttempts() bool {
	return x.status != nil || x.statuses != nil || x.attempts != nil || x.waits != nil || x.latency != nil || x.delivery != "" || x.signatures > 0
}

// judgesOutcome reports whether x says how the requests of s are to end, so that
// their success need not go without saying.
func (x *expectation) judgesOutcome(s *step) bool {
	return x.status != nil || x.statuses != nil || x.delivery != "" || x.webhook != "" && x.webhook != record.Active && s.action != doRequest
}

// statuses is a list of answers, each a code, a class or one of statusWords.
type statuses []string

func (s statuses) match(a *record.Attempt) bool {
	return slices.ContainsFunc(s, func(word string) bool {
		switch code := strconv.Itoa(a.Status); {
		case word == statusRefused:
			return a.Refused()
		case a.Error != "":
			return word == a.Error || word == statusUnreachable && a.Error == record.ErrRefused
		default:
			return word == code || word == code[:1]+"xx"
		}
	})
}

func (s statuses) String() string {
	return strings.ReplaceAll(strings.Join(s, " or "), statusRefused, sender.Refused.Words)
}

// harmless reports whether an answer leaves the webhook and the receiver standing.
func harmless(a *record.Attempt) bool { return a.Error == "" && a.Status != http.StatusGone }

// askedForTime reports whether a request ended on a Retry-After that was not waited out.
func askedForTime(a *record.Attempt) bool { return a.Outcome == record.Unverified && a.Error == "" }

// judge holds an expectation of step s against what has happened.
func (t *trial) judge(ctx context.Context, s *step, x *expectation) error {
	if x.atEnd {
		t.owed[s] = x
		return nil
	}
	switch about := x.about; {
	case !x.onAttempts():
	case about.action == doSend || about.action == doRedeliver:
		if x.delivery != "" && x.delivery != record.Pending && !x.advised {
			delete(t.owed, about)
		}
		t.judgeDeliveries(s, x)
	default:
		t.judgeRequests(s, x)
	}
	if x.webhook != "" {
		t.judgeWebhooks(s, x)
	}
	t.watch(s, x)
	if x.serving && t.broke == nil {
		return t.judgeServing(ctx, s, x)
	}
	return nil
}

func (t *trial) judgeWebhooks(s *step, x *expectation) {
	for _, id := range t.webhookIDs(x.to) {
		if w, _ := t.engine.Webhook(id); w.State != x.webhook {
			t.unmet(s, x, "webhook "+w.Name+" "+x.webhook, fmt.Sprintf("%s, after %d failed attempts in a row", w.State, w.Failures), nil)
		}
	}
}

func (t *trial) judgeServing(ctx context.Context, s *step, x *expectation) error {
	if err := sleep(ctx, noticeCrash); err != nil {
		return err
	}
	// Twice, since the first may be answered before the crash is through.
	for range 2 {
		if alive, err := t.alive(ctx); err != nil || !alive {
			t.unmet(s, x, "a receiver that still serves", "it answers no more", nil)
			if t.over = true; t.Process != nil {
				t.lastWords = t.output()
			}
			t.down = true
			return err
		}
	}
	return nil
}

func (t *trial) judgeDeliveries(s *step, x *expectation) {
	ids, judged := t.webhookIDs(x.to), 0
	for _, d := range t.deliveriesOf[x.about] {
		if !slices.Contains(ids, d.WebhookID) {
			continue
		}
		judged++
		var last *record.Attempt
		actual := d.state + ", with no attempt made"
		if n := len(d.attempts); n > 0 {
			last = d.attempts[n-1]
			actual = fmt.Sprintf("%s, after attempt %d got %s", d.state, n, last.Answer())
		}
		switch {
		case x.delivery != "" && x.delivery != d.state:
			t.unmet(s, x, "delivery "+x.delivery, actual, last)
		case x.attempts != nil && *x.attempts != len(d.attempts):
			t.unmet(s, x, "attempts: "+strconv.Itoa(*x.attempts), actual, last)
		case last == nil && (x.status != nil || x.statuses != nil || x.waits != nil || x.latency != nil || x.signatures > 0):
			t.unmet(s, x, "an attempt to judge", actual, nil)
		case last == nil:
		case x.status != nil && !x.status.match(last):
			t.unmet(s, x, x.status.String(), answerOf(last), last)
		default:
			t.judgeAttempts(s, x, d.attempts)
		}
	}
	if judged == 0 && x.delivery != noDelivery && (x.attempts == nil || *x.attempts > 0) {
		t.unmet(s, x, "a delivery", "none was made: the event was lost, or the webhook is disabled or does not subscribe to it", nil)
	}
}

func (t *trial) judgeRequests(s *step, x *expectation) {
	ids := t.webhookIDs(x.to)
	answers := slices.DeleteFunc(slices.Clone(t.requestsOf[x.about]), func(a *record.Attempt) bool { return !slices.Contains(ids, a.WebhookID) })
	if len(answers) == 0 {
		t.unmet(s, x, "a request to judge", "none was sent", nil)
		return
	}
	excused := x.about.tamper.copies > 1 && slices.ContainsFunc(answers, x.status.match)
	for _, a := range answers {
		switch {
		case x.status == nil, x.status.match(a), excused && harmless(a):
		case askedForTime(a):
			t.unanswered(s, x, a)
		default:
			t.unmet(s, x, x.status.String(), answerOf(a), a)
		}
	}
	t.judgeAttempts(s, x, answers)
}

// judgeAttempts holds what concerns each of a run of attempts against them.
func (t *trial) judgeAttempts(s *step, x *expectation, attempts []*record.Attempt) {
	last := attempts[len(attempts)-1]
	var answers, waits []string
	sameAnswers, sameWaits := len(attempts) == len(x.statuses), true
	for i, a := range attempts {
		answers = append(answers, a.Answer())
		sameAnswers = sameAnswers && x.statuses[i:i+1].match(a)
		if a.Outcome == record.Retry {
			wait, n := simtime.FromSeconds(a.WaitS), len(waits)
			sameWaits = sameWaits && n < len(x.waits) && x.waits[n].least <= wait && wait <= x.waits[n].most
			waits = append(waits, simtime.Format(wait))
		}
		if took := simtime.FromSeconds(a.DurationMS / 1000); x.latency != nil && took > *x.latency && a.Error == "" {
			t.unmet(s, x, "an answer within "+simtime.Format(*x.latency), a.Answer()+" after "+record.Latency(a.DurationMS), a)
		}
	}
	if x.statuses != nil && !sameAnswers {
		t.unmet(s, x, "the answers "+strings.Join(x.statuses, ", "), strings.Join(answers, ", "), last)
	}
	if x.waits != nil && (!sameWaits || len(waits) != len(x.waits)) {
		expected := make([]string, len(x.waits))
		for i, wait := range x.waits {
			expected[i] = wait.words
		}
		t.unmet(s, x, "the waits "+strings.Join(expected, ", "), "the waits ["+strings.Join(waits, ", ")+"]", last)
	}
	if n := len(strings.Fields(last.Request.Headers.Get(signature.StandardHeader))); x.signatures > 0 && n != x.signatures {
		t.unmet(s, x, "signatures: "+strconv.Itoa(x.signatures), strconv.Itoa(n), last)
	}
}
