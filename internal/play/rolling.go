package play

import "context"

// roll replaces the receiver's processes as a deployment does. The old ones get
// SIGTERM only once the new ones serve, and events keep coming meanwhile.
func (p *Player) roll(ctx context.Context) error {
	processes := p.Subject.Processes
	up, err := processes.StartBeside(ctx, p.launch())
	if err != nil {
		return err
	}
	// One event for each new instance shows that it has set itself up before an old one shuts down.
	for i := 0; up && i < processes.Instances(); i++ {
		id, err := p.AwaitServing(ctx, max(p.Wait, p.settle(false)))
		if err != nil || id == "" {
			return err
		}
		if err := p.awaitHandled(ctx, id, p.settle(false), p.hasDied); err != nil {
			return err
		}
	}
	// An old worker may have handled those, so the new ones get the time that they took before.
	if processes.Workers() > 0 {
		err = sleep(ctx, max(p.slowestStart, p.workerBoot))
	}
	processes.RetireOld()
	return err
}
