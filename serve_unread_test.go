//go:build unix

package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

func TestAServerWhoseOutputNobodyReadsGoesOnAndStops(t *testing.T) {
	t.Parallel()
	p := newProcess(t, "exec sursa-sim serve --listen 127.0.0.1:0 --json --api-key "+servedKey, "204")
	read, write, err := os.Pipe()
	p.ok(err)
	defer read.Close()
	p.Stdout, p.Stderr = write, write
	p.ok(p.Start())
	p.ok(write.Close())
	first := make([]byte, 100)
	n, err := read.Read(first)
	p.ok(err)
	url := regexp.MustCompile(`http://\S+`).FindString(string(first[:n]))

	// Their records are several times what the pipe and the spool hold.
	trigger := exec.CommandContext(t.Context(), "sursa-sim", "trigger", "card.published", "--server", url, "--api-key", servedKey,
		"--count", "60", "--set", "data.padding="+strings.Repeat("x", 100_000))
	p.ok(trigger.Run())
	trigger = exec.CommandContext(t.Context(), "sursa-sim", "trigger", "card.archived", "--server", url, "--api-key", servedKey)
	p.ok(trigger.Run())
	p.ok(await(p.path("requests"), "card.archived"))
	p.ok(p.Process.Signal(syscall.SIGTERM))
	p.ends(0, "")
}
