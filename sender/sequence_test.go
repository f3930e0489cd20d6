package sender

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/wire"
)

// useCache points the cache folder of every system into home, and makes this
// process forget its mark.
func useCache(t *testing.T, home string) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	_ = os.Mkdir(filepath.Join(home, "Library"), 0o700) // as on macOS
	forget := func() { usedSequences = sequenceMark{} }
	forget()
	t.Cleanup(forget)
}

// nextRun returns the first sequence of a new process whose clock gives least.
func nextRun(least int64) int64 { return new(sequenceMark).take(least) }

// pausedWebhook numbers deliveries and sends none.
func pausedWebhook(t *testing.T, first int64) *Engine {
	e := New(t.Context(), Config{})
	t.Cleanup(e.Close)
	w := Webhook{ID: "wh", Target: wire.Target{URL: "unused"}, Secret: signature.Generate(), State: "paused", NextSequence: first}
	if _, err := e.AddWebhook(w); err != nil {
		t.Fatal(err)
	}
	return e
}

func TestS5TheClocksSequenceFits31Bits(t *testing.T) {
	for wall := time.Unix(0, 0); wall.Year() < 2100; wall = wall.Add(97 * time.Hour) {
		if n := clockSequence(wall); n < 1 || n+100_000_000 > maxFirstSequence {
			t.Fatalf("the first sequence at %v is %d", wall, n)
		}
	}
	day := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	if rise := clockSequence(day.Add(time.Second)) - clockSequence(day); rise != 100 {
		t.Errorf("it rises by %d in a second", rise)
	}
}

func TestS5TheNextRunBeginsAboveWhatAnEngineNumbered(t *testing.T) {
	huge := &Event{Sequence: 1<<31 + 5}
	for name, tc := range map[string]struct {
		run  func(*Engine)
		want int64
	}{
		"publish":  {func(e *Engine) { e.Prepare(slices.Repeat([]*Event{{}}, 5000), nil) }, 5100},
		"reserve":  {func(e *Engine) { _, _ = e.Reserve("wh", &Event{}) }, 101},
		"stream":   {func(e *Engine) { _ = e.Stream("wh", Backlog{Len: 40, At: func(int) *Event { return &Event{} }}) }, 140},
		"given":    {func(e *Engine) { e.Prepare([]*Event{{Sequence: 900}, {Sequence: 7}}, nil) }, 901},
		"huge":     {func(e *Engine) { e.Prepare([]*Event{{}, huge, {}}, nil) }, 101},
		"all huge": {func(e *Engine) { _ = e.Stream("wh", Backlog{Len: 2, At: func(int) *Event { return huge }}) }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			useCache(t, t.TempDir())
			tc.run(pausedWebhook(t, 100))
			if got := nextRun(1); got != tc.want {
				t.Errorf("the next run begins at %d, want %d", got, tc.want)
			}
		})
	}
}

func TestS5TheMarkOutlivesTheClocksTurnButNot31Bits(t *testing.T) {
	useCache(t, t.TempDir())
	got := []int64{nextRun(2_000_000_999), nextRun(1000)}
	new(sequenceMark).use(maxFirstSequence, 1)
	got = append(got, nextRun(1000), nextRun(1000))
	if want := []int64{2_000_000_999, 2_000_001_000, 1000, 1001}; !slices.Equal(got, want) {
		t.Errorf("runs began at %v, want %v", got, want)
	}
}

func TestS5RunsAtOnceBeginAtDifferentNumbers(t *testing.T) {
	useCache(t, t.TempDir())
	var runs sync.WaitGroup
	for range 50 {
		runs.Go(func() { nextRun(1) })
	}
	runs.Wait()
	if got := nextRun(1); got != 51 {
		t.Errorf("run 51 begins at %d", got)
	}
}

func TestS5WithoutAHomeTheMarkHoldsForTheProcess(t *testing.T) {
	useCache(t, filepath.Join(t.TempDir(), "no", "home"))
	var mark sequenceMark
	mark.use(500, 1)
	if got := []int64{mark.take(7), nextRun(7)}; !slices.Equal(got, []int64{501, 7}) {
		t.Errorf("this process and the next begin at %v", got)
	}
}

func TestS5CatchUpSkipsOnlyTheNumbersOfOtherProcesses(t *testing.T) {
	useCache(t, t.TempDir())
	e := pausedWebhook(t, 100)
	next := func() int64 {
		e.CatchUp()
		return e.Prepare([]*Event{{}}, nil)[0].Sequence
	}
	usedSequences.use(500, 1)
	alone := next()
	nextRun(900)
	if got := []int64{alone, next(), next()}; !slices.Equal(got, []int64{100, 901, 902}) {
		t.Errorf("the sequences are %v", got)
	}
}
