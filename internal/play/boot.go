package play

import "time"

// A worker has no port to show that it is up. Its first start shows how long it takes, and
// after each start the waits are that much longer, or a slow boot would look like a loss.

// bootMargin allows for a later start being slower than the first.
const bootMargin = 2

// bootAllowance returns what to add to a wait that may have begun with the latest start.
func (p *Player) bootAllowance(wait time.Duration) time.Duration {
	processes := p.Subject.Processes
	if processes == nil || processes.Workers() == 0 {
		return 0
	}
	if p.workerBoot == 0 && p.haveWorkersStirred() {
		p.workerBoot = min(time.Since(p.started), p.Wait) + time.Nanosecond
	}
	allowance := p.Wait
	if p.workerBoot > 0 {
		// The receiver's own starts show if the machine has become busier since.
		allowance = (bootMargin * max(p.workerBoot, p.slowestStart)).Truncate(time.Second)
	}
	if time.Since(p.started) > wait+allowance {
		return 0
	}
	return allowance
}

// haveWorkersStirred reports whether a source has shown an event, or each worker has used a dependency.
func (p *Player) haveWorkersStirred() bool {
	workers := p.Subject.Processes.Workers()
	return p.Judge().Progress() > 0 || p.traffic.holds(func() bool { return len(p.traffic.workers) >= workers })
}
