package describe

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	// outputLines is the most of a receiver's output that a finding shows.
	outputLines = 20
	// indentedLines is the most of one stack trace, or of one printed object.
	indentedLines = 6
	omitted       = "…"
)

// libraryFrame is a line of a stack trace that is not in the user's code.
var libraryFrame = regexp.MustCompile(`^\s+(File|at|from) .*([/\\](site-packages|dist-packages|node_modules|gems|lib[/\\]python[\d.]*)[/\\]|\bnode:)`)

// briefOutput shortens what a receiver wrote to its messages and its own frames.
// It keeps the end, since Python names the error last.
func briefOutput(output string) string {
	var kept []string
	indented, frameIndent := 0, 0
	for _, line := range strings.Split(output, "\n") {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		switch {
		case strings.Trim(line, " \t\r^~") == "":
			continue
		case libraryFrame.MatchString(line):
			frameIndent = indent
			continue
		case frameIndent > 0 && indent > frameIndent: // that frame's source
			continue
		}
		frameIndent = 0
		indented++
		if indent == 0 {
			indented = 0
		}
		switch {
		case indented <= indentedLines:
			kept = append(kept, line)
		case indented == indentedLines+1:
			kept = append(kept, line[:indent]+omitted)
		}
	}
	kept = countRepeats(kept)
	if len(kept) > outputLines {
		kept = append([]string{omitted}, kept[len(kept)-outputLines+1:]...)
	}
	return strings.Join(kept, "\n")
}

// countRepeats writes each run of equal lines once.
func countRepeats(lines []string) []string {
	var counted []string
	times := 0
	for i, line := range lines {
		times++
		if i+1 < len(lines) && lines[i+1] == line {
			continue
		}
		if times > 1 {
			line = fmt.Sprintf("%s (%d times)", strings.TrimRight(line, "\r"), times)
		}
		counted, times = append(counted, line), 0
	}
	return counted
}
