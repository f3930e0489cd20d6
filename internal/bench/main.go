// Command bench prints the tables of docs/performance.md. Run it in the
// repository's top folder.
//
//	bench [-only SECTION,...] [-rounds N] [-for DURATION] [-base COMMIT] PATH-TO-SURSA-SIM
//
// What needs a program that is not on the PATH is left out, with a note.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
)

// bench is what every measurement shares.
type bench struct {
	binary, dir string
	base        string
	secret      *signature.Secret
	rounds      int
	length      time.Duration
	sink        *sink
}

type section struct {
	name    string
	measure func(*bench) error
}

var sections = []section{
	{"rates", (*bench).rates},
	{"send", (*bench).sendCommands},
	{"check", (*bench).checkCommands},
	{"verdicts", (*bench).verdicts},
	{"stores", (*bench).fullStores},
	{"run", (*bench).runCommands},
	{"memory", (*bench).memory},
	{"go", (*bench).goBenchmarks},
}

func main() {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	b := &bench{secret: signature.Generate()}
	flag.IntVar(&b.rounds, "rounds", 5, "the rounds of which medians are taken; a slow command gets fewer")
	flag.DurationVar(&b.length, "for", time.Second, "how long each sender runs in a round of the rates")
	flag.StringVar(&b.base, "base", "0d701ac", "the commit with whose build the verdicts are compared")
	only := flag.String("only", strings.Join(names, ","), "the sections to measure")
	flag.Parse()
	if err := b.run(flag.Arg(0), strings.Split(*only, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(binary string, names []string) (err error) {
	var chosen []section
	for _, name := range names {
		i := slices.IndexFunc(sections, func(s section) bool { return s.name == name })
		if i < 0 {
			return fmt.Errorf("there is no section %q: see -help", name)
		}
		chosen = append(chosen, sections[i])
	}
	if b.rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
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
	// One section's failure does not cost the others their figures.
	for _, s := range chosen {
		if failure := s.measure(b); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", s.name, failure))
		}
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

// have reports whether all the programs are on the PATH, and says if one is not.
func have(programs ...string) bool {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			fmt.Fprintf(os.Stderr, "%s is not on the PATH, so what needs it is left out.\n", program)
			return false
		}
	}
	return true
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// duration writes a time in nanoseconds with two or three digits.
func duration(ns float64) string {
	value, unit := ns/1e3, "µs"
	switch {
	case ns >= 1e9:
		value, unit = ns/1e9, "s"
	case ns >= 1e6:
		value, unit = ns/1e6, "ms"
	}
	if value < 10 {
		return fmt.Sprintf("%.1f %s", value, unit)
	}
	return fmt.Sprintf("%.0f %s", value, unit)
}

// thousands writes a whole number with commas.
func thousands(n float64) string {
	digits := fmt.Sprintf("%.0f", n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
