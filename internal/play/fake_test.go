package play

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// fake is a receiver with a table of jobs, whose workers live on synctest's clock.
// It is also its own database. Its handler is on a real socket outside the bubble,
// so time stands still during a request.
type fake struct {
	// poll is a worker's sleep after finding nothing, and work the time that a job takes.
	poll, work time.Duration
	// lease is how long a job that was taken stays hidden. With zero it is never hidden.
	lease     time.Duration
	workers   int
	heartbeat time.Duration
	// boot is how long after each start the workers begin. With zero they are not ours to start.
	boot time.Duration
	// asInstances puts each worker in an instance of its own.
	asInstances bool
	// repeats is how often each job is queued again, to no effect. A new job waits behind them all.
	repeats int
	subject.InProcess

	mu        sync.Mutex
	jobs      []*job
	seen      map[string]bool
	effects   []string
	down      bool
	upAt      time.Time
	intercept func(*subject.Operation, bool) subject.Ruling

	records []record.Record
}

type job struct {
	id       string
	until    time.Time
	isRepeat bool
}

const forEver = 1000 * time.Hour

func (f *fake) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *fake) Name() string { return "DB" }
func (f *fake) Break()       { f.locked(func() { f.down = true }) }
func (f *fake) Mend()        { f.locked(func() { f.down = false }) }

func (f *fake) Intercept(rule func(*subject.Operation, bool) subject.Ruling) { f.intercept = rule }

func (f *fake) Workers() int { return 1 }

func (f *fake) Instances() int {
	if f.asInstances {
		return f.workers
	}
	return 1
}

func (f *fake) Start(context.Context, subject.Launch) (bool, error) {
	f.locked(func() { f.upAt = time.Now().Add(f.boot) })
	return true, nil
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	f.locked(func() {
		if id := r.Header.Get("webhook-id"); !f.seen[id] {
			f.seen[id], f.jobs = true, append(f.jobs, &job{id: id})
		}
	})
	w.WriteHeader(http.StatusNoContent)
}

// statement runs one write outside a transaction, and reports whether its reply came.
func (f *fake) statement(connection int, shape, values string, run func() (reply string)) bool {
	op := &subject.Operation{In: f.Name(), Process: "worker 1", Connection: connection}
	if f.asInstances {
		op.Process += " #" + strconv.Itoa(connection)
	}
	op.Shape, op.Words, op.Request = shape, shape, []byte(values)
	op.Writes, op.Durable, op.Touches = true, true, strings.Fields(shape)[1:]
	time.Sleep(time.Millisecond)
	op.Failed = f.intercept(op, false) != subject.Pass
	f.locked(func() {
		if op.Failed = op.Failed || f.down; !op.Failed {
			op.Reply = []byte(run())
			op.Rows = min(len(op.Reply), 1)
		}
	})
	return f.intercept(op, true) == subject.Pass && !op.Failed
}

func (f *fake) runWorker(ctx context.Context, connection int) {
	for ctx.Err() == nil {
		var booting time.Duration
		f.locked(func() { booting = time.Until(f.upAt) })
		_ = sleep(ctx, booting)
		var taken *job
		ok := f.statement(connection, "TAKE jobs", "", func() string {
			i := slices.IndexFunc(f.jobs, func(j *job) bool { return !j.until.After(time.Now()) })
			if i < 0 {
				return ""
			}
			taken = f.jobs[i]
			taken.until = time.Now().Add(f.lease)
			return taken.id
		})
		if !ok || taken == nil {
			_ = sleep(ctx, f.poll)
			continue
		}
		_ = sleep(ctx, f.work)
		f.statement(connection, "FINISH effects", taken.id, func() string {
			f.jobs = slices.DeleteFunc(f.jobs, func(j *job) bool { return j == taken })
			if taken.isRepeat {
				return ""
			}
			f.effects = append(f.effects, taken.id)
			for range f.repeats {
				f.jobs = append(f.jobs, &job{id: taken.id, isRepeat: true})
			}
			return "1"
		})
	}
}

// play plays a scenario, and returns its result.
func (f *fake) play(t *testing.T, source string) (result *record.Result) {
	t.Helper()
	f.seen = map[string]bool{}
	server := httptest.NewServer(f)
	defer server.Close()
	target, _ := wire.ParseTarget(server.URL)
	sc, err := scenarios.Library{}.Parse("test.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	handled := subject.TextSource(func() (text string) {
		f.locked(func() { text = strings.Join(f.effects, "\n") })
		return text
	})
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		p := New(Config{Secret: signature.Generate(), Subject: subject.Subject{Target: target, Handled: handled, Dependencies: []subject.Dependency{f}}})
		if f.boot > 0 || f.asInstances {
			p.Subject.Processes, p.Wait = f, time.Minute
		}
		engine := sender.New(ctx, sender.Config{Sink: func(r record.Record) error {
			f.records = append(f.records, r)
			return p.Record(r)
		}})
		p.Attach(engine)
		p.Emit(&record.Settings{
			Sources: []string{record.SourceHandled}, Handles: []string{"card.published"},
			Has: []string{"handled", "dependency", "breakable", "service", "exec"},
		})
		if _, err := p.Ready(ctx); err != nil {
			t.Fatal(err)
		}
		var running sync.WaitGroup
		for i := range max(f.workers, 1) {
			running.Go(func() {
				_ = sleep(ctx, f.poll*time.Duration(i)/2)
				f.runWorker(ctx, i+1)
			})
		}
		running.Go(func() {
			for f.heartbeat > 0 && sleep(ctx, f.heartbeat) == nil {
				f.statement(100, "BEAT workers", "", func() string { return "1" })
			}
		})
		defer func() { stop(); running.Wait(); engine.Close() }()
		if f.asInstances {
			studyAfterAControl(t, p)
		}
		trials, err := p.Play(ctx, Round{Scenarios: []*scenarios.Scenario{sc}})
		if err != nil {
			t.Fatal(err)
		}
		result = p.Judge().Result(trials[0].Number)
	})
	return result
}

// studyAfterAControl begins as check does.
func studyAfterAControl(t *testing.T, p *Player) {
	t.Helper()
	_, _, err := p.Control(t.Context(), Experiment{})
	time.Sleep(time.Minute)
	if err := errors.Join(err, p.read(t.Context(), true, true), p.Study(t.Context())); err != nil {
		t.Fatal(err)
	}
}

// recordsOf returns the records of one kind.
func recordsOf[R record.Record](f *fake) (all []R) {
	for _, r := range f.records {
		if r, is := r.(R); is {
			all = append(all, r)
		}
	}
	return all
}

func (f *fake) fired() (words []string) {
	for _, fault := range recordsOf[*record.Fault](f) {
		if fault.Change == record.Fired {
			words = append(words, fault.Words)
		}
	}
	return words
}
