// Package receiver is a correct webhook receiver that can be made to misbehave.
// It verifies with its own code, written from Sursa's guide, so that a mistake
// in the sender's signing cannot cancel itself out.
//
// A delivery is read, verified and stored in the inbox (delivery.go). An event
// that needs another server is left to the worker (worker.go). Each of these
// steps is looked up in the receiver's habits, where a Trait can replace it.
package receiver

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
)

// Config describes a Receiver. Only Secrets is required.
type Config struct {
	// Secrets are the live secrets: any of them may have signed a delivery.
	Secrets []string
	// Flaws and Variants are names from the functions of the same names.
	Flaws, Variants []string
	// Address is the host:port on which it listens; none means loopback. It
	// decides under which names /handled and /state are served.
	Address string
	// Store is a file that keeps the inbox when the process is killed.
	Store string
	// Database is the host:port of a demodb server that keeps the inbox instead.
	Database string
	// Chat is a URL to which the worker posts a message about each event.
	Chat string
	// API is where the objects of thin events are read.
	API API
	// OnReceipt is told of each delivery before it is answered, perhaps from
	// several goroutines at once.
	OnReceipt func(Receipt)
	// OnTrouble is told of work that failed after its event was answered.
	OnTrouble func(error)
}

// Receiver is an http.Handler. It takes a POST at any path as a delivery, and
// serves GET /handled, GET /state and the requests of Reconcile.
type Receiver struct {
	config Config
	habits habits
	keys   atomic.Pointer[[]key]
	inbox  *inbox

	// ctx ends when the receiver is closed or crashes.
	ctx     context.Context
	stop    context.CancelCauseFunc
	workers sync.WaitGroup

	mu     sync.Mutex
	script []sender.Answer
	always *sender.Answer
}

// ErrCrashed is how Serve ends when a flaw has brought the receiver down.
var ErrCrashed = errors.New("crashed, as its flaw requires")

// ErrNoSecret is returned for a receiver that was given no secret.
var ErrNoSecret = errors.New("a receiver needs a secret")

// New returns a running Receiver, which the caller must Close.
func New(config Config) (*Receiver, error) {
	h, err := newHabits(config.Variants, config.Flaws)
	if err != nil {
		return nil, err
	}
	r := &Receiver{config: config, habits: h}
	if err := r.SetSecrets(config.Secrets); err != nil {
		return nil, err
	}
	if config.Chat != "" && !strings.HasPrefix(config.Chat, "http://") && !strings.HasPrefix(config.Chat, "https://") {
		return nil, errors.New("SURSA_DEMO_CHAT must be an http or https URL")
	}
	kept, err := openStorage(config, &r.habits)
	if err != nil {
		return nil, err
	}
	r.inbox = newInbox(kept, &r.habits, config.API.URL != "")
	// A database that is down may come back, and the worker goes on trying it.
	if err := r.inbox.load(); err != nil && config.Database == "" {
		return nil, errors.Join(err, kept.close())
	}
	r.ctx, r.stop = context.WithCancelCause(context.Background())
	r.workers.Go(func() { h.work(r) })
	return r, nil
}

// SetSecrets replaces the live secrets, as a step of a rotation does.
func (r *Receiver) SetSecrets(secrets []string) error {
	v := &r.habits.verifier
	if len(secrets) == 0 && v.needsSecret {
		return ErrNoSecret
	}
	keys := make([]key, len(secrets))
	for i, secret := range secrets {
		if _, err := standardKey(secret); err != nil {
			return err
		}
		keys[i] = key{v.standard.key(secret), v.legacy.key(secret)}
	}
	keys = v.keys(keys)
	r.keys.Store(&keys)
	return nil
}

// Script sets the answers to the next verified deliveries. One that is not 2xx
// stores nothing.
func (r *Receiver) Script(answers []sender.Answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.script = slices.Clone(answers)
}

// Always sets the answer to every verified delivery that Script does not cover.
// With nil, the receiver answers for itself again.
func (r *Receiver) Always(answer *sender.Answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.always = nil
	if answer != nil {
		r.always = new(*answer)
	}
}

// scripted takes the answer that is due, if there is one.
func (r *Receiver) scripted() (answer sender.Answer, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case len(r.script) > 0:
		answer = r.script[0]
		r.script = r.script[1:]
		return answer, true
	case r.always != nil:
		return *r.always, true
	}
	return answer, false
}

// Handled returns a line for each time that an event was handled.
func (r *Receiver) Handled() string { return r.inbox.handledText() }

// State returns a line for each object: its id, and the event and title that
// are held as current.
func (r *Receiver) State() string { return r.inbox.stateText() }

// Close stops the worker and any request that hangs, and closes the store.
func (r *Receiver) Close() {
	r.stop(nil)
	r.workers.Wait()
	r.trouble(r.inbox.close())
}

func (r *Receiver) trouble(err error) {
	if err != nil && r.config.OnTrouble != nil {
		r.config.OnTrouble(err)
	}
}

// sleep waits for d, and reports false if the receiver stopped first.
func (r *Receiver) sleep(d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-r.ctx.Done():
		}
	}
	return r.ctx.Err() == nil
}
