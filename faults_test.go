//go:build unix

package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// process is a command in a folder of its own, beside a receiver.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr strings.Builder
}

func (p *process) ok(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *process) path(name string) string { return filepath.Join(p.Dir, name) }

// newProcess prepares a shell command. Its receiver logs to the file "requests".
func newProcess(t *testing.T, script string, answers ...string) *process {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, "sh", "-c", script), t: t}
	if p.Err != nil {
		t.Skip("needs sh")
	}
	p.Dir, p.Stdout, p.Stderr = t.TempDir(), &p.stdout, &p.stderr
	requests, err := os.Create(p.path("requests"))
	p.ok(err)
	server := newReceiver(requests, answers...)
	server.Start()
	t.Cleanup(func() { server.CloseClientConnections(); server.Close(); _ = requests.Close() })
	p.Env = append(os.Environ(), "SURSA_SIM_TO="+server.URL, "SURSA_WEBHOOK_SECRET="+testSecret)
	return p
}

// ends waits for the exit code, and for one message that holds the words, or for none.
func (p *process) ends(code int, words string) {
	p.t.Helper()
	got, message := exitCode(p.Wait()), p.stderr.String()
	if got != code || !strings.Contains(message, words) || strings.Count(message, "\n") != min(len(words), 1) {
		p.t.Fatalf("exit code %d, want %d with %q\n%s\n%s", got, code, words, &p.stdout, message)
	}
	if out := p.stdout.String(); strings.Contains(out, "FAILED") || strings.Contains(out, "Cause") {
		p.t.Errorf("the receiver is blamed:\n%s", out)
	}
}

// summary returns the last record of the file "journal", which must be whole
// and show no failed attempt.
func (p *process) summary() (s record.Summary) {
	p.t.Helper()
	journal, err := os.ReadFile(p.path("journal"))
	p.ok(err)
	var last record.Record
	for line := range strings.Lines(string(journal)) {
		last, err = record.Decode([]byte(line))
		p.ok(err)
		if a, ok := last.(*record.Attempt); ok && a.Error != "" {
			p.t.Errorf("the receiver is blamed: %s", line)
		}
	}
	if last == nil || last.Kind() != "summary" {
		p.t.Fatalf("the journal ends in %+v", last)
	}
	return *last.(*record.Summary)
}

func TestASignalPrintsTheSummaryAndIsNotAFailedAttempt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal              syscall.Signal
		flags, answer, file string
		when                string
		attempts            int
	}{
		"Ctrl-C in an attempt":       {syscall.SIGINT, "--timeout 0", "hang", "requests", "card.updated", 1},
		"SIGTERM in an attempt":      {syscall.SIGTERM, "--timeout 0", "hang", "requests", "card.updated", 1},
		"Ctrl-C in a real wait":      {syscall.SIGINT, "", "429:60", "journal", `"kind":"wait"`, 2},
		"SIGTERM in a simulated one": {syscall.SIGTERM, "--pace real", "500", "journal", `"outcome":"retry"`, 2},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProcess(t, "exec sursa-sim send card.published card.updated --journal journal "+c.flags, "204", c.answer)
			p.ok(p.Start())
			p.ok(await(p.path(c.file), c.when))
			p.ok(p.Process.Signal(c.signal))
			p.ends(130, "")
			if s := p.summary(); !s.Interrupted || s.Attempts != c.attempts || !strings.Contains(p.stdout.String(), "INTERRUPTED  Deliveries: 1 succeeded, 1 pending.") {
				t.Errorf("%+v\n%s", s, &p.stdout)
			}
		})
	}
}

func TestCtrlCEndsAReadOfStandardInput(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"-", "--raw -", "/dev/stdin"} {
		p := newProcess(t, "exec sursa-sim send "+args, "204")
		stdin, err := p.StdinPipe()
		p.ok(err)
		p.ok(p.Start())
		_, err = stdin.Write(make([]byte, 1<<20)) // more than a pipe holds, so the read has begun
		p.ok(err)
		p.ok(p.Process.Signal(syscall.SIGINT))
		p.ends(130, "")
	}
}

func TestASecondCtrlCEndsACommandThatIsStuckOnItsOutput(t *testing.T) {
	t.Parallel()
	p := newProcess(t, "exec sursa-sim send card.updated --print json --set data.x=$(printf %0100000d 0) --count 100", "204")
	p.Stdout = nil
	stdout, err := p.StdoutPipe()
	p.ok(err)
	p.ok(p.Start())
	_, err = stdout.Read(make([]byte, 1))
	p.ok(err)
	go func() {
		for p.Process.Signal(syscall.SIGINT) == nil {
			time.Sleep(100 * time.Millisecond)
		}
	}()
	p.ends(130, "")
}

func TestAFullDiskStopsTheRunBeforeAnythingIsSent(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("needs /dev/full")
	}
	p := newProcess(t, "exec sursa-sim send card.published --journal /dev/full", "204")
	p.ok(p.Start())
	p.ends(2, "cannot write the journal: write /dev/full: no space left")
	if requests, _ := os.ReadFile(p.path("requests")); len(requests) > 0 {
		t.Errorf("sent %s", requests)
	}
}

func TestAJournalThatFillsUpInMidRunStopsIt(t *testing.T) {
	t.Parallel()
	p := newProcess(t, "ulimit -f 64; exec sursa-sim send card.published --count 1000000 --keep-alive --journal journal --json --quiet", "204")
	p.ok(p.Start())
	p.ends(2, "cannot write the journal")
	var s record.Summary
	if p.ok(json.Unmarshal([]byte(p.stdout.String()), &s)); s.Error == "" || s.Succeeded == 0 || s.Pending == 0 {
		t.Errorf("%+v", s)
	}
}

func TestAClosedStdoutStopsTheRunAndLeavesAWholeJournal(t *testing.T) {
	t.Parallel()
	for flags, pending := range map[string]bool{"": true, "--json": true, "--quiet --count 2": false} {
		p := newProcess(t, "exec sursa-sim send card.published --count 1000000 --keep-alive --journal journal "+flags, "204")
		in, out, err := os.Pipe()
		p.ok(err)
		p.ok(in.Close())
		p.Stdout = out
		p.ok(p.Start())
		p.ok(out.Close())
		p.ends(2, "broken pipe")
		if s := p.summary(); strings.Contains(s.Error, "broken pipe") != pending {
			t.Errorf("with %q: %+v", flags, s)
		}
	}
}

func TestRunningOutOfFileDescriptorsIsOurTrouble(t *testing.T) {
	t.Parallel()
	p := newProcess(t, "ulimit -n 32; exec sursa-sim send card.published --webhooks 64 --timeout 0 --journal journal", "hang")
	p.ok(p.Start())
	p.ends(2, "ulimit -n")
	if s := p.summary(); s.Attempts != 0 || s.Pending == 0 || !strings.Contains(p.stdout.String(), "STOPPED") {
		t.Errorf("%+v\n%s", s, &p.stdout)
	}
}
