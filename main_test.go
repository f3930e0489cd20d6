package main

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

const testSecret = "whsec_c3Vyc2Etc2ltIHRlc3Qgc2VjcmV0_-_-"

// TestMain puts the program on the PATH as sursa-sim.
func TestMain(m *testing.M) {
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0") // or each command lingers a second under -race
	testscript.Main(m, map[string]func(){"sursa-sim": main})
}

// TestScripts runs testdata/script/*.txtar, with $SURSA_WEBHOOK_SECRET and
// $PROJECT set, and three commands of our own:
//
//	exits CODE PROGRAM ARG...   exec, with exactly that exit code
//	await FILE REGEXP           wait until the file matches
//	receiver NAME [-tls] ANSWER...
//
// receiver starts a loopback server and sets $NAME to its URL. It appends each
// request to NAME.log, and with -tls writes its certificate to NAME.pem. It
// verifies nothing, and gives the answers in turn, the last one ever after:
// hang, close, or STATUS[:RETRY-AFTER][=BODY].
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("SURSA_WEBHOOK_SECRET", testSecret)
			project, err := os.Getwd()
			env.Setenv("PROJECT", project)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": command(2, exits), "await": command(2, awaitFile), "receiver": command(2, startReceiver),
		},
	})
}

func command(least int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("this command takes %d arguments or more, and no !", least)
		}
		run(ts, args)
	}
}

// exitCode returns the code with which a command ended, or -1.
func exitCode(err error) int {
	var exit *exec.ExitError
	switch {
	case err == nil:
		return 0
	case errors.As(err, &exit):
		return exit.ExitCode()
	}
	return -1
}

func exits(ts *testscript.TestScript, args []string) {
	if err := ts.Exec(args[1], args[2:]...); strconv.Itoa(exitCode(err)) != args[0] {
		ts.Fatalf("exit code %d (%v), want %s", exitCode(err), err, args[0])
	}
}

func awaitFile(ts *testscript.TestScript, args []string) { ts.Check(await(ts.MkAbs(args[0]), args[1])) }

func await(path, pattern string) error {
	re := regexp.MustCompile("(?m)" + pattern)
	var content []byte
	for end := time.Now().Add(30 * time.Second); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		if content, _ = os.ReadFile(path); re.Match(content) {
			return nil
		}
	}
	return fmt.Errorf("%s never matched %s; it holds %.2000s", path, pattern, content)
}

func startReceiver(ts *testscript.TestScript, args []string) {
	name, answers := args[0], args[1:]
	requests, err := os.Create(ts.MkAbs(name + ".log"))
	ts.Check(err)
	start := (*httptest.Server).Start
	if answers[0] == "-tls" {
		start, answers = (*httptest.Server).StartTLS, answers[1:]
	}
	server := newReceiver(requests, answers...)
	start(server)
	ts.Defer(func() { server.CloseClientConnections(); server.Close(); _ = requests.Close() })
	ts.Setenv(name, server.URL+"/sursa")
	if server.TLS != nil {
		ts.Check(os.WriteFile(ts.MkAbs(name+".pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	}
}

func newReceiver(requests io.Writer, answers ...string) *httptest.Server {
	var mu sync.Mutex
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		dump, _ := httputil.DumpRequest(req, true)
		mu.Lock()
		fmt.Fprintf(requests, "%s\n\n", strings.ReplaceAll(string(dump), "\r\n", "\n"))
		answer := answers[0]
		answers = answers[min(1, len(answers)-1):]
		mu.Unlock()
		answer, body, _ := strings.Cut(answer, "=")
		word, retryAfter, _ := strings.Cut(answer, ":")
		if word == "hang" {
			<-req.Context().Done()
		}
		status, err := strconv.Atoi(word)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		if retryAfter != "" {
			w.Header().Set("Retry-After", retryAfter)
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	return server
}
