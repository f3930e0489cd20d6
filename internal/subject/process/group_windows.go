package process

import (
	"errors"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// killWithin is how long killed processes are waited for.
const killWithin = 2 * time.Second

// HasSIGTERM is set on a system where a process can be asked to end.
const HasSIGTERM = false

var unrunnableCodes = []int{9009}

func shell(line string, env []string) *exec.Cmd {
	// By itself, cmd.exe turns the 9009 of a missing command into 1.
	line = inPercentSigns(line, env) + " & call exit %^errorlevel%"
	cmd := exec.Command("cmd.exe")
	// cmd.exe does not follow the quoting that exec would apply.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + line + `"`, CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	return cmd
}

// Group is a job object, which Windows ends when our handle to it closes,
// however this process ends.
type Group struct {
	mark mark
	last atomic.Pointer[Job]

	mu sync.Mutex
	// object is zero once it was closed.
	object windows.Handle
}

// NewGroup makes a group, which Kill or Release has to end.
func NewGroup() (*Group, error) {
	object, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	if err := setLimits(object, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err != nil {
		return nil, errors.Join(err, windows.CloseHandle(object))
	}
	return &Group{object: object}, nil
}

func setLimits(object windows.Handle, flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(object, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

func (g *Group) start(cmd *exec.Cmd) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := cmd.Start(); err != nil {
		return err
	}
	var assigned error
	err := cmd.Process.WithHandle(func(handle uintptr) { assigned = windows.AssignProcessToJobObject(g.object, windows.Handle(handle)) })
	if err = errors.Join(err, assigned); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	return nil
}

// Terminate kills the members: Windows has no signal that asks.
func (g *Group) Terminate() (hasEnded func() bool) {
	g.Strike()
	return g.Empty
}

// Freeze kills the members, since a job object ends all at once.
func (g *Group) Freeze() { g.Strike() }

// Survey does nothing, since no process leaves a job object.
func (g *Group) Survey() {}

// Empty reports whether the last job's shell, and all that share its output, have ended.
func (g *Group) Empty() bool {
	job := g.last.Load()
	return job == nil || job.HasExited() && IsClosed(job.output.silent)
}

// Strike kills the members without waiting.
func (g *Group) Strike() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.object != 0 {
		_ = windows.TerminateJobObject(g.object, 1) // nothing more could be done
	}
}

// Kill ends the members and the group, and reports whether they have gone.
func (g *Group) Kill() bool {
	defer g.Release()
	g.Strike()
	began := time.Now()
	for !g.Empty() && time.Since(began) < killWithin {
		time.Sleep(time.Millisecond)
	}
	return g.Empty()
}

// Release ends the group and lets its members run on, even after us.
func (g *Group) Release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.object == 0 {
		return
	}
	_ = setLimits(g.object, 0)        // if this fails they end, which is the safer way
	_ = windows.CloseHandle(g.object) // nothing more could be done
	g.object = 0
}
