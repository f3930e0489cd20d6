package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/sursa-sim/sursa-sim/internal/filelock"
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
	err := a.checkOutputs()
	if err != nil {
		return nil, err
	}
	r := &reports{}
	open := func(name, path string, openFile func(string) (io.WriteCloser, error), render func(io.Writer) error) {
		if path == "" || err != nil {
			return
		}
		var file io.WriteCloser
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			file, err = openFile(path)
		}
		if err != nil {
			err = errors.Join(fmt.Errorf("cannot write %s: %w", name, err), r.write(false))
			return
		}
		r.outputs = append(r.outputs, reportOutput{name, file, file.Close, render})
	}
	open("the JUnit report", f.junit, openReport, r.collector.JUnit)
	open("the HTML report", f.html, openReport, r.collector.HTML)
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		r.collector.Workspace = os.Getenv("GITHUB_WORKSPACE")
		open("the step summary", os.Getenv("GITHUB_STEP_SUMMARY"), openShared, r.collector.StepSummary)
		// GitHub reads both streams, and --json has stdout to itself.
		annotations := a.stdout
		if f.output.json {
			annotations = a.stderr
		}
		r.outputs = append(r.outputs, reportOutput{"the annotations", annotations, func() error { return nil }, r.collector.Annotations})
	}
	return r, err
}

// openReport empties a file, once it is sure that no other run is writing it.
func openReport(path string) (io.WriteCloser, error) {
	file, err := filelock.Open(path, 0o666)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		err = os.Truncate(path, 0) // Windows will not do it through a file that is open for appending
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// openShared opens a file to which several runs may add.
func openShared(path string) (io.WriteCloser, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
}

func (r *reports) sinks() []record.Sink {
	if len(r.outputs) == 0 {
		return nil
	}
	return []record.Sink{r.collector.Add}
}

// write makes one write of the report, so that another run's cannot come between its parts.
func (o reportOutput) write() error {
	var whole bytes.Buffer
	if err := o.render(&whole); err != nil {
		return err
	}
	_, err := whole.WriteTo(o.to)
	return err
}

// write closes the reports, having filled them if there was a run.
func (r *reports) write(ran bool) error {
	var first error
	for _, o := range r.outputs {
		var err error
		if ran {
			err = o.write()
		}
		if err = cmp.Or(err, o.close()); err != nil && first == nil {
			first = fmt.Errorf("cannot write %s: %w", o.name, err)
		}
	}
	return first
}
