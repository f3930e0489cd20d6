package receiver

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sursa-sim/sursa-sim/internal/receiver/demodb"
)

func crashFlaws() []Trait {
	return []Trait{
		{"ack-before-store", "crash/after-ack", "answers first, and stores the event 300 ms later", aroundStore(storeLater)},
		{"dedupe-in-memory", "crash/duplicate", "forgets which ids it has seen when it restarts", forgetKeysIf(func(a age) bool { return a.restarts >= 1 })},
		{"claim-outlives-kill", "crash/mid-work", "claims an id 5 ms before it stores the event, and only an error frees the claim", claimUntilError},
		{"drop-on-shutdown", "crash/deploy", "counts the job that SIGTERM interrupts as done",
			all(workAfter(200*time.Millisecond), aroundJob(dropIfInterrupted))},
		{"removes-queue", "crash/rolling", "declares a queue in its database as it starts, and deletes it at SIGTERM", ownQueue},
	}
}

// dependencyFlaws show only in a receiver that has a Config.Database.
func dependencyFlaws() []Trait {
	anyError := func(error) bool { return true }
	atCommit := func(err error) bool { return errors.Is(err, demodb.ErrCommit) }
	byServer := func(err error) bool { return errors.As(err, new(*pgconn.PgError)) }
	return []Trait{
		{"impatient-answer", "dependency/slow", "answers 2xx if its write takes more than 50 ms, and leaves that running", aroundStore(storeOrTimeOut)},
		{"error-means-duplicate", "dependency/error", "takes any statement that its database refuses for a duplicate", answerStoreErrors(http.StatusNoContent, byServer)},
		{"swallow-errors", "dependency/down", "answers 2xx when its database fails", answerStoreErrors(http.StatusNoContent, anyError)},
		{"gone-on-error", "dependency/down", "answers 410 when its database fails", answerStoreErrors(http.StatusGone, anyError)},
		{"unchecked-commit", "dependency/cut", "answers 2xx whether or not its commit succeeded", answerStoreErrors(http.StatusNoContent, atCommit)},
		{"seen-before-store", "dependency/cut", "marks an id as seen in one transaction, and stores the event in another",
			aroundStore(func(r *Receiver, e *entry, store storeStep) *reply { return markThenStore(r, e, store, 0) })},
		{"drop-failed-job", "dependency/cut", "marks a job as done when its work could not be saved", func(h *habits) {
			h.finishJob = func(r *Receiver, job *entry) error {
				if err := r.finishJob(job); err != nil {
					r.dropJob(job, err)
				}
				return nil
			}
		}},
		{"never-reconnects", "dependency/recovers", "opens one connection to its database, and never another", connectOnce},
		{"work-apart-from-job", "dependency/repeat", "saves its work and ends its job in two transactions, and starts over after an error", workApartFromJob},
	}
}

// outboundFlaws show only in a receiver that has a Config.Chat.
func outboundFlaws() []Trait {
	return []Trait{
		{"ignore-call-status", "outbound/down", "calls the chat service once, and ignores how that went", func(h *habits) {
			h.announce = func(r *Receiver, job *entry) error {
				err := r.announce(job)
				if r.ctx.Err() != nil { // a call that a shutdown cut short is made at the next start
					return err
				}
				return nil
			}
		}},
		{"call-before-answer", "outbound/slow", "calls the chat service before it answers Sursa", callBeforeAnswer},
		{"retries-400", "outbound/refused", "repeats a call that is refused for good, while all later events wait", func(h *habits) {
			h.announce = (*Receiver).announce
		}},
		{"few-retries", "outbound/outage", "gives a call up after 20 attempts, which take half a second", giveUpCallsAfter(20)},
	}
}

// dropJob ends a job without its work.
func (r *Receiver) dropJob(job *entry, reason error) {
	r.trouble(fmt.Errorf("%s is given up: %w", job.ID, reason))
	r.retry(job.ID, func() error { return r.inbox.record(job.as(stepDone)) })
}

func storeLater(r *Receiver, e *entry, store storeStep) *reply {
	go func() {
		if r.sleep(300 * time.Millisecond) {
			r.trouble(store(r, e).cause)
		}
	}()
	return r.accept(Fresh, "")
}

func storeOrTimeOut(r *Receiver, e *entry, store storeStep) *reply {
	stored := make(chan *reply, 1)
	go func() { stored <- store(r, e) }()
	select {
	case end := <-stored:
		return end
	case <-time.After(50 * time.Millisecond):
		return r.accept(Fresh, "")
	}
}

func markThenStore(r *Receiver, e *entry, store storeStep, gap time.Duration) *reply {
	marked := store(r, e.as(stepSeen))
	if marked.outcome != Fresh {
		return marked
	}
	r.sleep(gap)
	e.skipsDedupe = true
	return store(r, e)
}

func claimUntilError(h *habits) {
	var freed sync.Map
	aroundStore(func(r *Receiver, e *entry, store storeStep) *reply {
		var end *reply
		if _, wasFreed := freed.LoadAndDelete(e.Key); wasFreed {
			e.skipsDedupe = true
			end = store(r, e)
		} else {
			end = markThenStore(r, e, store, 5*time.Millisecond)
		}
		if end.cause != nil {
			freed.Store(e.Key, true)
		}
		return end
	})(h)
}

func dropIfInterrupted(r *Receiver, job *entry, run func(*Receiver, *entry)) {
	run(r, job)
	if err := r.ctx.Err(); err != nil {
		r.dropJob(job, err)
	}
}

// ownQueue takes for its own a queue that all instances share. Without it no job is run.
func ownQueue(h *habits) {
	const table, name = "queues", "events"
	transact := func(r *Receiver, commands func(*demodb.Tx)) error {
		client := &demodb.Client{Address: r.config.Database, Dial: demodb.Dial}
		defer client.Close()
		return client.Transact(commands)
	}
	work, announce := h.work, h.announce
	h.queuesAll = true
	h.work = func(r *Receiver) {
		r.retry("the queue", func() error { return transact(r, func(tx *demodb.Tx) { tx.Insert(table, name, "") }) })
		work(r)
		r.trouble(transact(r, func(tx *demodb.Tx) { tx.Delete(table, name) }))
	}
	h.announce = func(r *Receiver, job *entry) error {
		exists := false
		if err := transact(r, func(tx *demodb.Tx) { exists = tx.Has(table, name) }); err != nil {
			return err
		}
		if !exists {
			return errors.New("there is no queue " + name)
		}
		return announce(r, job)
	}
}

func giveUpCallsAfter(limit int) change {
	return func(h *habits) {
		announce := h.announce
		failures := map[string]int{}
		h.announce = func(r *Receiver, job *entry) error {
			err := announce(r, job)
			if err != nil {
				failures[job.ID]++
			}
			if failures[job.ID] >= limit {
				return nil
			}
			return err
		}
	}
}

// answerStoreErrors gives another answer than 503 to some errors of the storage.
func answerStoreErrors(status int, when func(error) bool) change {
	return aroundStore(func(r *Receiver, e *entry, store storeStep) *reply {
		end := store(r, e)
		if end.cause != nil && when(end.cause) {
			return refuse(status, end.reason)
		}
		return end
	})
}

func connectOnce(h *habits) {
	connected := false
	h.dialDatabase = func(address string) (net.Conn, error) {
		if connected {
			return nil, errors.New("the connection is closed")
		}
		conn, err := demodb.Dial(address)
		connected = err == nil
		return conn, err
	}
}

func workApartFromJob(h *habits) {
	h.queuesAll = true
	h.announce = allowingRefused(func(r *Receiver, job *entry) error { return r.postToChat(job, http.Header{}) }) // with no idempotency key
	h.finishJob = func(r *Receiver, job *entry) error {
		job.Announced = false
		if err := r.inbox.record(job.as(stepWorked)); err != nil {
			return err
		}
		return r.inbox.record(job.as(stepDone))
	}
}

// callBeforeAnswer leaves a call that fails to the worker, so that waiting for
// the service is the only fault.
func callBeforeAnswer(h *habits) {
	var oneAtATime sync.Mutex // or copies that arrive together would each call
	aroundStore(func(r *Receiver, e *entry, store storeStep) *reply {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if r.config.Chat != "" && !r.inbox.knows(e.Key) {
			e.Announced = r.habits.announce(r, e) == nil
		}
		return store(r, e)
	})(h)
}
