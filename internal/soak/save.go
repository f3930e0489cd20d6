package soak

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/scenarios"
)

const (
	commentWidth = 100
	// mostStories is how many of a history's segments its name can tell.
	mostStories = 4
)

// eventID matches an id in a finding, which means nothing once its run is over.
var eventID = regexp.MustCompile(` \(evt_\w+\)`)

// save writes the violation to a new file, and keeps its result. If the file cannot be
// written, the result still holds its text.
func (s *Soak) save() error {
	v := s.found
	problem := problemOf(v.result)
	sc := v.scenario()
	sc.Name = cmp.Or(headlines[problem], "The receiver breaks a rule") + v.history.circumstances()
	worst := v.result.Findings[0]
	sc.Comment = strings.Join([]string{
		paragraph(fmt.Sprintf("Found by sursa-sim soak with the seed %d. %s", s.Seed, v.outcome)),
		paragraph(eventID.ReplaceAllString("Expected "+worst.Expected+". Got: "+worst.Actual+".", "")),
		paragraph(eventID.ReplaceAllString(v.result.Cause, "")),
	}, "\n")
	source := sc.YAML()
	saved, err := s.player.Parse(v.id, source)
	if err != nil {
		return err
	}
	result := v.result
	result.Name, result.Reproduce = sc.Name, string(source)
	for i, f := range result.Findings {
		if f.Line > 0 {
			result.Findings[i].Line += saved.Steps[0].Line - v.played.Steps[0].Line
		}
	}
	s.keep(result)
	file, err := writeNew(s.Folder, "soak-"+string(problem), source)
	if err != nil {
		result.Repeat = s.Repeat("")
		return fmt.Errorf("cannot save the scenario, which is printed above: %w", err)
	}
	result.File, result.Saved, result.Repeat = file, true, s.Repeat(file)
	s.notes = slices.Insert(s.notes, 0, "Saved as "+file+". "+v.outcome)
	return nil
}

// paragraph makes at most three lines of a comment.
func paragraph(words string) string {
	return ansi.Wordwrap(text.Excerpt(words, 5*commentWidth/2), commentWidth, "")
}

// circumstances tells a short history, as in " after a restart and a late event".
func (h history) circumstances() string {
	var stories []string
	restarts := 0
	for _, m := range h {
		story, first := m.story, m.steps[0]
		switch {
		case first.Action == scenarios.Sleep:
			story += " of " + simtime.Format(first.Length)
		case story == "" && first.Count > 1:
			story = fmt.Sprint(first.Count, " events")
		case story == "" && slices.Contains(first.Events, archiveType):
			story = "an archive"
		case first.Action == scenarios.Restart:
			restarts++
			if restarts > 1 {
				story = "another restart"
			}
		}
		if story != "" {
			stories = append(stories, story)
		}
	}
	last := len(stories) - 1
	switch {
	case last < 0 || last >= mostStories:
		return ""
	case last == 0:
		return " after " + stories[0]
	}
	return " after " + strings.Join(stories[:last], ", ") + " and " + stories[last]
}

// writeNew writes a file whose name is not taken, and returns its path.
func writeNew(folder, name string, source []byte) (string, error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	path := filepath.Join(folder, name+".yaml")
	for n := 2; ; n++ {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			path = filepath.Join(folder, fmt.Sprintf("%s-%d.yaml", name, n))
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = file.Write(source)
		if err = cmp.Or(err, file.Close()); err != nil {
			_ = os.Remove(path) // a part of a scenario would fail the next run of its folder
		}
		return path, err
	}
}
