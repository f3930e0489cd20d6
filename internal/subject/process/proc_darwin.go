package process

import "golang.org/x/sys/unix"

// These are from sys/proc.h.
const (
	zombieState = 5
	exitingFlag = 0x2000
	execFlag    = 0x4000
)

func (m *members) candidates() []status {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without them, only the process group is within reach
	all := make([]status, len(processes))
	for i := range processes {
		all[i] = statusFrom(&processes[i])
	}
	return all
}

func statusOf(pid int) (status, bool) {
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return status{}, false
	}
	return statusFrom(p), true
}

func statusFrom(p *unix.KinfoProc) status {
	return status{
		identity: identity{pid: int(p.Proc.P_pid), started: uint64(p.Proc.P_starttime.Nano())},
		name:     unix.ByteSliceToString(p.Proc.P_comm[:]),
		parent:   int(p.Eproc.Ppid),
		group:    int(p.Eproc.Pgid),
		forked:   p.Proc.P_flag&execFlag == 0,
		ended:    p.Proc.P_stat == zombieState,
		ending:   p.Proc.P_flag&exitingFlag != 0,
	}
}
