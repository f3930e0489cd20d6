package sender_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func failures(n int, then ...string) []string {
	return append(slices.Repeat([]string{"500"}, n), then...)
}

// firstAttempt returns the record of one attempt that gets the answer.
func firstAttempt(t *testing.T, config sender.Config, answer string) *record.Attempt {
	r := newRig(t, config)
	_, to := r.hook(answer)
	r.publish(1, nil)
	r.ok(r.Settle(r.ctx))
	if answer != "hang" {
		equal(t, "requests for "+answer, len(to.arrivals()), 1)
	}
	return r.attempts()[0]
}

func TestG7Only2xxSucceedsAndNoRedirectIsFollowed(t *testing.T) {
	for outcome, answers := range map[string]string{record.Succeeded: "200 201 202 204 299", record.Retry: "301 302 304 307 308 400 404 409 429 500 503 close"} {
		for answer := range strings.FieldsSeq(answers) {
			equal(t, answer, firstAttempt(t, sender.Config{}, answer).Outcome, outcome)
		}
	}
	a := firstAttempt(t, sender.Config{Timeout: 50 * time.Millisecond}, "hang")
	equal(t, "a hang", []string{a.Error, a.Outcome}, []string{record.ErrTimeout, record.Retry})
	equal(t, "timeout", sender.DefaultTimeout, 10*time.Second)
}

func TestG8NineAttemptsOnTheScheduleThenExhausted(t *testing.T) {
	r := newRig(t, sender.Config{Seed: 7})
	_, to := r.hook("500")
	r.send(1, nil)
	a := r.attempts()
	equal(t, "requests", len(to.arrivals()), 9)
	equal(t, "last outcome", a[8].Outcome, record.Exhausted)
	var shorter, longer bool
	for i, nominal := range []float64{60, 300, 1800, 7200, 18000, 36000, 86400, 86400} {
		waited := a[i+1].ElapsedS - a[i].ElapsedS
		if waited < 0.8*nominal || waited > 1.2*nominal || waited < a[i].WaitS-0.002 || waited > a[i].WaitS+0.002 {
			t.Errorf("wait %d was %v s and recorded as %v s, for a nominal %v s", i+1, waited, a[i].WaitS, nominal)
		}
		shorter, longer = shorter || waited < nominal, longer || waited > nominal
	}
	equal(t, "varied both ways", shorter && longer, true)
}

func TestG9RetryAfterDelaysTheNextAttemptByADayAtMost(t *testing.T) {
	for answer, want := range map[string]float64{"429 7200": 7200, "503 7200": 7200, "429 86401": 86400, "503 99999999999999999999999": 86400} {
		r := newRig(t, sender.Config{})
		r.hook(answer, "204")
		r.send(1, nil)
		equal(t, answer, r.attempts()[1].ElapsedS, want)
	}
}

func TestA4RetryAfterNeverShortensAWaitAndCountsOnlyWhenWellFormed(t *testing.T) {
	date := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
	config := sender.Config{RealWait: sender.None}
	usual := firstAttempt(t, config, "500").WaitS
	for _, answer := range []string{"429 5", "429 0", "500 7200", "301 7200", "429 -7200", "429 7200.5", "429 2h", "503 " + date(-time.Hour)} {
		equal(t, answer, firstAttempt(t, config, answer).WaitS, usual)
	}
	a := firstAttempt(t, config, "503 "+date(3*time.Hour))
	if a.WaitS < 3*3600-60 || a.WaitS > 3*3600 || a.Failures != 1 {
		t.Errorf("a date three hours ahead gave a wait of %v s and %d failures", a.WaitS, a.Failures)
	}
}

func TestG10GoneDisablesTheWebhook(t *testing.T) {
	r := newRig(t, sender.Config{})
	id, _ := r.hook("500", "410", "204")
	r.send(1, nil)
	equal(t, "story", r.story(), "1.1:retry 1.2:disabled")
	equal(t, "state", r.state(id), record.Disabled)
}

func TestA7AfterGoneDeliveriesAreCancelledUntilAResume(t *testing.T) {
	r := newRig(t, sender.Config{})
	id, _ := r.hook("410", "204")
	first := r.send(3, nil)
	equal(t, "cancelled", r.Summary().Cancelled, 3)
	equal(t, "deliveries while disabled", len(r.send(1, nil)), 0)
	_, err := r.PrepareRedelivery(first[0])
	equal(t, "a redelivery is refused", errors.Is(err, sender.ErrDisabled), true)
	r.ok(r.Resume(id))
	r.send(1, nil)
	equal(t, "story", r.story(), "1.1:disabled 4.1:succeeded")
}

func TestG11TenFailuresPauseAndNotifyAndEventsGoInOrderAfterAResume(t *testing.T) {
	r := newRig(t, sender.Config{})
	id, to := r.hook(failures(10, "204")...)
	r.send(2, nil)
	r.send(2, nil)
	equal(t, "requests before the resume", len(to.arrivals()), 10)
	paused := await[*record.Webhook](r, 2)
	equal(t, "record", []any{paused.State, paused.Reason, strings.Contains(paused.Notice, to.URL)}, []any{record.Paused, record.ReasonFailures, true})
	r.ok(r.Resume(id))
	r.ok(r.Drain(r.ctx))
	_, end, _ := strings.Cut(r.story(), "1.9:exhausted ")
	equal(t, "story", end, "2.1:retry 2.2:succeeded 3.1:succeeded 4.1:succeeded")
}

func TestA5FailuresSpanDeliveriesAndResetOnSuccess(t *testing.T) {
	r := newRig(t, sender.Config{})
	id, _ := r.hook(append(failures(9, "204"), "500")...)
	r.send(3, nil)
	equal(t, "after nine failures, a success and nine more", r.state(id), record.Active)
	r.send(1, nil)
	equal(t, "after the tenth", r.state(id), record.Paused)
	equal(t, "attempts", len(r.attempts()), 20)
}

func TestA6ExhaustionUnblocksAndAResumeSendsTheHeadAtOnce(t *testing.T) {
	r := newRig(t, sender.Config{})
	id, _ := r.hook("500")
	r.send(2, nil)
	r.ok(r.Resume(id))
	r.ok(r.Settle(r.ctx))
	a := r.attempts()[10]
	equal(t, "sequence, attempt, failures, time", []any{a.Sequence, a.Attempt, a.Failures, a.ElapsedS}, []any{int64(2), 2, 1, r.attempts()[8].ElapsedS})
}

func TestG12LaterDeliveriesWaitBehindARetry(t *testing.T) {
	r := newRig(t, sender.Config{})
	r.hook("204", "500", "500", "204")
	r.send(3, nil)
	equal(t, "story", r.story(), "1.1:succeeded 2.1:retry 2.2:retry 2.3:succeeded 3.1:succeeded")
}

func TestG12AHangingWebhookHoldsUpNoOther(t *testing.T) {
	r := newRig(t, sender.Config{Timeout: sender.None})
	r.hook("hang")
	r.hook("204")
	r.publish(3, nil)
	await[*record.Attempt](r, 3)
	r.Close()
	equal(t, "story, without the attempt that Close cut short", r.story(), "1.1:succeeded 2.1:succeeded 3.1:succeeded")
	equal(t, "pending", r.Summary().Pending, 3)
}

func TestG13A8ARedeliveryIsANewDeliveryOfTheSameBodyAtTheEnd(t *testing.T) {
	r := newRig(t, sender.Config{})
	_, to := r.hook("500", "204", "500", "204")
	first := r.send(1, nil)[0]
	r.publish(2, nil)
	again, err := r.PrepareRedelivery(first)
	r.ok(err)
	r.ok(r.Enqueue(again))
	r.ok(r.Drain(r.ctx))
	equal(t, "story", r.story(), "1.1:retry 1.2:succeeded 2.1:retry 2.2:succeeded 3.1:succeeded 1.1:succeeded")
	was, is := to.arrivals()[0], to.arrivals()[5]
	equal(t, "id and body", is.Get("webhook-id")+is.body, was.Get("webhook-id")+was.body)
	equal(t, "same delivery id", is.Get("X-KB-Delivery") == was.Get("X-KB-Delivery"), false)
}

func TestA9SequenceCountsPerWebhook(t *testing.T) {
	r := newRig(t, sender.Config{})
	first, _ := r.hook("204")
	r.publish(2, nil, first)
	r.hook("204")
	var got []int64
	for _, d := range r.send(2, nil) {
		got = append(got, d.Sequence)
	}
	equal(t, "sequences", got, []int64{3, 4, 1, 2})
}

func TestA9A2xxWhoseBodyNeverEndsHasSucceeded(t *testing.T) {
	r := newRig(t, sender.Config{Timeout: sender.None})
	r.add(serve(t, func(_ int, w http.ResponseWriter, req *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-req.Context().Done()
	}).URL, sender.Webhook{NextSequence: 1})
	r.send(1, nil)
	equal(t, "story", r.story(), "1.1:succeeded")
}

func TestA10ATestEventGoesAtOnceAndCountsForNothing(t *testing.T) {
	r := newRig(t, sender.Config{})
	id, to := r.hook("500", "410", "204")
	r.publish(1, nil)
	r.ok(r.Settle(r.ctx))
	test := event()
	test.Type, test.Test = sender.TestType, true
	a, err := r.Test(r.ctx, id, test)
	r.ok(err)
	w, _ := r.Webhook(id)
	equal(t, "status, state, failures", []any{a.Status, w.State, w.Failures}, []any{410, record.Active, 1})
	equal(t, "marked", strings.HasSuffix(to.arrivals()[1].body, `"test":true}`), true)
	r.send(1, nil)
	equal(t, "story", r.story(), "1.1:retry test:wrong 1.2:succeeded 2.1:succeeded")
}

func TestG19S1LocalAddressesAreRefusedOnlyWhenStrict(t *testing.T) {
	for strict, want := range map[bool]int{false: 1, true: 0} {
		r := newRig(t, sender.Config{StrictURL: strict})
		_, to := r.hook("204")
		r.send(1, nil)
		equal(t, "requests and successes", []int{len(to.arrivals()), r.Summary().Succeeded}, []int{want, want})
	}
}

func TestS2S3TheClockSkipsDaysWhileTheReceiverSeesWallTime(t *testing.T) {
	r := newRig(t, sender.Config{})
	_, to := r.hook("500")
	began := time.Now().Unix()
	r.send(1, nil)
	equal(t, "over two days simulated", r.Summary().ElapsedS > 48*3600, true)
	previous := began - 1
	for i, a := range to.arrivals() {
		if a.stamp() <= previous || a.stamp() > time.Now().Unix()+int64(i) {
			t.Errorf("attempt %d is stamped %d, after %d, in a run that began at %d", i+1, a.stamp(), previous, began)
		}
		previous = a.stamp()
	}
}

func TestS3AMuchRepeatedEventStaysWithinTheReceiversFiveMinutes(t *testing.T) {
	r := newRig(t, sender.Config{KeepAlive: true})
	id, to := r.hook("204")
	same := event()
	r.ok(r.Stream(id, sender.Backlog{Len: 400, At: func(int) *sender.Event { return same }}))
	r.ok(r.Drain(r.ctx))
	if lead := to.arrivals()[399].stamp() - time.Now().Unix(); lead >= 300 {
		t.Errorf("the last repeat is stamped %d s ahead", lead)
	}
}

func TestS4AShortRetryAfterIsAlsoWaitedOutInRealTime(t *testing.T) {
	r := newRig(t, sender.Config{})
	_, to := r.hook("429 61", "429 60", "204")
	r.publish(1, nil)
	drained := make(chan error)
	go func() { drained <- r.Drain(r.ctx) }()
	wait := await[*record.Wait](r, 1)
	equal(t, "requests before the wait", len(to.arrivals()), 2)
	equal(t, "a wait of about a minute", wait.RealS > 30 && wait.RealS <= 60, true)
	r.Skip()
	r.ok(<-drained)
	equal(t, "story", r.story(), "1.1:retry 1.2:retry 1.3:succeeded")
}

func TestS5IDsAreFreshWhateverTheSeedAndSequenceFits31Bits(t *testing.T) {
	var runs []sender.Delivery
	for range 2 {
		r := newRig(t, sender.Config{Seed: 1})
		r.add(answering(t, "204").URL, sender.Webhook{})
		runs = append(runs, r.send(1, nil)...)
	}
	if a, b := runs[0], runs[1]; a.ID == b.ID || a.WebhookID == b.WebhookID || a.Sequence < 1000 {
		t.Errorf("two runs gave %+v and %+v", a, b)
	}
}

func TestS6Injections(t *testing.T) {
	for _, c := range []struct{ inject, answers, story string }{
		{"duplicate", "204", "1.1:succeeded duplicate:right 2.1:succeeded duplicate:right"},
		{"duplicate", "500,204,409,204,410", "1.1:retry 1.2:succeeded duplicate:wrong 2.1:succeeded duplicate:wrong"},
		{"stale", "400,204,204", "stale:right 1.1:succeeded stale:wrong 2.1:succeeded"},
		{"future", "500,204,close,204", "future:wrong 1.1:succeeded future:wrong 2.1:succeeded"},
		{"forged", "410,204,429,204", "forged:wrong 1.1:succeeded forged:wrong 2.1:succeeded"},
		{"forged", "429 0,401,204,503 3600,204", "forged:unverified forged:right 1.1:succeeded forged:unverified 2.1:succeeded"},
		{"reorder", "204,500,204", "2.1:succeeded 1.1:retry 1.2:succeeded"},
		{"lost-answer", "204", "1.1:retry 1.2:succeeded 2.1:retry 2.2:succeeded"},
	} {
		r := newRig(t, sender.Config{})
		id, to := r.hook(strings.Split(c.answers, ",")...)
		r.send(2, sender.Injections{c.inject: 1})
		equal(t, c.inject+" answered "+c.answers, r.story(), c.story)
		equal(t, "requests", len(to.arrivals()), len(r.attempts()))
		w, _ := r.Webhook(id)
		equal(t, "state and failures", []any{w.State, w.Failures}, []any{record.Active, 0})
	}
}

func TestS6AReorderedEventChangesPlacesOnlyOnce(t *testing.T) {
	r := newRig(t, sender.Config{})
	r.hook("204")
	r.send(5, sender.Injections{sender.Reorder: 1})
	equal(t, "story", r.story(), "2.1:succeeded 1.1:succeeded 4.1:succeeded 3.1:succeeded 5.1:succeeded")
}

func TestS6CounterfeitsDifferFromTheGenuineRequestInOneRespect(t *testing.T) {
	r, to, secret := newRig(t, sender.Config{}), answering(t, "400", "400", "400", "204"), signature.Generate()
	r.add(to.URL, sender.Webhook{Secret: secret})
	began := time.Now().Unix()
	r.send(1, sender.Injections{sender.Stale: 1, sender.Future: 1, sender.Forged: 1})
	got := to.arrivals()
	for i, shift := range []int64{-600, 600, 0, 0} {
		if at := got[i].stamp() - shift; at < began || at > time.Now().Unix() || got[i].body != got[3].body {
			t.Errorf("request %d is stamped %d in a run that began at %d, with the body %s", i, got[i].stamp(), began, got[i].body)
		}
		standard, legacy := signatures(got[i], secret)
		equal(t, "valid", []bool{got[i].Get("webhook-signature") == standard, got[i].Get("X-KB-Signature") == legacy}, []bool{i != 2, i != 2})
	}
}

func TestS6AnOutageFailsRealAttemptsWithoutReachingTheReceiver(t *testing.T) {
	r := newRig(t, sender.Config{})
	id, to := r.hook("204")
	r.ok(r.Outage(id, 10*time.Minute))
	r.send(1, nil)
	equal(t, "story", r.story(), "1.1:retry 1.2:retry 1.3:retry 1.4:succeeded")
	equal(t, "failures and requests", []int{r.attempts()[2].Failures, len(to.arrivals())}, []int{3, 1})
}

func TestAStoredDeliveryIsRecordedWithItsAttemptsAndItsDueTime(t *testing.T) {
	r := newRig(t, sender.Config{})
	id, _ := r.hook("204")
	r.ok(r.Enqueue(sender.Delivery{ID: 1, WebhookID: id, Event: event(), Attempts: 2, Due: simtime.Time(4 * time.Minute)}))
	joined, _ := r.records[len(r.records)-1].(*record.Delivery)
	equal(t, "attempts and due time", []float64{float64(joined.Attempts), joined.DueS}, []float64{2, 240})
}
