//go:build unix && !linux

package process

// adoptOrphans leaves them to the system, which reaps them at once.
func adoptOrphans() {}
