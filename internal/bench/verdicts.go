package main

import (
	"os"
	"os/exec"
	"path/filepath"
)

// verdicts times check on real queue libraries, beside a build of an older commit.
func (b *bench) verdicts() error {
	source, older := filepath.Join(b.dir, "base"), filepath.Join(b.dir, "sursa-sim-base")
	const build = `git archive --prefix=base/ "$1" | tar -xC "$2" && CGO_ENABLED=0 go -C "$3" build -o "$4" .`
	if err := aloud("sh", "-c", build, "sh", b.base, b.dir, source, older); err != nil {
		return err
	}
	return onTestReceivers(b.binary, older)
}

// fullStores times check on stores with a million old rows or keys.
func (b *bench) fullStores() error { return onTestReceivers(b.binary) }

func onTestReceivers(binaries ...string) error {
	if !havePostgres() || !have("mariadb", "sidekiq", "puma") {
		return nil
	}
	if err := install("interop/faults"); err != nil {
		return err
	}
	// Debian's packages are for Debian's Python.
	return aloud("/usr/bin/python3", append([]string{"interop/faults/bench.py"}, binaries...)...)
}

func aloud(name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
