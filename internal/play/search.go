package play

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/judge"
	"github.com/sursa-sim/sursa-sim/internal/path"
	"github.com/sursa-sim/sursa-sim/internal/subject/stores"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// mostLeftovers bounds the events of one wait whose place is recorded.
const mostLeftovers = 50

// search is the part of a wait that looks in the stores for the events that are missing.
type search struct {
	wait   *wait
	ageing ageing
	// nextSurvey is the earliest time to read the stores again.
	nextSurvey time.Time
	// missing and left are as of the latest survey.
	missing []judge.Missing
	left    map[string]stores.Leftover
	// leased is when one of them was last seen under a lease, and moved when one last went to another place.
	leased, moved time.Time
	restart       restartTrial
	wakes         int
}

func newSearch(w *wait) *search {
	return &search{wait: w, ageing: ageing{player: w.player}}
}

func idsOf(missing []judge.Missing) []string {
	var ids []string
	for _, m := range missing {
		ids = append(ids, m.EventID)
	}
	return ids
}

// missing lists the events that the wait is for.
func (w *wait) missing() []judge.Missing {
	var all []judge.Missing
	for _, t := range w.trials {
		all = append(all, w.player.Judge().Missing(t.Number, t.step)...)
	}
	return all
}

// locate finds what the missing events have left.
func (s *search) locate(ctx context.Context) *stores.Survey {
	w, p := s.wait, s.wait.player
	before := s.left
	s.missing, s.left = w.missing(), map[string]stores.Leftover{}
	v := p.Subject.Stores.Survey(ctx)
	for _, m := range s.missing[:min(len(s.missing), mostLeftovers)] {
		left := v.Find(m.EventID)
		isHalfStored := p.storesBeforeAnswer() && len(v.Places(m.EventID)) < p.stored.places
		isOffItsQueue := left.Stage == stores.Nothing && p.paths.all((*path.Path).IsQueued)
		left.Conclusive = left.Conclusive || p.stored.inline || isHalfStored || isOffItsQueue
		s.left[m.EventID] = left
		if was, seen := before[m.EventID]; seen && kindOf(was) != kindOf(left) {
			s.moved = time.Now()
		}
		if left.Leased {
			s.leased = time.Now()
		}
	}
	return v
}

// isOvertaken reports whether the receiver has handled an event that came after the missing ones.
func (s *search) isOvertaken() bool {
	id := s.wait.sentinel()
	return id != "" && s.wait.player.Judge().Shown(id)
}

// advance looks for the missing events, and lets time pass for them.
func (s *search) advance(ctx context.Context, o judge.WaitState) error {
	w, p := s.wait, s.wait.player
	pause := shortPause
	if !o.Patient {
		pause = longestPause // they are most likely in the queue
	}
	if p.stored.studied.IsZero() || o.Status != judge.Awaited || time.Since(w.progressed) < pause || time.Now().Before(s.nextSurvey) {
		return nil
	}
	began := time.Now()
	v := s.locate(ctx)
	// A large store, or a long wait, is looked at less often.
	s.nextSurvey = time.Now().Add(max(4*time.Since(began), shortPause/2, min(time.Since(w.began)/20, time.Second)))
	if len(p.broken) > 0 || !s.isOvertaken() && time.Since(w.progressed) < longestPause+p.beat() {
		return nil
	}
	ids := idsOf(s.missing)
	if !o.Patient {
		// With no fault, a claimed event is in the hands of a worker.
		ids = slices.DeleteFunc(ids, func(id string) bool { return s.left[id].OnItsWay })
	}
	if len(ids) == 0 {
		return nil
	}
	// Each event that shows starts the wait anew, so there must be an end to these.
	if s.ageing.step(ctx, v, ids) && s.wakes < mostSentinels && v.Outlook(ids).Due > 0 {
		s.wakes++
		return p.wake(ctx)
	}
	if !o.Patient {
		return nil
	}
	return s.restart.consider(ctx, s)
}

// kindOf is the same for events that are stuck in the same way.
func kindOf(left stores.Leftover) string {
	return fmt.Sprintln(left.Store, left.Place, left.Detail, left.Leased, left.Unfinished)
}

// stageOf puts a leftover into the words of the records.
func stageOf(left stores.Leftover) record.LeftoverStage {
	switch {
	case left.Stage == stores.GivenUp:
		return record.LeftGivenUp
	case left.Stage == stores.Claimed, left.Stage == stores.Waiting:
		return record.LeftPending
	case left.Stage == stores.Stored, !left.Conclusive, len(left.Unread) > 0:
		return record.LeftUnknown
	case left.Stage == stores.Finished:
		return record.LeftFinished
	}
	return record.LeftNothing
}

// reason says why the wait may be long, or is empty.
func (s *search) reason() string {
	for _, m := range s.missing {
		if left := s.left[m.EventID]; left.Stage >= stores.Stored {
			return "it is in " + left.Place + ", and a timer in the receiver may yet take it up"
		}
	}
	return ""
}

// end records what time has passed and, if the wait was given up, where the missing events are.
func (s *search) end(ctx context.Context, gaveUp bool) {
	p := s.wait.player
	s.ageing.end()
	s.restart.end(s)
	if !gaveUp || p.stored.studied.IsZero() {
		return
	}
	s.locate(ctx)
	s.recordLeftovers(s.missing)
}

func (s *search) recordLeftovers(missing []judge.Missing) {
	p := s.wait.player
	for _, m := range missing[:min(len(missing), mostLeftovers)] {
		left := s.left[m.EventID]
		p.Emit(s.recordOf(m.EventID, left))
		if left.Place != "" && s.isOvertaken() && time.Since(s.wait.began) > defaultFaultSettle {
			p.stored.deadEnds[kindOf(left)] = true
		}
	}
}

func (s *search) recordOf(eventID string, left stores.Leftover) *record.Leftover {
	r := &record.Leftover{EventID: eventID, Left: stageOf(left), Unread: left.Unread, WaitedS: left.Age.Round(time.Second).Seconds()}
	if left.Place != "" {
		r.Place, r.Detail, r.Nameless = &record.Place{In: left.Store, Name: left.Place}, left.Detail, left.Nameless
	}
	if len(s.ageing.places) > 0 {
		r.AgedS = s.wait.player.stored.aged[eventID].Seconds()
	}
	return r
}
