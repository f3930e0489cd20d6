package report

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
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
		add := func(name string, line int, sections []describe.Section) {
			message := cmp.Or(sectionsText(sections), e.Word())
			list = append(list, annotation{c.inWorkspace(e.File), line, name + " (" + e.Word() + ")", message})
		}
		if e.File == "" {
			add(e.ID, 0, e.Brief)
			continue
		}
		explanation := slices.DeleteFunc(slices.Clone(e.Brief), func(s describe.Section) bool { return s.Status != "" })
		if e.Full[0].Status == "" {
			add(cmp.Or(e.Name, e.ID), 0, explanation)
			continue
		}
		for _, s := range e.Full {
			if s.Status == e.Full[0].Status {
				s.Parts = slices.DeleteFunc(slices.Clone(s.Parts), func(p describe.Part) bool { return p.Form == describe.Message })
				add(cmp.Or(e.Name, e.ID), s.Line, append([]describe.Section{s}, explanation...))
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
