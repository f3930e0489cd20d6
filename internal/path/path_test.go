package path

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// A transcript has one operation a line, a millisecond apart: the process and its
// connection, the flags, and the shape. The flags are w (writes), d (durable),
// c (commits), t (in a transaction), r (has rows), b (blocks), h (an HTTP call),
// o (opaque), > (the request names the event), < (the reply does), and } and { for the name of its job.
// The lines "answer" and "finished" mark those moments.
func sample(transcript string) Sample {
	now := time.Unix(1000, 0)
	s := Sample{Began: now, Finished: now.Add(time.Hour)}
	transactions := map[int]int{}
	for line := range strings.Lines(strings.TrimSpace(transcript)) {
		now = now.Add(time.Millisecond)
		fields := strings.Fields(line)
		switch fields[0] {
		case "answer":
			s.Answered = now
			continue
		case "finished":
			s.Finished = now
			continue
		}
		has := func(flag string) bool { return strings.Contains(fields[2], flag) }
		op := &Operation{InRequest: has(">"), InReply: has("<"), Began: now, Ended: now.Add(time.Microsecond)}
		op.JobInRequest, op.JobInReply = has("}"), has("{")
		op.Process, op.In, op.Shape = fields[0], "DB", strings.Join(fields[3:], " ")
		op.Connection, _ = strconv.Atoi(fields[1])
		op.Words, op.Writes, op.Durable, op.Commits, op.Blocks = op.Shape, has("w"), has("d"), has("c"), has("b")
		if op.Shape == "BEGIN" {
			transactions[op.Connection]++
		} else if !op.Commits {
			op.Touches = []string{"table"}
		}
		if has("t") {
			op.Transaction = transactions[op.Connection]
		}
		if has("r") {
			op.Rows = 1
		}
		if has("h") {
			op.Call, op.In = true, "CHAT"
		}
		if has("o") {
			op.Opaque, op.Request, op.Shape, op.Words = true, []byte(op.Shape), "", ""
		}
		s.Operations = append(s.Operations, op)
	}
	return s
}

func learn(idle, first, second string) *Path {
	var l Learner
	if l.Idle(sample(idle).Operations) {
		l.Idle(sample(idle).Operations)
	}
	return l.Learn(sample(first), sample(second))
}

func names(moments []Moment) (all []string) {
	for _, m := range moments {
		all = append(all, map[bool]string{false: "before ", true: "after "}[m.Replied]+m.Name)
	}
	return all
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

const idlePoll = `
	worker 2 t BEGIN
	worker 2 t SELECT FROM jobs
	worker 2 tc COMMIT`

// The job carries only a row's key, and the first COMMIT is far from the event's id.
const keyedJob = `
	web 1 t BEGIN
	web 1 twr> INSERT INTO inbox
	web 1 twr UPDATE counters SET
	web 1 twr INSERT INTO jobs
	web 1 tcd COMMIT
	answer
	worker 2 t BEGIN
	worker 2 tr SELECT FROM jobs
	worker 2 tr< SELECT FROM inbox
	worker 3 h> POST CHAT
	worker 2 twr DELETE FROM jobs
	worker 2 tcd COMMIT
	finished` + idlePoll

func keyedPath() *Path {
	return learn(idlePoll, "web 1 r SELECT FROM pg_type"+keyedJob, keyedJob+"\nworker 4 wdr UPDATE heartbeats SET")
}

func TestAPathHasTheEventsTransactionsAndNothingElse(t *testing.T) {
	var got []string
	for _, point := range keyedPath().Record("204") {
		got = append(got, fmt.Sprint(point.Kind, " ", point.Words, " | ", point.At))
	}
	same(t, "points", got, []string{
		"read BEGIN | BEGIN",
		"write INSERT INTO inbox | INSERT INTO inbox",
		"write UPDATE counters SET | UPDATE counters SET",
		"write INSERT INTO jobs | INSERT INTO jobs",
		"commit COMMIT | COMMIT",
		"answer 204 | ",
		"read BEGIN | BEGIN #2",
		"read SELECT FROM jobs | SELECT FROM jobs",
		"read SELECT FROM inbox | SELECT FROM inbox",
		"call POST CHAT | POST CHAT",
		"write DELETE FROM jobs | DELETE FROM jobs",
		"commit COMMIT | COMMIT #2",
	})
}

func TestAPeriodicJobDoesNotMakeTheQueueLookIdle(t *testing.T) {
	const (
		heartbeat = "worker 4 wdr UPDATE heartbeats SET\n"
		taken     = "worker 2 wdrb BRPOP jobs\nworker 2 wdr ZADD unacked\n"
		event     = "web 1 wdr> INSERT INTO inbox\nweb 3 wdr LPUSH jobs\nanswer\n" + taken + heartbeat + "worker 5 h> POST CHAT"
	)
	var l Learner
	if !l.Idle(sample(heartbeat + "beat 6 wdr LPUSH jobs\n" + taken).Operations) {
		t.Fatal("one spell was enough")
	}
	l.Idle(sample(heartbeat).Operations)
	var got []string
	for _, point := range l.Learn(sample(event), sample(event)).Points {
		got = append(got, point.Words)
	}
	same(t, "points", got, []string{"INSERT INTO inbox", "LPUSH jobs", "BRPOP jobs", "ZADD unacked", "POST CHAT"})
}

func TestEachFaultHasItsMoments(t *testing.T) {
	p := keyedPath()
	same(t, "kills", names(p.ForKills()), []string{"before COMMIT", "after COMMIT", "before POST CHAT", "after POST CHAT", "after COMMIT #2"})
	same(t, "writes", names(p.BeforeWrites()), []string{
		"before INSERT INTO inbox", "before UPDATE counters SET", "before INSERT INTO jobs", "before COMMIT",
		"before DELETE FROM jobs", "before COMMIT #2",
	})
	same(t, "cuts", names(p.ForCuts()), []string{
		"before INSERT INTO inbox", "before UPDATE counters SET", "before INSERT INTO jobs", "before COMMIT", "after COMMIT",
		"after SELECT FROM jobs", "before SELECT FROM inbox", "before DELETE FROM jobs", "before COMMIT #2", "after COMMIT #2",
	})
}

func TestAPointIsFoundByTheStartOfItsWords(t *testing.T) {
	p := keyedPath()
	for _, point := range p.Points {
		if p.Find(point.In, point.Name) != point {
			t.Errorf("%q names another point", point.Name)
		}
	}
	same(t, "in lower case and quotes", p.Find("", `insert  into "jobs"`).Name, "INSERT INTO jobs")
	same(t, "the second", p.Find("DB", "insert #2").Name, "INSERT INTO jobs")
	if p.Find("DB", "COMMIT #3") != nil || p.Find("DB", "POST") != nil {
		t.Error("found a point that is not there")
	}
}

// followed returns the moments that a Follower recognises in a transcript.
func followed(f *Follower, transcript string) []string {
	var moments []Moment
	for _, op := range sample(transcript).Operations {
		inReply, jobInReply := op.InReply, op.JobInReply
		op.InReply, op.JobInReply = false, false
		if point, _ := f.Command(op); point != nil {
			moments = append(moments, Moment{point, false})
		}
		op.InReply, op.JobInReply = inReply, jobInReply
		if point, _ := f.Reply(op); point != nil {
			moments = append(moments, Moment{point, true})
		}
	}
	return names(moments)
}

func TestAFollowerComesToEveryMomentAmongIdleTraffic(t *testing.T) {
	p := keyedPath()
	f := p.Follow()
	same(t, "while idle", followed(f, idlePoll), nil)
	if f.Finished() {
		t.Error("finished before it began")
	}
	same(t, "moments", followed(f, idlePoll+keyedJob), names(p.moments(func(Moment) bool { return true })))
	if !f.Finished() || f.Waits() {
		t.Error("not finished at the end")
	}
}

func TestAnotherEventsRetryIsNotTakenForTheEvent(t *testing.T) {
	const handling = `
		web 1 wdr> LPUSH queue
		answer
		worker 2 bwdr BRPOP queue
		worker 3 r< SELECT FROM inbox
		worker 3 wdr UPDATE inbox SET`
	f := learn("worker 2 bwd BRPOP queue", handling, handling).Follow()
	const retry = `
		worker 3 r SELECT FROM inbox
		worker 3 wdr UPDATE inbox SET`
	if got := followed(f, retry); slices.Contains(got, "before UPDATE inbox SET") {
		t.Errorf("the retry was followed: %q", got)
	}
	if got := followed(f, handling); !slices.Contains(got, "before UPDATE inbox SET") || !f.Finished() {
		t.Errorf("the event was not followed: %q", got)
	}
}

func TestAnotherJobsRetryIsToldByTheJobsName(t *testing.T) {
	const handling = `
		web 1 wdr> INSERT INTO inbox
		web 4 wdr} RPUSH queue
		answer
		worker 2 bwdr{ BLPOP queue
		worker 2 wdr} HSET job
		worker 3 wdr UPDATE inbox SET`
	f := learn("worker 2 bwd BLPOP queue", handling, handling).Follow()
	const retry = `
		worker 2 bwdr BLPOP queue
		worker 2 wdr HSET job
		worker 3 wdr UPDATE inbox SET`
	if got := followed(f, retry); got != nil {
		t.Errorf("the retry was followed: %q", got)
	}
	if got := followed(f, handling); !slices.Contains(got, "before HSET job") || !f.Finished() {
		t.Errorf("the event was not followed: %q", got)
	}
}

func TestAPipelineIsTheEventsFromTheJobsNameOn(t *testing.T) {
	const handling = `
		web 1 wdr>} RPUSH queue
		answer
		worker 2 t BEGIN
		worker 2 twr HSET worker
		worker 2 twr} HSET job
		worker 2 tcd EXEC`
	f := learn("worker 2 wd HSET worker", handling, handling).Follow()
	var got []string
	for _, op := range sample(handling).Operations { // no reply comes before the last command
		if point, _ := f.Command(op); point != nil {
			got = append(got, point.Name)
		}
	}
	same(t, "points", got, []string{"RPUSH queue", "HSET job", "EXEC"})
}

func TestASlowPollIsLearntFromTheEventsThemselves(t *testing.T) {
	const handling = `
		web 1 wdr> INSERT INTO inbox
		answer
		worker 2 wd UPDATE inbox RETURNING
		worker 2 wdr< UPDATE inbox RETURNING
		worker 2 wdr> DELETE FROM inbox
		worker 2 wd UPDATE inbox RETURNING`
	p := learn("answer", handling, handling)
	same(t, "cuts", names(p.ForCuts()), []string{
		"before INSERT INTO inbox", "after INSERT INTO inbox", "after UPDATE inbox RETURNING", "before DELETE FROM inbox", "after DELETE FROM inbox",
	})
}

func TestAnUnreadableConnectionIsTheEventsFromItsFirstUnusualRequest(t *testing.T) {
	const handling = `
		worker 2 owd poll
		web 1 owd a long insert
		web 1 owd poll
		answer`
	p := learn("worker 2 owd poll", handling, handling)
	want := []string{"before request", "after request", "before request #2", "after request #2"}
	same(t, "cuts", names(p.ForCuts()), want)
	same(t, "followed", followed(p.Follow(), handling), want)
}

func TestAQueuesBookkeepingIsNoPlaceForARace(t *testing.T) {
	const handling = `
		web 1 wdr> LPUSH queue
		answer
		worker 2 bwdr< BRPOP queue
		worker 2 wdr ZADD unacked
		worker 3 h> POST CHAT
		worker 2 wdr ZREM unacked`
	p := learn("worker 2 bwd BRPOP queue", handling, handling)
	same(t, "races", names(p.ForRaces()), []string{"before LPUSH queue", "before POST CHAT"})
}

func TestTheHandOverEndsWhereTheWorkerNotesItsJob(t *testing.T) {
	const popped = `
		web 1 wdr> LPUSH queue
		answer
		worker 2 bwdr< BRPOP queue`
	const noted = `
		worker 2 t BEGIN
		worker 2 twr> HSET unacked
		worker 2 tcd EXEC`
	const work = `
		worker 3 h> POST CHAT
		worker 2 wdr HDEL unacked`
	gap := learn("answer", popped+noted+work, popped+noted+work).HandOver()
	if len(gap) != 4 || gap[3].Name != "EXEC" {
		t.Errorf("it has %d points", len(gap))
	}
	const chained = popped + noted + work + "\nworker 2 wdr> LPUSH queue\nworker 2 bwdr< BRPOP queue" + noted + work
	if gaps := learn("answer", chained, chained).HandOver(); len(gaps) != 8 {
		t.Errorf("those of two jobs have %d points", len(gaps))
	}
	if learn("answer", popped+work, popped+work).HandOver() != nil {
		t.Error("a worker that notes nothing has one")
	}
}

func TestAnotherQueuesPollIsNotTheEvents(t *testing.T) {
	const handling = `
		web 1 wdr> INSERT INTO jobs
		answer
		worker 2 wd TAKE jobs
		worker 2 wdr< TAKE jobs`
	of := func(queue string) Sample {
		s := sample(handling)
		s.Operations[1].Request, s.Operations[2].Request = []byte(queue), []byte(queue)
		return s
	}
	poll := new(Learner).Learn(of("events"), of("events")).Polls()[0]
	for queue, want := range map[string]bool{"events": true, "emails": false, "cron": false} {
		same(t, queue, poll.IsSamePoll(of(queue).Operations[1]), want)
	}
}

func TestTheEndOfTheEventBeforeIsNotTakenForTheEvents(t *testing.T) {
	const acknowledged = `
		worker 2 wdr HDEL unacked`
	const handling = `
		web 1 wdr> LPUSH queue
		answer
		worker 2 bwdr BRPOP queue
		worker 3 h> POST CHAT` + acknowledged
	f := learn("worker 2 bwd BRPOP queue", handling, handling).Follow()
	if got := followed(f, acknowledged); got != nil || f.Finished() {
		t.Errorf("it was followed: %q", got)
	}
	if followed(f, handling); !f.Finished() {
		t.Error("the event was not followed")
	}
}
