package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	statusStep = "  - send: card.updated\n    set: { data.card.title: A title }\n    expect: { status: 2xx, attempts: 1 }\n"
	sourceStep = "  - send: card.updated\n    expect: { handled: 1, state: newest }\n"
	// titlesScript prints the reference receiver's state without the events' ids.
	titlesScript = `curl -fsS "http://127.0.0.1:$1/state" | cut -d' ' -f1,3-`
)

// workload is a kind of scenario that is run at a size, and at ten times that.
type workload struct {
	// name has a place for the size.
	name  string
	size  int
	files func(size int) []string
	flags string
}

func oneFile(step string) func(int) []string {
	return func(steps int) []string { return []string{"steps:\n" + strings.Repeat(step, steps)} }
}

func manyFiles(step string) func(int) []string {
	return func(files int) []string { return slices.Repeat(oneFile(step)(3), files) }
}

func counted(events int) []string {
	return []string{fmt.Sprintf("invariants: true\nsteps:\n  - send: card.updated\n    count: %d\n    expect: { state: newest }\n", events)}
}

func titled(cards int) []string {
	var steps strings.Builder
	for i := range cards {
		fmt.Fprintf(&steps, "  - { send: card.updated, card: new, as: e%d, set: { title: Card no. %05[1]d }, expect: { state: e%[1]d } }\n", i)
	}
	return []string{"steps:\n" + steps.String()}
}

func (b *bench) runCommands() error {
	if err := b.write("titles.sh", titlesScript); err != nil {
		return err
	}
	workloads := []workload{
		{"%s steps on status codes", 1000, oneFile(statusStep), b.to()},
		{"the same %s with `--junit` and `--html`", 1000, oneFile(statusStep), b.to() + "|--junit|report.xml|--html|report.html"},
		{"%s steps that expect `handled` and `state`", 1000, oneFile(sourceStep), receive + bothSources},
		{"`count: %s` with `invariants` and `state`", 1000, counted, receive + bothSources},
		{"%s files of 3 steps on status codes", 100, manyFiles(statusStep), b.to()},
		{"%s files of 3 steps with both sources", 100, manyFiles(sourceStep), receive + bothSources},
	}
	if have("curl", "cut") {
		workloads = append(workloads, workload{"%s cards that `--state` shows by title", 300, titled, receive + "|--state|cmd:sh titles.sh $PORT"})
	}
	fmt.Printf("\n| `run` | Time | At ten times the size |\n|---|--:|--:|\n")
	var failures error
	for _, w := range workloads {
		name := fmt.Sprintf(w.name, thousands(float64(w.size)))
		small, smallErr := b.timeWorkload(w, w.size)
		large, largeErr := b.timeWorkload(w, 10*w.size)
		if err := errors.Join(smallErr, largeErr); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", name, err))
			continue
		}
		fmt.Printf("| %s | %s | %s |\n", name, duration(small), duration(large))
	}
	return failures
}

func (b *bench) timeWorkload(w workload, size int) (ns float64, err error) {
	if err := b.writeScenarios(w.files(size)); err != nil {
		return 0, err
	}
	return b.medianTime(timed{args: "run|scenarios" + w.flags})
}

// writeScenarios makes the folder "scenarios" hold these files and no others.
func (b *bench) writeScenarios(files []string) error {
	err := os.RemoveAll(filepath.Join(b.dir, "scenarios"))
	for i, file := range files {
		err = errors.Join(err, b.write(fmt.Sprintf("scenarios/%d.yaml", i), file))
	}
	return err
}
