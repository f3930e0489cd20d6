package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

type junitCounts struct {
	Name     string    `xml:"name,attr"`
	Tests    int       `xml:"tests,attr"`
	Failures int       `xml:"failures,attr"`
	Errors   int       `xml:"errors,attr"`
	Time     junitTime `xml:"time,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Skipped    int             `xml:"skipped,attr"`
	Timestamp  string          `xml:"timestamp,attr,omitempty"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
	Out        string          `xml:"system-out,omitempty"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Time    junitTime    `xml:"time,attr"`
	Failure *junitReason `xml:"failure"`
	Error   *junitReason `xml:"error"`
	Skipped *junitReason `xml:"skipped"`
	Out     string       `xml:"system-out,omitempty"`
}

type junitReason struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junitTime is milliseconds, written as seconds without an exponent.
type junitTime float64

func (t junitTime) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", float64(t)/1000), nil
}

// JUnit writes the run as JUnit XML, within Jenkins' junit-10.xsd. The format has
// no word for "unverified" or "known failure", so those are skipped, with the
// reason. A run that proves less than its results suggest gets one more case,
// which is an error.
func (c *Collector) JUnit(w io.Writer) error {
	h := c.headline()
	suite := junitSuite{Timestamp: strings.TrimSuffix(c.run.StartedAt, "Z")}
	for _, f := range h.Coverage {
		suite.Out += f.Label + ": " + f.Value + "\n"
	}
	suite.Out += strings.Join(h.Notes, "\n") + prefixed("\nWork:\n", h.Work)
	suite.Properties = []junitProperty{{"verdict", strings.ToLower(h.Word)}}
	for _, f := range c.about() {
		suite.Properties = append(suite.Properties, junitProperty{strings.ToLower(f.Label), f.Value})
	}
	for _, e := range c.entries {
		one := junitCase{Name: e.ID, Class: "sursa-sim." + cmp.Or(e.topic, "scenarios"), Time: junitTime(e.DurationMS)}
		reason := e.Word() + prefixed(": ", e.Gist)
		switch {
		case e.Status == record.Pass:
		case e.Status == record.Fail:
			one.Failure = &junitReason{cmp.Or(e.Gist, "failed"), sectionsText(e.Full)}
			suite.Failures++
		case e.Status == record.Warn && !e.Known:
			one.Out = reason + prefixed("\n\n", sectionsText(e.Full))
		default:
			one.Skipped = &junitReason{reason, sectionsText(e.Full)}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, one)
	}
	if h.Trouble != "" {
		suite.Cases = append(suite.Cases, junitCase{Name: "the whole run", Class: "sursa-sim", Error: &junitReason{h.Trouble, h.Word + ". " + h.Trouble}})
		suite.Errors++
	}
	suite.Name, suite.Tests = h.Title, len(suite.Cases)
	if c.summary != nil {
		suite.Time = junitTime(c.summary.DurationMS)
	}
	doc, err := xml.MarshalIndent(junitSuites{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, doc)
	}
	return err
}
