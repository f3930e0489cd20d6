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
	// A worker has no port to show that it is up, and takes about as long to start.
	if processes.Workers() > 0 {
		err = sleep(ctx, p.slowestStart)
	}
	processes.RetireOld()
	return err
}
