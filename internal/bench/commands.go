package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// enough is the time after which a command gets no further round.
const enough = time.Second

// timed is a whole command, whose arguments are separated by |.
type timed struct {
	name, args string
	exit       int
	// prepare, if set, runs before each round and outside its time. It may add to
	// the command, and returns what ends that which it started.
	prepare func(*exec.Cmd) (stop func() error, err error)
}

// table prints the median time of each command.
func (b *bench) table(heading string, commands []timed) error {
	fmt.Printf("\n| %s | Time |\n|---|--:|\n", heading)
	var failures error
	for _, c := range commands {
		took, err := b.medianTime(c)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", c.name, err))
			continue
		}
		fmt.Printf("| %s | %s |\n", c.name, duration(took))
	}
	return failures
}

func (b *bench) medianTime(c timed) (ns float64, err error) {
	var times []float64
	for began := time.Now(); len(times) < b.rounds && time.Since(began) < enough; {
		took, err := b.timeOnce(c)
		if err != nil {
			return 0, err
		}
		times = append(times, float64(took))
	}
	return median(times), nil
}

func (b *bench) timeOnce(c timed) (took time.Duration, err error) {
	cmd := b.command(b.binary, strings.Split(c.args, "|")...)
	if c.prepare != nil {
		var stop func() error
		if stop, err = c.prepare(cmd); err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	var messages bytes.Buffer
	cmd.Stderr = &messages
	began := time.Now()
	err = cmd.Run()
	if cmd.ProcessState.ExitCode() != c.exit {
		return 0, errors.Join(fmt.Errorf("it did not exit with %d: %s", c.exit, &messages), err)
	}
	return time.Since(began), nil
}
