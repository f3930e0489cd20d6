package play

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// noticeOutput is how long what the receiver has written may take to reach us.
	noticeOutput = 20 * time.Millisecond
	// mostRevivals bounds the restarts of a receiver that dies again at once after a fault.
	mostRevivals = 5
)

// launches is what the Player must know to start the receiver again.
type launches struct {
	// secrets are those that it holds, newest first.
	secrets []*signature.Secret
	// started is its latest start, and slowestStart is zero until it has come up once.
	started      time.Time
	slowestStart time.Duration
	// workerBoot is how long its workers took to stir, and zero until they have.
	workerBoot time.Duration
	// hadSolo is set once an event has been left to one instance.
	hadSolo bool
	// revivals counts its starts since the latest fault.
	revivals int
	// outputFrom is when it last got its secret back. Complaints of the missing
	// secret would mislead in a later finding.
	outputFrom time.Time
}

// hasDied reports whether a process has ended that should be running.
func (p *Player) hasDied() bool {
	return p.Subject.Processes != nil && !p.receiver().Secretless && !p.Subject.Processes.Running()
}

// refusesToStart reports whether the receiver, given no secret, is not listening.
func (p *Player) refusesToStart(ctx context.Context) bool {
	return p.receiver().Secretless && !subject.Listening(ctx, p.Subject.Target)
}

// Ready makes sure that a receiver which we start is running with the run's secret,
// and reports whether it is.
func (p *Player) Ready(ctx context.Context) (bool, error) {
	if p.Subject.Processes == nil {
		return true, nil
	}
	if p.Subject.Processes.Running() && len(p.secrets) == 1 && p.secrets[0] == p.Secret && p.slowestStart > 0 {
		return true, nil
	}
	return p.Restart(ctx)
}

// Restart gives the receiver a fresh start, with a kill if it is ours to start, and
// reports whether it came up again.
func (p *Player) Restart(ctx context.Context) (bool, error) {
	p.secrets = []*signature.Secret{p.Secret}
	return p.RestartWith(ctx, p.Secret.Reveal())
}

// RestartWith is Restart with the secret given in another form.
func (p *Player) RestartWith(ctx context.Context, secret string) (bool, error) {
	defer p.Announce(record.Afresh)
	if p.Subject.Processes == nil {
		return true, nil
	}
	p.stop(ctx, subject.All, false)
	p.setSecretless(false)
	return p.start(ctx, subject.Launch{Secrets: []string{secret}})
}

// restart is the step. The receiver gets the webhook's live secrets, as a deployment
// during a rotation would give it.
func (p *Player) restart(ctx context.Context, step activeStep) error {
	if step.Secret == scenarios.SecretURLSafe {
		return p.restartURLSafe(ctx, step)
	}
	if workers := p.Subject.Processes.Workers(); step.Worker > workers {
		return step.mistake("there is no worker %d: --worker was given %d times", step.Worker, workers)
	}
	w, ok := p.engine.Webhook(step.webhooks[0])
	if !ok {
		return sender.ErrNoWebhook
	}
	if step.Rolling {
		p.secrets = w.Secrets(p.engine.Now())
		return p.roll(ctx)
	}
	if p.stop(ctx, subject.Worker(step.Worker), step.Gently) && step.Worker == 0 {
		p.secrets = w.Secrets(p.engine.Now())
		p.setSecretless(step.Secret != "")
	}
	launch := p.launch()
	if p.receiver().Secretless {
		// One that neither ends nor listens has refused to start too.
		launch = subject.Launch{Within: time.Second + 3*p.slowestStart}
		if step.Secret == "empty" {
			launch.Secrets = []string{""}
		}
	}
	if up, err := p.start(ctx, launch); err != nil || !up || !step.Gently || !p.focused() {
		return err
	}
	// Otherwise the next probe's kill would meet this one's events, and a loss get the wrong cause.
	later, err := p.AwaitServing(ctx, 0)
	if err != nil || later == "" {
		return err
	}
	return p.awaitHandled(ctx, later, p.settle(false), p.hasDied)
}

// setSecretless records whether the next start is without a secret.
func (p *Player) setSecretless(secretless bool) {
	if p.receiver().Secretless {
		p.outputFrom = time.Now()
		p.Announce(record.SecretGiven)
	}
	if secretless {
		p.Announce(record.Secretless)
	}
}

func (p *Player) launch() subject.Launch {
	var launch subject.Launch
	for _, secret := range p.secrets {
		launch.Secrets = append(launch.Secrets, secret.Reveal())
	}
	return launch
}

// stop ends processes, and reports whether that could be done.
func (p *Player) stop(ctx context.Context, process string, gently bool) bool {
	ended := p.Subject.Processes.Stop(process, gently)
	if p.receiver().Served() {
		p.readAcrossRestart(ctx, false)
	}
	return ended
}

func (p *Player) start(ctx context.Context, launch subject.Launch) (bool, error) {
	p.started = time.Now()
	up, err := p.Subject.Processes.Start(ctx, launch)
	if err != nil || !up {
		return false, err
	}
	if p.receiver().Served() {
		p.readAcrossRestart(ctx, true)
		err = p.AwaitReady(ctx)
	}
	p.slowestStart = max(p.slowestStart, time.Since(p.started), time.Millisecond)
	return true, err
}

// AwaitReady sends control events until a receiver that we have started answers HTTP.
// They are genuine, since any other request might crash a flawed receiver.
func (p *Player) AwaitReady(ctx context.Context) error {
	if p.receiver().Secretless {
		return nil
	}
	return p.askUntilReady(ctx, Experiment{hasty: true})
}

func (p *Player) askUntilReady(ctx context.Context, x Experiment) error {
	began := time.Now()
	waiting := p.newNotice()
	defer waiting.end()
	for pause := firstPoll; p.receiver().Started > 0 && !p.receiver().Ready() && p.Subject.Processes.Running(); pause = min(2*pause, time.Second) {
		_, a, err := p.Control(ctx, x)
		if err != nil || p.receiver().Ready() || time.Since(began) > p.Wait {
			return err
		}
		waiting.say("the receiver to answer", "its port is open, and a delivery got "+a.Answer(), p.Wait-time.Since(began))
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
	return nil
}

// restartURLSafe starts the receiver with a secret that has - and _, unless its own has one.
func (p *Player) restartURLSafe(ctx context.Context, step activeStep) error {
	if p.secrets[0].URLSafe() || !p.stop(ctx, subject.All, false) {
		return nil
	}
	secret := p.rotatedSecret(step)
	p.setSecretless(true)
	if err := step.eachWebhook(func(id string) error { return p.engine.Rotate(id, secret, 0) }); err != nil {
		return err
	}
	if up, err := p.start(ctx, subject.Launch{Secrets: []string{secret.Reveal()}}); err != nil || !up {
		return err
	}
	// A receiver that still accepts the old secret has not been given the new one.
	return p.askUntilReady(ctx, Experiment{Name: record.OldSecret, hasty: true})
}

// reviveAfterFault starts what has ended because its dependency failed, as a supervisor would.
func (p *Player) reviveAfterFault(ctx context.Context) error {
	if !p.receiver().Faulted || len(p.broken) > 0 || !p.hasDied() || p.revivals >= mostRevivals {
		return nil
	}
	p.revivals++
	_, err := p.start(ctx, p.launch())
	return err
}

// Output returns the end of what the receiver has written since a time.
func (p *Player) Output(ctx context.Context, since time.Time) string {
	if p.Subject.Processes == nil || sleep(ctx, noticeOutput) != nil {
		return ""
	}
	if since.Before(p.outputFrom) {
		since = p.outputFrom
	}
	return p.Subject.Processes.Output(since, time.Time{})
}

func (p *Player) recordOutput(ctx context.Context, since time.Time) {
	if output := p.Output(ctx, since); output != "" {
		p.emitProcess(&record.Process{Name: "receiver", Change: record.Wrote, Output: output})
	}
}

// eventLines is the most lines that are kept from the handling of one event.
const eventLines = 200

// recordHandling records what the receiver wrote as it had an event in hand: what came
// soon after the last lines that name the event, or else soon after its request.
func (p *Player) recordHandling(a *record.Attempt) {
	if p.Subject.Processes == nil {
		return
	}
	ago := time.Duration((p.engine.Summary().DurationMS - a.AtMS + a.DurationMS) * float64(time.Millisecond))
	named := time.Now().Add(-ago)
	// An attempt is stamped after its answer, and late on a busy machine, so its first lines may be older.
	quoted := linesFrom(a.EventID, p.Subject.Processes.Output(named.Add(-doubt), named))
	for from, span := named, noticeOutput; from.Before(time.Now()); from, span = from.Add(span), min(2*span, time.Second/4) {
		output := p.Subject.Processes.Output(from, from.Add(span))
		if lines := linesFrom(a.EventID, output); lines != nil {
			quoted, named = lines, from
		} else if output != "" && from.Sub(named) < doubt+p.watch.pace {
			quoted = append(quoted, strings.Split(output, "\n")...)
		}
	}
	if len(quoted) > 0 {
		output := strings.Join(quoted[:min(len(quoted), eventLines)], "\n")
		p.emitProcess(&record.Process{Name: "receiver", Change: record.Wrote, EventID: a.EventID, Output: output})
	}
}

// linesFrom returns the lines of output from the first that names an event, or nil if none does.
func linesFrom(eventID, output string) []string {
	lines := strings.Split(output, "\n")
	first := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, eventID) })
	if first < 0 {
		return nil
	}
	return lines[first:]
}
