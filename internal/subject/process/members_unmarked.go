//go:build unix && !linux

package process

// forksSinceBoot is not known on this system.
func forksSinceBoot() uint64 { return 0 }

// mayHideMembers reports whether a process that we cannot find still shares the last job's output.
func (g *Group) mayHideMembers() bool {
	job := g.last.Load()
	return job != nil && !IsClosed(job.output.silent)
}
