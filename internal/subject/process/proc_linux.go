package process

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// fewForks cannot have taken process ids once round their range, of 32,768 or more.
const fewForks = 10000

// candidates returns the processes that may be younger than the leader. Ids are
// given out in turn, so until they start over most need not be looked at.
func (m *members) candidates() []status {
	pids := allPIDs()
	inTurn := m.forks > 0 && lastPID() >= m.leader.pid && forksSinceBoot()-m.forks < fewForks
	var all []status
	for _, pid := range pids {
		if inTurn && pid < m.leader.pid {
			continue
		}
		if s, found := statusOf(pid); found {
			all = append(all, s)
		}
	}
	return all
}

// mayHideMembers is false, since every member bears the mark.
func (g *Group) mayHideMembers() bool { return false }

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func names(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(-1)
}

func allPIDs() []int {
	entries, _ := names("/proc") // without /proc, only the process group is within reach
	var pids []int
	for _, entry := range entries {
		if entry[0] > '9' {
			continue
		}
		if pid, err := strconv.Atoi(entry); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// statusOf reads with three system calls, where os.ReadFile makes eight.
func statusOf(pid int) (status, bool) {
	// These count from the field after the name: see proc_pid_stat(5).
	const state, parent, group, flags, threads, started = 0, 1, 2, 6, 17, 19
	const exitingFlag, forkedFlag = 0x4, 0x40

	fd, err := syscall.Open(procPath(pid, "stat"), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return status{}, false
	}
	defer func() { _ = syscall.Close(fd) }() // it was only read
	var buffer [1024]byte
	n, _ := syscall.Read(fd, buffer[:]) // a process that has just gone gives nothing
	line := string(buffer[:max(n, 0)])
	opening, closing := strings.IndexByte(line, '('), strings.LastIndexByte(line, ')')
	fields := strings.Fields(line[closing+1:])
	if opening < 0 || closing < opening || len(fields) <= started {
		return status{}, false
	}
	number := func(field int) uint64 {
		value, _ := strconv.ParseUint(fields[field], 10, 64) // the kernel wrote it
		return value
	}
	return status{
		identity: identity{pid: pid, started: number(started)},
		name:     line[opening+1 : closing],
		parent:   int(number(parent)),
		group:    int(number(group)),
		forked:   number(flags)&forkedFlag != 0,
		// The first thread shows as a zombie while the others still hold the sockets.
		ended:  strings.ContainsAny(fields[state], "ZX") && number(threads) <= 1,
		ending: number(flags)&exitingFlag != 0,
	}, true
}

// lastPID returns the process id that was given out last, or zero if that is not known.
func lastPID() int {
	text, _ := os.ReadFile("/proc/sys/kernel/ns_last_pid")
	pid, _ := strconv.Atoi(string(bytes.TrimSpace(text)))
	return pid
}

// forksSinceBoot counts the processes and threads ever started, or is zero if that is not known.
func forksSinceBoot() uint64 {
	text, _ := os.ReadFile("/proc/stat")
	_, text, _ = bytes.Cut(text, []byte("\nprocesses "))
	text, _, _ = bytes.Cut(text, []byte("\n"))
	forks, _ := strconv.ParseUint(string(text), 10, 64)
	return forks
}

// socketsOf returns those of the sockets that a process has open.
func socketsOf(pid int, sockets []string) ([]string, error) {
	descriptors, err := names(procPath(pid, "fd"))
	var held []string
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(procPath(pid, "fd/"+descriptor)) // it may have been closed since
		if slices.Contains(sockets, target) {
			held = append(held, target)
		}
	}
	return held, err
}
