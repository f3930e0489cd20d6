package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// reports are those that are written when a run of scenarios has ended.
type reports struct {
	collector report.Collector
	outputs   []reportOutput
}

type reportOutput struct {
	name   string
	to     io.Writer
	close  func() error
	render func(io.Writer) error
}

// openReports opens the files now, so that a bad path is found before anything
// is sent and an earlier run's report cannot be taken for this one's.
func (a *app) openReports(f *suiteFlags) (*reports, error) {
	r := &reports{}
	var err error
	open := func(name, path string, mode int, render func(io.Writer) error) {
		if path == "" || err != nil {
			return
		}
		var file *os.File
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
		}
		if err != nil {
			err = errors.Join(fmt.Errorf("cannot write %s: %w", name, err), r.write(false))
			return
		}
		r.outputs = append(r.outputs, reportOutput{name, file, file.Close, render})
	}
	if f.junit != "" && filepath.Clean(f.junit) == filepath.Clean(f.html) {
		return nil, errors.New("--junit and --html name the same file")
	}
	open("the JUnit report", f.junit, os.O_TRUNC, r.collector.JUnit)
	open("the HTML report", f.html, os.O_TRUNC, r.collector.HTML)
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		r.collector.Workspace = os.Getenv("GITHUB_WORKSPACE")
		open("the step summary", os.Getenv("GITHUB_STEP_SUMMARY"), os.O_APPEND, r.collector.StepSummary)
		// GitHub reads both streams, and --json has stdout to itself.
		annotations := a.stdout
		if f.output.json {
			annotations = a.stderr
		}
		r.outputs = append(r.outputs, reportOutput{"the annotations", annotations, func() error { return nil }, r.collector.Annotations})
	}
	return r, err
}

func (r *reports) sinks() []record.Sink {
	if len(r.outputs) == 0 {
		return nil
	}
	return []record.Sink{r.collector.Add}
}

// write closes the reports, having filled them if there was a run.
func (r *reports) write(ran bool) error {
	var first error
	for _, o := range r.outputs {
		var err error
		if ran {
			out := bufio.NewWriter(o.to)
			err = cmp.Or(o.render(out), out.Flush())
		}
		if err = cmp.Or(err, o.close()); err != nil && first == nil {
			first = fmt.Errorf("cannot write %s: %w", o.name, err)
		}
	}
	return first
}
