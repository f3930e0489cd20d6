//go:build unix

package main

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestASecondCtrlCLetsMendFinish(t *testing.T) {
	t.Parallel()
	for name, finishes := range map[string]bool{"it finishes": true, "a third leaves": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const mend = "echo begun >state; until [ -e go ]; do sleep 0.02; done; echo mended >state"
			p := newProcess(t, `echo 'steps: [send: card.published, hook: break]' >s.yaml; exec sursa-sim run s.yaml --hook break=true --hook 'mend=`+mend+`' 2>said`, "204")
			p.ok(p.Start())
			p.ok(await(p.path("state"), "begun"))
			pressUntil := func(words string) {
				for range 300 {
					if said, _ := os.ReadFile(p.path("said")); strings.Contains(string(said), words) {
						return
					}
					_ = p.Process.Signal(syscall.SIGINT)
					time.Sleep(100 * time.Millisecond)
				}
				t.Fatalf("it never said %q", words)
			}
			pressUntil("Waiting for --hook mend")
			if finishes {
				p.ok(os.WriteFile(p.path("go"), nil, 0o600))
				p.ok(await(p.path("state"), "mended"))
			} else {
				pressUntil(mend)
			}
			_ = p.Wait() // the signals have ended it, or the run was over before them
		})
	}
}
