package play

import (
	"context"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// noticeOutput is how long what the receiver has written may take to reach us.
	noticeOutput = 20 * time.Millisecond
	// mostRevivals bounds the restarts of a receiver that dies again at once after a fault.
	mostRevivals = 5
)

// receiverState is what the Player knows of the receiver's present condition.
type receiverState struct {
	// secrets are those that it holds, newest first.
	secrets []*signature.Secret
	// reached is set once it has taken a connection, served once it has accepted an
	// event, and ready once it has done so since it was last started.
	reached, served, ready bool
	// cameUpLate is set once a delivery has spent attempts on a proxy in front of it,
	// before it had ever served.
	cameUpLate bool
	// last is its latest answer.
	last *record.Attempt
	// outlasted is set once a limiter or a proxy has stayed shut for as long as we wait.
	outlasted bool
	// unconfigured is set while it runs, or refuses to, without a secret.
	unconfigured bool
	// outputFrom is when its output resumed after that. Complaints of the missing
	// secret would mislead in a later finding.
	outputFrom time.Time
	// faulted is set for the rest of a round in which something behind it was broken.
	faulted bool
	// recovering is when that was mended, until it accepts an event again.
	recovering time.Time
	// unrecovered is set once that has been waited for in vain.
	unrecovered bool
	revivals    int
	// starts is the time of all its starts, and slowestStart the longest one.
	starts, slowestStart time.Duration
}

// noteAnswers learns from answers how the receiver is.
func (p *Player) noteAnswers(answers ...*record.Attempt) {
	r := &p.receiver
	for _, a := range answers {
		if a == nil || a.Simulated() {
			continue
		}
		r.last = a
		r.reached = r.reached || a.Error != record.ErrRefused
		if a.Accepted() && !a.Counterfeit {
			r.served, r.ready, r.outlasted = true, true, false
			r.recovering, r.unrecovered = time.Time{}, false
		}
	}
}

// TakeLateStart reports, once, that the receiver came up only after a delivery had
// spent attempts on its proxy.
func (p *Player) TakeLateStart() bool {
	r := &p.receiver
	late := r.cameUpLate && r.served
	r.cameUpLate = false
	return late
}

// hasJustServed reports whether its latest answer was a 2xx to a genuine request.
func (r *receiverState) hasJustServed() bool {
	return r.last != nil && r.last.Accepted() && !r.last.Counterfeit
}

// hasDied reports whether a process has ended that should be running.
func (p *Player) hasDied() bool {
	return p.Subject.Processes != nil && !p.receiver.unconfigured && !p.Subject.Processes.Running()
}

// refusesToStart reports whether the receiver, given no secret, is not listening.
func (p *Player) refusesToStart(ctx context.Context) bool {
	return p.receiver.unconfigured && !subject.Listening(ctx, p.Subject.Target)
}

// Ready makes sure that a receiver which we start is running with the run's secret,
// and reports whether it is.
func (p *Player) Ready(ctx context.Context) (bool, error) {
	r := &p.receiver
	if p.Subject.Processes == nil {
		return true, nil
	}
	if p.Subject.Processes.Running() && len(r.secrets) == 1 && r.secrets[0] == p.Secret && r.starts > 0 {
		return true, nil
	}
	return p.Restart(ctx)
}

// Restart kills the receiver, if it runs, and reports whether it came up again.
func (p *Player) Restart(ctx context.Context) (bool, error) {
	p.receiver.secrets = []*signature.Secret{p.Secret}
	return p.RestartWith(ctx, p.Secret.Reveal())
}

// RestartWith is Restart with the secret given in another form.
func (p *Player) RestartWith(ctx context.Context, secret string) (bool, error) {
	p.receiver.unrecovered = false
	p.stop(ctx, 0, false)
	p.setUnconfigured(false)
	return p.start(ctx, subject.Launch{Secrets: []string{secret}})
}

// restart is the step. The receiver gets the webhook's live secrets, as a deployment
// during a rotation would give it.
func (m move) restart(ctx context.Context) error {
	if workers := m.Subject.Processes.Workers(); m.Worker > workers {
		return m.mistake("there is no worker %d: --worker was given %d times", m.Worker, workers)
	}
	w, ok := m.engine.Webhook(m.ids[0])
	if !ok {
		return sender.ErrNoWebhook
	}
	if m.stop(ctx, m.Worker, m.Gently) && m.Worker == 0 {
		m.receiver.secrets = w.Secrets(m.engine.Now())
		m.setUnconfigured(m.Secret != "")
	}
	launch := m.launch()
	if m.receiver.unconfigured {
		// One that neither ends nor listens has refused to start too.
		launch = subject.Launch{Within: time.Second + 3*m.receiver.slowestStart}
		if m.Secret == "empty" {
			launch.Secrets = []string{""}
		}
	}
	_, err := m.start(ctx, launch)
	return err
}

// setUnconfigured notes whether the next start is without a secret.
func (p *Player) setUnconfigured(unconfigured bool) {
	if p.receiver.unconfigured {
		p.receiver.outputFrom = time.Now()
	}
	p.receiver.unconfigured = unconfigured
}

func (p *Player) launch() subject.Launch {
	var launch subject.Launch
	for _, secret := range p.receiver.secrets {
		launch.Secrets = append(launch.Secrets, secret.Reveal())
	}
	return launch
}

// stop ends processes, and reports whether that could be done.
func (p *Player) stop(ctx context.Context, worker int, gently bool) bool {
	ended := p.Subject.Processes.Stop(subject.Worker(worker), gently)
	if p.receiver.served {
		p.readAcrossRestart(ctx, false)
	}
	return ended
}

func (p *Player) start(ctx context.Context, launch subject.Launch) (bool, error) {
	r, began := &p.receiver, time.Now()
	up, err := p.Subject.Processes.Start(ctx, launch)
	r.starts += time.Since(began)
	r.ready, r.outlasted = false, false
	if err != nil || !up {
		return false, err
	}
	r.slowestStart = max(r.slowestStart, time.Since(began))
	if r.served {
		p.readAcrossRestart(ctx, true)
	}
	return true, nil
}

// reviveAfterFault starts what has ended because its dependency failed, as a supervisor would.
func (p *Player) reviveAfterFault(ctx context.Context) error {
	r := &p.receiver
	if !r.faulted || len(p.broken) > 0 || !p.hasDied() || r.revivals >= mostRevivals {
		return nil
	}
	r.revivals++
	_, err := p.start(ctx, p.launch())
	return err
}

// Output returns the end of what the receiver has written since a time.
func (p *Player) Output(ctx context.Context, since time.Time) string {
	if p.Subject.Processes == nil || sleep(ctx, noticeOutput) != nil {
		return ""
	}
	if since.Before(p.receiver.outputFrom) {
		since = p.receiver.outputFrom
	}
	return p.Subject.Processes.Output(since, time.Time{})
}

func (p *Player) recordOutput(ctx context.Context, since time.Time) {
	if output := p.Output(ctx, since); output != "" {
		p.emitProcess(&record.Process{Name: "receiver", Change: record.Wrote, Output: output})
	}
}
