package play

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const cutEverywhere = `
invariants: true
steps: [{send: default, fault: {do: cut, at: every}}]`

func problems(r *record.Result) string {
	words := []string{r.Status}
	for _, f := range r.Findings {
		words = append(words, f.Problem)
	}
	return strings.Join(words, " ")
}

func TestASweepCutsEachPointOfAPollingWorker(t *testing.T) {
	f := &fake{poll: time.Second, lease: time.Minute}
	if result := f.play(t, cutEverywhere); result.Status != record.Pass {
		t.Errorf("a lease of a minute was not waited out: %+v", result)
	}
	want := []string{
		"the connection to DB was cut after `TAKE jobs` had run, before its reply",
		"the connection to DB was cut at `FINISH effects`, after `TAKE jobs`",
		"the connection to DB was cut after `FINISH effects` had run, before its reply",
	}
	if diff := cmp.Diff(want, f.fired()); diff != "" {
		t.Error(diff)
	}
}

func TestAJobThatNeverComesBackIsLostOrLeased(t *testing.T) {
	f := &fake{poll: time.Second, lease: forEver}
	result := f.play(t, cutEverywhere)
	if problems(result) != "fail lost-by-worker" || !strings.HasPrefix(result.Cause, "The event is lost, or waiting for a lease") {
		t.Errorf("%+v", result)
	}
	if result.Findings[0].At != "TAKE jobs" {
		t.Errorf("it is at %q", result.Findings[0].At)
	}
	told := slices.ContainsFunc(recordsOf[*record.Waiting](f), func(w *record.Waiting) bool { return strings.Contains(w.Why, "lease") && w.AtMostS > 60 })
	if !told {
		t.Error("the long wait was not announced")
	}
}

func TestAHeartbeatIsNoPoint(t *testing.T) {
	for _, period := range []time.Duration{100, 330, 700, 900, 1000, 1300, 2000} {
		f := &fake{poll: time.Second, lease: time.Minute, heartbeat: period * time.Millisecond}
		f.play(t, cutEverywhere)
		for _, point := range recordsOf[*record.Path](f)[0].Points {
			if strings.HasPrefix(point.Words, "BEAT") {
				t.Errorf("one every %d ms is on the path", period)
			}
		}
	}
}

func TestAHoldLastsUntilASecondWorkerHasPolled(t *testing.T) {
	const holdEverywhere = `
invariants: true
steps: [{send: default, fault: {do: hold, at: every}}]`
	for lease, want := range map[time.Duration]string{0: "fail doubled", time.Minute: "pass"} {
		f := &fake{poll: 2 * time.Second, lease: lease, workers: 2}
		if result := f.play(t, holdEverywhere); problems(result) != want || len(f.fired()) == 0 {
			t.Errorf("with a lease of %s: %+v", lease, result)
		}
	}
}

func TestInstancesThatDoubleEveryEventAreCaught(t *testing.T) {
	const holdEverywhere = `
invariants: true
steps: [{send: default, fault: {do: hold, at: every}}]`
	for lease, want := range map[time.Duration]string{0: "fail doubled", time.Minute: "pass"} {
		f := &fake{poll: 100 * time.Millisecond, work: time.Second, lease: lease, workers: 2, asInstances: true}
		if result := f.play(t, holdEverywhere); problems(result) != want {
			t.Errorf("with a lease of %s: %+v", lease, result)
		}
	}
}

func TestAWorkerThatIsBusyWithRepeatsGetsTimeButNotForEver(t *testing.T) {
	const burstThenOne = `
invariants: true
steps: [{send: default, count: 40}, {expect: {handled: 1}}, {send: default}]`
	for repeats, want := range map[int]string{5: "pass", 50: "fail stalled"} {
		f := &fake{poll: 100 * time.Millisecond, work: 200 * time.Millisecond, lease: time.Minute, repeats: repeats}
		if result := f.play(t, burstThenOne); problems(result) != want {
			t.Errorf("with %d repeats: %s", repeats, problems(result))
		}
	}
}

func TestASlowWorkerIsNotADeadOne(t *testing.T) {
	f := &fake{poll: time.Second, work: 4 * time.Second, lease: time.Minute}
	result := f.play(t, "invariants: true\nsteps: [{send: default, count: 60}]")
	if result.Status != record.Pass || len(f.effects) < 60 {
		t.Errorf("%d were handled: %+v", len(f.effects), result)
	}
}

func TestAProbeSendsASlowWorkerFewer(t *testing.T) {
	for work, want := range map[time.Duration]int{0: 30, 3 * time.Second: 4, 7 * time.Second: 4} {
		f := &fake{poll: time.Second, work: work, lease: time.Minute}
		f.play(t, "invariants: true\nfocused: true\nsteps: [{send: default, count: 30}]")
		sent := slices.DeleteFunc(recordsOf[*record.Event](f), func(e *record.Event) bool { return e.Trial == 0 })
		if len(sent) != want {
			t.Errorf("with work of %s, %d were sent", work, len(sent))
		}
	}
}

func TestAFaultOnAPausedWebhookHasAResult(t *testing.T) {
	f := &fake{poll: time.Second, lease: time.Minute}
	result := f.play(t, "steps: [{pause: true}, {send: default, fault: {do: down}}]")
	if result.Status != record.Fail || f.down {
		t.Errorf("the database is down: %v; %+v", f.down, result)
	}
}

func TestTimeCannotPassWithoutAStore(t *testing.T) {
	f := &fake{poll: time.Second, lease: time.Minute}
	if result := f.play(t, "steps: [{send: default}, {elapse: 3d}]"); problems(result) != "unverified passed-over" {
		t.Errorf("%+v", result)
	}
}

func TestASweepWaitsBehindASlowWorkersBacklog(t *testing.T) {
	f := &fake{poll: time.Second, work: 2 * time.Second, lease: time.Hour}
	result := f.play(t, "invariants: true\nsteps: [{send: default, count: 20}, {send: default, fault: {do: hold, at: every}}]")
	if result.Status != record.Pass || len(f.fired()) != 1 {
		t.Errorf("%q fired: %+v", f.fired(), result)
	}
}

func TestAWorkerThatIsSlowToBootHasLostNothing(t *testing.T) {
	const restartBetween = `
invariants: true
steps: [{send: default, expect: {handled: 1}}, {restart: true}, {send: default, expect: {handled: 1}}]`
	for boot, passes := range map[time.Duration]bool{25 * time.Second: true, 2 * time.Minute: false} {
		f := &fake{poll: time.Second, lease: time.Minute, boot: boot}
		if result := f.play(t, restartBetween); (result.Status == record.Pass) != passes {
			t.Errorf("with a boot of %s: %+v", boot, result)
		}
	}
}
