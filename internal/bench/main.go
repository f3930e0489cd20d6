// Command bench times sursa-sim as whole processes, beside its peers.
//
//	bench [-rounds N] [-for DURATION] [-only rate|commands] PATH-TO-SURSA-SIM
//
// k6, vegeta and wrk are taken from the PATH; one that is missing is left out.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/signature"
)

// bench is what every measurement shares.
type bench struct {
	binary, dir string
	secret      *signature.Secret
	rounds      int
	length      time.Duration
	sink        *sink
}

func main() {
	b := &bench{secret: signature.Generate()}
	flag.IntVar(&b.rounds, "rounds", 5, "the rounds of which medians are taken")
	flag.DurationVar(&b.length, "for", 2*time.Second, "how long each sender runs in a round")
	only := flag.String("only", "", "measure only the rate, or only the commands")
	flag.Parse()
	if err := b.run(flag.Arg(0), *only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(binary, only string) (err error) {
	if b.binary, err = filepath.Abs(binary); err != nil || binary == "" {
		return errors.Join(err, errors.New("name the sursa-sim binary"))
	}
	if b.dir, err = os.MkdirTemp("", "sursa-sim-bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if b.sink, err = startSink(); err != nil {
		return err
	}
	if only != "commands" {
		err = b.rates()
	}
	if err == nil && only != "rate" {
		err = b.commands()
	}
	return err
}

func (b *bench) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = b.dir
	cmd.Env = append(os.Environ(), "SURSA_WEBHOOK_SECRET="+b.secret.Reveal(), "K6_NO_USAGE_REPORT=true",
		"PATH="+filepath.Dir(b.binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return cmd
}

func (b *bench) write(name, content string) error {
	path := filepath.Join(b.dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
