//go:build unix

package subject

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const receiver = `"$RECEIVER" receiver`

// watched is an Opened with what its supervisor has told.
type watched struct {
	*Opened
	t    testing.TB
	mu   sync.Mutex
	news []*record.Process
}

func watch(t testing.TB, c Config) *watched {
	w := &watched{Opened: open(t, c), t: t}
	w.Processes.Watch(func(p *record.Process) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.news = append(w.news, p)
	})
	return w
}

func (w *watched) start(secrets ...string) {
	w.t.Helper()
	if up, err := w.Processes.Start(w.t.Context(), Launch{Secrets: secrets}); !up || err != nil {
		output := w.outputSince(time.Time{})
		w.t.Fatalf("it did not start: %v\n%s", err, output)
	}
}

// told waits for as much news as is wanted, compares it, and returns the last.
func (w *watched) told(want ...string) *record.Process {
	w.t.Helper()
	var news []*record.Process
	poll(w.t.Context(), patience, func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		news, w.news = append(news, w.news...), nil
		return len(news) >= len(want)
	})
	var got []string
	var last *record.Process
	for _, last = range news {
		got = append(got, last.Name+" "+string(last.Change))
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("told %q, want %q; the last was %+v", got, want, last)
	}
	return last
}

func (w *watched) ask(path string) string {
	answer, _ := get("http://127.0.0.1:" + w.Target.Port + path)
	return answer
}

func (w *watched) outputSince(from time.Time) string { return w.Processes.Output(from, time.Time{}) }

func (w *watched) say(text string) { w.ask("/say?text=" + url.QueryEscape(text)) }

func needLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this needs /proc")
	}
}

// lifeline returns a FIFO's path, and what waits until a process has opened it.
// That returns what waits until all who hold it have ended.
func lifeline(t *testing.T) (string, func() func()) {
	path := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return path, func() func() {
		f, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		return func() {
			defer f.Close()
			_ = f.SetReadDeadline(time.Now().Add(patience))
			if _, err := io.ReadAll(f); err != nil {
				t.Errorf("a process lives on: %v", err)
			}
		}
	}
}

// launchers are ways to run a receiver. Those that leave the group need /proc.
var launchers = map[string]struct {
	line   string
	leaves bool
}{
	"plainly":          {receiver, false},
	"by exec":          {"exec " + receiver, false},
	"in background":    {receiver + " &", false},
	"beside a helper":  {"sleep 600 & " + receiver, false},
	"under setsid":     {"setsid " + receiver, true},
	"under timeout":    {"timeout 600 " + receiver, true},
	"as a daemon":      {"(setsid " + receiver + " >/dev/null 2>&1 &)", true},
	"as a bare daemon": {"(env -i PORT=$PORT setsid " + receiver + " >/dev/null 2>&1 &)", true},
	"with no variable": {"env -i PORT=$PORT setsid " + receiver, true},
}

func forEachLauncher(t *testing.T, test func(*testing.T, *watched)) {
	for name, launcher := range launchers {
		t.Run(name, func(t *testing.T) {
			if launcher.leaves {
				needLinux(t)
			}
			w := watch(t, Config{Exec: launcher.line})
			w.start()
			w.told("receiver started", "receiver listening")
			test(t, w)
		})
	}
}

func TestRestarts(t *testing.T) {
	forEachLauncher(t, func(t *testing.T, w *watched) {
		seen := map[string]bool{"": true}
		for _, way := range []string{"strike", "kill", "gently"} {
			pid := w.ask("/")
			if seen[pid] || !w.Processes.Running() {
				t.Fatalf("before %s, process %q is no new receiver", way, pid)
			}
			seen[pid] = true
			if way == "strike" {
				w.Processes.Strike(All)
				eventually(t, "the port closes", func() bool { return !Listening(t.Context(), w.Target) })
				w.told()
			}
			if !w.Processes.Stop(All, way == "gently") || w.Processes.Running() || Listening(t.Context(), w.Target) {
				t.Fatalf("it outlived %s", way)
			}
			w.told(map[bool]string{false: "receiver killed", true: "receiver terminated"}[way == "gently"])
			w.start()
			w.told("receiver started", "receiver listening")
		}
		w.Close()
		if Listening(t.Context(), w.Target) {
			t.Error("it outlived Close")
		}
		w.told()
		if _, err := w.Processes.Start(t.Context(), Launch{}); err == nil {
			t.Error("it was started after Close")
		}
	})
}

func TestADeathIsToldOnce(t *testing.T) {
	forEachLauncher(t, func(t *testing.T, w *watched) {
		for _, path := range []string{"/crash", "/quit"} {
			w.ask(path)
			w.told("receiver died")
			if w.Processes.Running() || !w.Processes.Stop(All, false) {
				t.Error("a dead receiver counts as running")
			}
			w.start()
			w.told("receiver started", "receiver listening")
		}
	})
}

func TestAKilledProcessLeavesNoIDForAPidFile(t *testing.T) {
	needLinux(t)
	w := watch(t, Config{Exec: receiver + " & echo $!; wait"})
	w.start()
	var pid int
	poll(t.Context(), patience, func() bool {
		_, err := fmt.Sscan(w.outputSince(time.Time{}), &pid)
		return err == nil
	})
	w.Processes.Stop(All, false)
	if pid == 0 || syscall.Kill(pid, 0) == nil {
		t.Errorf("process %d still counts as running", pid)
	}
}

func TestADeathThatTheShellOutlives(t *testing.T) {
	needLinux(t)
	w := watch(t, Config{Exec: receiver + " & sleep 600"})
	w.start()
	w.ask("/crash")
	died := w.told("receiver started", "receiver listening", "receiver died")
	if !strings.Contains(died.How, "listened") || died.Output != "last words" {
		t.Errorf("%+v", died)
	}
}

func TestADeathJustBeforeStopIsNotOurKill(t *testing.T) {
	needLinux(t)
	w := watch(t, Config{Exec: "exec " + receiver})
	for range 20 {
		w.start()
		w.ask("/crash")
		w.Processes.Stop(All, false)
		died := w.told("receiver started", "receiver listening", "receiver died")
		if !strings.Contains(died.How, "status 3") || died.Output != "last words" {
			t.Fatalf("%+v", died)
		}
	}
}

func TestAStartThatFails(t *testing.T) {
	for _, c := range []struct {
		exec, worker string
		within       time.Duration
		how, output  string
	}{
		{exec: "seq 100000; echo no database >&2; exit 3", how: "status 3", output: "100000\nno database"},
		{exec: "sleep 600", within: 20 * time.Millisecond, how: "nothing listened"},
		{exec: "echo usage", how: "ended without listening", output: "usage"},
	} {
		w := watch(t, Config{Exec: c.exec})
		if up, err := w.Processes.Start(t.Context(), Launch{Within: c.within}); up || err != nil {
			t.Fatalf("%s: %v, %v", c.exec, up, err)
		}
		got := w.told("receiver started", "receiver not-started")
		if !strings.Contains(got.How, c.how) || !strings.HasSuffix(got.Output, c.output) || len(got.Output) > 1000 {
			t.Errorf("%s: %+v", c.exec, got)
		}
	}
}

// The receiver of these waits for the worker's end, so that it is at once on any machine.
const afterWorker = `while [ ! -s pid ] || kill -0 $(cat pid) 2>/dev/null; do sleep 0.01; done; ` + receiver

func TestAWorkerThatEndsAtOnce(t *testing.T) {
	w := watch(t, Config{Exec: afterWorker, Workers: []string{"echo $$ >pid; echo no queue; exit 1"}})
	if up, err := w.Processes.Start(t.Context(), Launch{}); up || err != nil {
		t.Fatal(up, err)
	}
	if got := w.told("receiver started", "worker 1 started", "receiver listening", "worker 1 not-started"); got.Output != "no queue" {
		t.Errorf("%+v", got)
	}
}

func TestASlipInACommandIsAnError(t *testing.T) {
	for flag, c := range map[string]Config{
		"--exec":   {Exec: "no-such-command"},
		"--worker": {Exec: afterWorker, Workers: []string{"echo $$ >pid; no-such-command"}},
	} {
		_, err := open(t, c).Processes.Start(t.Context(), Launch{})
		if err == nil || !strings.Contains(err.Error(), flag) || !strings.Contains(err.Error(), "no-such-command") {
			t.Errorf("%s: %v", flag, err)
		}
	}
}

func TestWorkers(t *testing.T) {
	w := watch(t, Config{Exec: receiver, Workers: []string{"sleep 600 &", "until rm die 2>/dev/null; do sleep 0.01; done; echo gave up"}})
	w.start()
	w.told("receiver started", "worker 1 started", "worker 2 started", "receiver listening")
	pid := w.ask("/")
	w.Processes.Stop(Worker(1), false)
	w.told("worker 1 killed")
	if w.Processes.Running() || w.Processes.Workers() != 2 {
		t.Error("a worker is missing, and that does not show")
	}
	w.start()
	w.told("worker 1 started")
	write(t, filepath.Join(w.config.Dir, "die"), "")
	if got := w.told("worker 2 died"); got.Output != "gave up" {
		t.Errorf("%+v", got)
	}
	if w.ask("/") != pid {
		t.Error("the receiver was disturbed")
	}
	w.Processes.Stop(All, true)
	w.told("receiver terminated", "worker 1 terminated")
}

func TestSIGKILLFollowsSIGTERM(t *testing.T) {
	w := watch(t, Config{Exec: "trap '' TERM; " + receiver + "; sleep 600"})
	w.Processes.(*supervisor).grace = 50 * time.Millisecond
	w.start()
	if !w.Processes.Stop(All, true) {
		t.Error("it did not end")
	}
	w.told("receiver started", "receiver listening", "receiver terminated", "receiver killed")
}

func TestAPortInUse(t *testing.T) {
	w := watch(t, Config{Exec: receiver})
	listen(t, "127.0.0.1:"+w.Target.Port)
	if _, err := w.Processes.Start(t.Context(), Launch{}); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Error(err)
	}
	w.told()
}

func TestAStrangerTakesThePort(t *testing.T) {
	needLinux(t)
	for _, host := range []string{"127.0.0.1", ""} {
		o := open(t, Config{Exec: "sleep 600"})
		heard := make(chan []byte, 100)
		o.Processes.Watch(func(*record.Process) {
			stranger := listen(t, host+":"+o.Target.Port)
			go func() {
				if conn, err := stranger.Accept(); err == nil {
					text, _ := io.ReadAll(conn)
					heard <- text
				}
			}()
		})
		up, err := o.Processes.Start(t.Context(), Launch{})
		if up || err == nil || !strings.Contains(err.Error(), fmt.Sprint("process ", os.Getpid())) {
			t.Fatal(up, err)
		}
		if text := <-heard; len(text) > 0 {
			t.Errorf("the stranger was sent %q", text)
		}
	}
}

func TestAContainerSurvives(t *testing.T) {
	w := watch(t, Config{Exec: "sleep 600"})
	// A process takes its name from the link that it was started by.
	self, _ := os.Executable()
	link := filepath.Join(t.TempDir(), "docker-proxy")
	if err := os.Symlink(self, link); err != nil {
		t.Fatal(err)
	}
	published := exec.Command(link, "receiver")
	published.Env = []string{"PORT=" + w.Target.Port}
	started := make(chan bool)
	go func() {
		up, _ := w.Processes.Start(t.Context(), Launch{})
		started <- up
	}()
	eventually(t, "the command starts", func() bool { w.mu.Lock(); defer w.mu.Unlock(); return len(w.news) > 0 })
	if err := published.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = published.Process.Kill(), published.Wait() }()
	if !<-started {
		t.Fatal("a published port was refused")
	}
	w.told("receiver started", "receiver listening")
	for range 2 {
		if w.Processes.Stop(All, false) {
			t.Error("it counts as ended")
		}
		w.told("receiver survived")
		w.start()
		w.told("receiver listening")
	}
	w.ask("/crash")
	w.told("receiver died")
}

func TestOutputAndPrintedSecrets(t *testing.T) {
	w := watch(t, Config{Exec: receiver})
	w.start("whsec_newnewnewnew", "whsec_oldoldoldold")
	w.told("receiver started", "receiver listening")
	w.say("one\ntw")
	text, position := w.outputSince(time.Time{}), time.Now()
	if text != "one" {
		t.Errorf("%q", text)
	}
	w.say("o\n" + strings.Repeat("x", 9000) + "\nkey: oldold")
	if text = w.outputSince(position); text != "two\n[a line of 9001 bytes]" {
		t.Errorf("%q", text)
	}
	if text = w.Processes.Output(time.Time{}, position); text != "one" {
		t.Errorf("up to a time: %q", text)
	}
	w.told()
	w.say("oldold")
	w.told("receiver printed-secret")
	w.Processes.Stop(All, false)
	w.start("whsec_newnewnewnew")
	w.say("$SURSA_WEBHOOK_SECRET\n")
	w.Processes.Stop(All, false)
	w.told("receiver killed", "receiver started", "receiver listening", "receiver killed")
	if text = w.outputSince(time.Time{}); strings.Contains(text, "key") {
		t.Errorf("a line that a kill cut short was kept: %q", text)
	}
}

func TestTheReceiversVariables(t *testing.T) {
	w := watch(t, Config{
		Exec:        `echo "${SURSA_WEBHOOK_SECRET-unset} ${KB-unset} ${OLD-unset} $MIXED"; ` + receiver,
		Environment: []string{"SURSA_WEBHOOK_SECRET=inherited", "SURSA_WEBHOOK_SECRET_PREVIOUS=inherited", "KB=inherited", "SURSA_API_KEY=key"},
		Set:         []string{"KB=$SURSA_WEBHOOK_SECRET", "OLD=${SURSA_WEBHOOK_SECRET_PREVIOUS}", "MIXED=a=${SURSA_API_KEY}/$SURSA_WEBHOOK_SECRET/$PORTS/$HOME"},
	})
	for want, secrets := range map[string][]string{
		"unset unset unset a=key//$PORTS/$HOME": nil,
		"  unset a=key//$PORTS/$HOME":           {""},
		"new new old a=key/new/$PORTS/$HOME":    {"new", "old"},
	} {
		began := time.Now()
		w.start(secrets...)
		if got := w.outputSince(began); got != want {
			t.Errorf("with %q: %q, want %q", secrets, got, want)
		}
		w.Processes.Stop(All, false)
	}
}

func TestAnInterruptedStartLeavesNothing(t *testing.T) {
	fifo, opened := lifeline(t)
	o := open(t, Config{Exec: "(trap '' TERM; sleep 600 >" + fifo + ") & wait"})
	ctx, cancel := context.WithCancel(t.Context())
	started := make(chan error)
	go func() {
		_, err := o.Processes.Start(ctx, Launch{})
		started <- err
	}()
	ended := opened()
	cancel()
	if err := <-started; !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	ended()
}

func TestNothingOutlivesOurOwnDeath(t *testing.T) {
	if line := os.Getenv("SUBJECT_TEST_EXEC"); line != "" {
		t.Fatal(open(t, Config{Exec: line, Dir: "/"}).Processes.Start(t.Context(), Launch{}))
	}
	launchers := []string{""}
	if runtime.GOOS == "linux" {
		launchers = append(launchers, "setsid ", "env -i setsid ")
	}
	for _, launcher := range launchers {
		fifo, opened := lifeline(t)
		us := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		us.Env = append(os.Environ(), "SUBJECT_TEST_EXEC="+launcher+"sh -c 'sleep 600 >"+fifo+"' &")
		if err := us.Start(); err != nil {
			t.Fatal(err)
		}
		ended := opened()
		_, _ = us.Process.Kill(), us.Wait()
		ended()
	}
}

// BenchmarkRestart is mostly the start of the test binary, which plays the receiver.
func BenchmarkRestart(b *testing.B) {
	w := watch(b, Config{Exec: receiver})
	var striking, stopping time.Duration
	for b.Loop() {
		w.start()
		began := time.Now()
		w.Processes.Strike(All)
		striking += time.Since(began)
		w.Processes.Stop(All, false)
		stopping += time.Since(began)
	}
	b.ReportMetric(float64(striking.Microseconds())/float64(b.N), "µs/strike")
	b.ReportMetric(float64(stopping.Microseconds())/float64(b.N), "µs/stop")
}
