package describe

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

const (
	// outputLines is the most of a receiver's output that a finding shows.
	outputLines = 20
	// lineLetters lets that many lines fit in a passage, which would otherwise lose the last.
	lineLetters = mostBodyLetters/outputLines - 20
	// indentedLines is the most of one stack trace, or of one printed object.
	indentedLines = 6
	// repeatedLines is the longest message whose repeats are counted.
	repeatedLines = 3
	omitted       = "…"
)

// libraryFrame is a line of a stack trace that is not in the user's code.
var libraryFrame = regexp.MustCompile(`^\s+(File|at|from) .*([/\\](site-packages|dist-packages|node_modules|gems|lib[/\\]python[\d.]*)[/\\]|\bnode:)`)

// colour is how a logger colours its text, as Rails does even in a pipe.
var colour = regexp.MustCompile(`\x1b\[[\d;]*m`)

// briefOutput shortens what a receiver wrote to its messages and its own frames.
// It keeps the end, since Python names the error last.
func briefOutput(output string) string {
	var kept []string
	indented, frameIndent := 0, 0
	for _, line := range strings.Split(colour.ReplaceAllString(output, ""), "\n") {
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
			kept = append(kept, text.Clip(line, lineLetters))
		case indented == indentedLines+1:
			kept = append(kept, line[:indent]+omitted)
		}
	}
	kept = countRepeats(aroundErrors(kept))
	if len(kept) > outputLines {
		kept = append([]string{omitted}, kept[len(kept)-outputLines+1:]...)
	}
	return strings.Join(kept, "\n")
}

var (
	// errorWords fit the first line of an error, in the usual logs and runtimes.
	errorWords = regexp.MustCompile(`(Error|Exception)\b|\b(ERROR|FATAL|Traceback|panic:)|(?i:level"?[=:]"?(error|fatal))`)
	// continuation belongs to the line above it, as a frame of a stack trace does.
	continuation = regexp.MustCompile(`^[\s})]`)
	// routineLine is one that its logger calls routine.
	routineLine = regexp.MustCompile(`\b(INFO|DEBUG)\b|(?i:level"?[=:]"?(info|debug))`)
)

// aroundErrors keeps only the errors and the lines next to each, if there are any.
// A busy receiver logs every statement and job, and the end of that says nothing.
func aroundErrors(lines []string) []string {
	const before, after = 2, 4
	if !slices.ContainsFunc(lines, errorWords.MatchString) {
		return lines
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return routineLine.MatchString(line) && !errorWords.MatchString(line) })
	var kept []string
	keeps := false
	for i, line := range lines {
		near := lines[max(i-after, 0):min(i+before+1, len(lines))]
		keptLast := keeps
		keeps = keeps && continuation.MatchString(line) || slices.ContainsFunc(near, errorWords.MatchString)
		switch {
		case keeps:
			kept = append(kept, line)
		case keptLast || i == 0:
			kept = append(kept, omitted)
		}
	}
	return kept
}

// countRepeats writes each run of equal lines once, and so a message of a few lines that comes over and over.
func countRepeats(lines []string) []string {
	var counted []string
	for len(lines) > 0 {
		length, times := leadingRepeat(lines)
		counted = append(counted, lines[:length]...)
		switch last := &counted[len(counted)-1]; {
		case length > 1:
			counted = append(counted, fmt.Sprintf("(those %d lines, %d times)", length, times))
		case times > 1:
			*last = fmt.Sprintf("%s (%d times)", strings.TrimRight(*last, "\r"), times)
		}
		lines = lines[length*times:]
	}
	return counted
}

// leadingRepeat returns the length of the shortest message that lines begin with more than once, or else 1, and how often it comes.
func leadingRepeat(lines []string) (length, times int) {
	for length = 1; length <= repeatedLines; length++ {
		times = 1
		for (times+1)*length <= len(lines) && slices.Equal(lines[:length], lines[times*length:(times+1)*length]) {
			times++
		}
		if times > 1 {
			return length, times
		}
	}
	return 1, 1
}
