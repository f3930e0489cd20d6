//go:build unix && !linux && !darwin

package process

// We cannot list this system's processes, so only the process group is within reach.

func (m *members) candidates() []status { return nil }

func statusOf(int) (status, bool) { return status{}, false }
