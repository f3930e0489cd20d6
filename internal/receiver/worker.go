package receiver

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// retryWait is short, so that a check need not wait for the worker's backoff.
const retryWait = 25 * time.Millisecond

// work runs the queued jobs, in order, until the receiver stops.
func (r *Receiver) work() {
	r.retry("the inbox", r.inbox.load)
	for r.ctx.Err() == nil {
		job := r.inbox.take()
		if job != nil {
			r.habits.runJob(r, job)
			continue
		}
		select {
		case <-r.inbox.wake:
		case <-r.ctx.Done():
		}
	}
}

// runJob handles a job, however many attempts that takes. If the receiver
// stops first, the job stays stored for the next start.
func (r *Receiver) runJob(job *entry) {
	due := time.Unix(0, job.Stored).Add(r.habits.workDelay)
	if r.sleep(time.Until(due)) {
		r.retry(job.ID, func() error { return r.attemptJob(job) })
	}
}

// attemptJob makes its calls before it records the work. A crash in between
// repeats a call under the same idempotency key, and loses nothing.
func (r *Receiver) attemptJob(job *entry) error {
	if err := r.habits.consultAPI(r, job); err != nil {
		return err
	}
	if r.config.Chat != "" && !job.Announced {
		if err := r.habits.announce(r, job); err != nil {
			return err
		}
		job.Announced = true
	}
	return r.habits.finishJob(r, job)
}

// finishJob records the work and ends the job, in one write.
func (r *Receiver) finishJob(job *entry) error { return r.inbox.record(job.as(stepEvent)) }

// consultAPI reads the object of a thin event, and of one that nothing else
// can order against the held event (guide §6).
func (r *Receiver) consultAPI(job *entry) error {
	held := r.inbox.held(job.Object)
	tied := r.habits.ties(job, held)
	if r.config.API.URL == "" || !job.Thin && !tied {
		return nil
	}
	current, err := r.config.API.readObject(r.ctx, job)
	if err != nil {
		return err
	}
	// Of two tied events, the newer is the one whose card the API still shows.
	if job.Thin {
		job.Superseded = tied && !held.Thin && held.card == current
		job.card = current
	} else {
		job.Superseded = held.card == current && job.card != current
	}
	return nil
}

// allowingDeleted handles the event of a deleted object with what it has.
func allowingDeleted(consult jobStep) jobStep {
	return func(r *Receiver, job *entry) error {
		err := consult(r, job)
		if errors.Is(err, errDeleted) {
			return nil
		}
		return err
	}
}

// allowingRefused gives up a call that the service will never take, or it would hold up all later ones.
func allowingRefused(announce jobStep) jobStep {
	return func(r *Receiver, job *entry) error {
		err := announce(r, job)
		if answer, ok := errors.AsType[*statusError](err); ok && answer.status == http.StatusBadRequest {
			r.trouble(fmt.Errorf("%s is not announced: %w", job.ID, err))
			return nil
		}
		return err
	}
}

// retry calls attempt until it succeeds or the receiver stops, and reports
// its first failure.
func (r *Receiver) retry(what string, attempt func() error) {
	err := attempt()
	if err != nil && r.ctx.Err() == nil {
		r.trouble(fmt.Errorf("%s will be tried again: %w", what, err))
	}
	for err != nil && r.sleep(retryWait) {
		err = attempt()
	}
}
