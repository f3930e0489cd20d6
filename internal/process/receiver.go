package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

const (
	// stopWithin is how long a receiver has to end when asked, and to free its
	// port when killed.
	stopWithin = 2 * time.Second
	// A container's proxy accepts before the receiver listens, and then closes.
	proxyCloses = 10 * time.Millisecond
	dialWithin  = time.Second
)

// Receiver is the command of --exec. It implements scenarios.Process.
type Receiver struct {
	Command string
	// Env is its whole environment, but for the secrets.
	Env    []string
	Target wire.Target
	// Wait is how long it may take to listen.
	Wait time.Duration
	job  *job
	last *tail
}

// SecretEnv returns env with the variables that hold secrets, newest first.
func SecretEnv(env []string, secrets ...string) []string {
	env = append(slices.Clip(env), "SURSA_WEBHOOK_SECRET="+secrets[0])
	if len(secrets) > 1 {
		env = append(env, "SURSA_WEBHOOK_SECRET_PREVIOUS="+secrets[1])
	}
	return env
}

// Start implements scenarios.Process.
func (r *Receiver) Start(ctx context.Context, secrets ...string) error {
	if accepts(ctx, r.Target, 0) {
		return fmt.Errorf("port %s is in use, so --exec would not be testing its own receiver: stop what listens there, or leave out --exec", r.Target.Port)
	}
	j, err := start(r.Command, SecretEnv(r.Env, secrets...), nil)
	if err != nil {
		return err
	}
	r.job, r.last = j, &j.output
	var ended time.Time
	up, err := await(ctx, r.Wait, func() (bool, bool) {
		if accepts(ctx, r.Target, proxyCloses) {
			return true, true
		}
		if !closed(j.exited) {
			return false, false
		}
		// A shell that ended well may have left the receiver in the background.
		if ended.IsZero() {
			ended = time.Now()
		}
		return false, !j.cmd.ProcessState.Success() || closed(j.silent) && time.Since(ended) > stopWithin
	})
	if up {
		return nil
	}
	how := fmt.Sprintf("nothing listened on port %s within %s", r.Target.Port, simtime.Format(r.Wait))
	r.job = nil
	if j.end(); err == nil && !ended.IsZero() {
		err, how = j.failure("--exec"), "the command ended without listening on port "+r.Target.Port
	}
	if err != nil {
		return err
	}
	return &scenarios.Died{How: how, Output: r.Output()}
}

// Kill implements scenarios.Process.
func (r *Receiver) Kill() error {
	if r.job == nil {
		return nil
	}
	r.job.end()
	r.job = nil
	if !r.portFreed() {
		return scenarios.ErrSurvived
	}
	return nil
}

func (r *Receiver) portFreed() bool {
	ctx := context.Background()
	freed, _ := await(ctx, stopWithin, func() (bool, bool) { free := !accepts(ctx, r.Target, 0); return free, free })
	return freed
}

// Stop ends the receiver for good, letting it shut down first.
func (r *Receiver) Stop() {
	if j := r.job; j != nil {
		j.terminate()
		select {
		case <-j.silent:
		case <-time.After(stopWithin):
		}
		j.end()
		r.job = nil
	}
}

// Output implements scenarios.Process.
func (r *Receiver) Output() string {
	if r.last == nil {
		return ""
	}
	return r.last.String()
}

// Await waits up to limit for a receiver that was started elsewhere. If none
// comes, the first delivery will say so.
func Await(ctx context.Context, target wire.Target, limit time.Duration) error {
	_, err := await(ctx, limit, func() (bool, bool) { up := accepts(ctx, target, proxyCloses); return up, up })
	return err
}

// await calls try until it says to stop or limit has passed, and returns its last result.
func await(ctx context.Context, limit time.Duration, try func() (result, stop bool)) (bool, error) {
	began := time.Now()
	for {
		result, stop := try()
		waited := time.Since(began)
		if stop || waited > limit {
			return result, context.Cause(ctx)
		}
		select {
		case <-time.After(min(time.Millisecond+waited/20, 100*time.Millisecond)):
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

// accepts reports whether the target takes a connection and keeps it for a time.
func accepts(ctx context.Context, target wire.Target, keep time.Duration) bool {
	conn, err := new(wire.Config).Dial(ctx, target, time.Now().Add(dialWithin))
	if err != nil {
		return false
	}
	defer conn.Close()
	if err := conn.SetReadDeadline(time.Now().Add(keep)); err != nil {
		return false
	}
	_, err = conn.Read(make([]byte, 1))
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

func closed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
