package report

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// GitHub shows ten annotations of each level for a step and drops the rest.
const (
	annotationsPerLevel = 10
	annotationLength    = 4000
)

type annotation struct {
	file           string
	line           int
	title, message string
}

// Annotations writes GitHub's workflow commands: an error for each failure, a
// warning for each warning, and a notice of what is unverified.
func (c *Collector) Annotations(w io.Writer) error {
	h := c.headline()
	var failures, notices []annotation
	if h.Trouble != "" {
		failures = []annotation{{title: h.Title + ": " + strings.ToLower(h.Word), message: h.Trouble}}
	}
	failures = append(failures, c.annotate(c.explained(record.Fail))...)
	var probes []string
	for _, e := range c.having(record.Unverified) {
		if e.File != "" { // the scenario asked for it, so the step fails
			failures = append(failures, c.annotate([]*entry{e})...)
		} else {
			probes = append(probes, e.ID)
		}
	}
	if len(probes) > 0 {
		notices = []annotation{{title: fmt.Sprintf("%s: %d unverified", h.Title, len(probes)),
			message: "Not verified: " + strings.Join(probes, ", ") + "." + c.wanted()}}
	}
	_, err := io.WriteString(w, workflowCommands("error", failures)+
		workflowCommands("warning", c.annotate(c.explained(record.Warn)))+workflowCommands("notice", notices))
	return err
}

// annotate makes an annotation for each line of a scenario that has a finding,
// and one for each probe.
func (c *Collector) annotate(entries []*entry) []annotation {
	var list []annotation
	for _, e := range entries {
		name, findings := cmp.Or(e.Name, e.ID), e.Findings
		if len(findings) == 0 {
			findings = []evidence{{}}
		}
		if e.File == "" {
			name, findings = e.ID, findings[:1]
		}
		for _, f := range findings {
			if f.Status == findings[0].Status {
				message := strings.TrimSpace(factLines(f.Facts) + labelled(quotedLabel, f.Quoted) + factLines(e.Facts) +
					e.repeatLine() +
					labelled(reproduceLabel, e.Reproduce) + labelled(outputLabel, e.Output))
				list = append(list, annotation{c.inWorkspace(e.File), f.Line, name + " (" + e.Word() + ")", cmp.Or(message, e.Word())})
			}
		}
	}
	return list
}

// inWorkspace names a file as GitHub does, from the root of the checkout.
func (c *Collector) inWorkspace(file string) string {
	if file == "" {
		return ""
	}
	if abs, err := filepath.Abs(file); err == nil && c.Workspace != "" {
		if rel, err := filepath.Rel(c.Workspace, abs); err == nil && filepath.IsLocal(rel) {
			file = rel
		}
	}
	return filepath.ToSlash(filepath.Clean(file))
}

func workflowCommands(level string, list []annotation) string {
	if len(list) > annotationsPerLevel {
		shown, titles := annotationsPerLevel-1, []string{}
		for _, a := range list[shown:] {
			titles = append(titles, a.title)
		}
		list = append(list[:shown], annotation{title: fmt.Sprintf("sursa-sim: %d more", len(titles)), message: strings.Join(titles, "\n")})
	}
	data := []string{"%", "%25", "\r", "%0D", "\n", "%0A"}
	message, property := strings.NewReplacer(data...), strings.NewReplacer(append(data, ":", "%3A", ",", "%2C")...)
	var b strings.Builder
	for _, a := range list {
		b.WriteString("::" + level + " ")
		if a.file != "" {
			fmt.Fprintf(&b, "file=%s,line=%d,", property.Replace(a.file), max(a.line, 1))
		}
		fmt.Fprintf(&b, "title=%s::%s\n", property.Replace(text.Clip(a.title, 200)), message.Replace(text.Clip(a.message, annotationLength)))
	}
	return b.String()
}
