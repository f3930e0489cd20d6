package process

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// status is what /proc/PID/stat says of a process.
type status struct {
	identity
	name          string
	parent, group int
	// ended is set once it holds nothing open, and ending from when it begins to exit.
	ended, ending bool
}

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
	const exitingFlag = 0x4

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
		// The first thread shows as a zombie while the others still hold the sockets.
		ended:  strings.ContainsAny(fields[state], "ZX") && number(threads) <= 1,
		ending: number(flags)&exitingFlag != 0,
	}, true
}

// current returns the status of that very process, unless it has ended.
func (id identity) current() (status, bool) {
	s, found := statusOf(id.pid)
	return s, found && s.identity == id && !s.ended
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
