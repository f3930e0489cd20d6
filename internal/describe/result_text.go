package describe

import (
	"fmt"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/diagnosis"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Line returns the start of s as one Safe line that does not hold on to s.
func Line(s string) string { return strings.Clone(text.Excerpt(s, mostLetters)) }

// passage returns the start of s as Safe lines that do not hold on to s.
func passage(s string) string {
	start := text.Clip(s, mostBodyLetters)
	if start != s {
		start += fmt.Sprintf("\n[cut: %d bytes in all; --journal keeps them]", len(s))
	}
	return strings.Clone(strings.Join(text.Lines(start), "\n"))
}

// firstLines returns the first lines of s that are not blank, and a mark if there are more.
func firstLines(s string, most int) string {
	var kept []string
	for line := range strings.Lines(s) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		if len(kept) == most {
			kept = append(kept, omitted)
			break
		}
		kept = append(kept, text.Clip(strings.TrimRight(line, "\r\n"), mostBodyLetters/most-1))
	}
	return strings.Join(kept, "\n")
}

func answerGist(a *record.Attempt) string {
	if a == nil {
		return ""
	}
	// A page's heading often repeats its title.
	return strings.Join(withoutRepeatedStart(strings.Split(diagnosis.Gist(a.Response), "\n")), "\n")
}

func withoutRepeatedStart(lines []string) []string {
	length, times := leadingRepeat(lines)
	return lines[length*(times-1):]
}

func requestText(a *record.Attempt) string {
	return httpText("POST "+a.Request.URL, a.Request.Headers, a.Request.Bytes())
}

func answerText(a *record.Attempt) string {
	first := a.Answer()
	if a.Detail != "" {
		first += ": " + a.Detail
	}
	first = Line(first + " (" + record.Latency(a.DurationMS) + ")")
	if a.Response == nil {
		return first
	}
	return httpText(first, a.Response.Headers, a.Response.Body)
}

// httpText writes the start of a request or an answer.
func httpText(first string, headers record.Headers, body string) string {
	var head strings.Builder
	head.WriteString(first)
	for _, h := range headers {
		head.WriteString("\n" + h.Name + ": " + h.Value)
	}
	if body == "" {
		return passage(head.String())
	}
	return passage(head.String()) + "\n\n" + passage(body)
}

// FoldQuote breaks the lines of a Quote to a width. A line gets two rows, since
// a log's time and level can fill the first, and is cut after those.
func FoldQuote(quote string, width int) []string {
	const hanging = "  "
	width = max(width, 20)
	var rows []string
	for line := range strings.SplitSeq(quote, "\n") {
		letters := []rune(text.Clip(line, 2*width))
		if len(letters) <= width {
			rows = append(rows, line)
			continue
		}
		first := string(letters[:width])
		if space := strings.LastIndexByte(first, ' '); space > len(first)/2 {
			first = first[:space]
		}
		rest := strings.TrimLeft(line[len(first):], " ")
		rows = append(rows, first, hanging+text.Clip(rest, width-len(hanging)-1))
	}
	return rows
}
