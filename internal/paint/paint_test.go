package paint

import (
	"slices"
	"strings"
	"testing"

	"charm.land/lipgloss/v2"
	"pgregory.net/rapid"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

func TestInksUseTheTerminalsOwnPalette(t *testing.T) {
	for ink, want := range map[text.Ink]string{text.Plain: "x", text.Red: "\x1b[31mx\x1b[m", text.Dim: "\x1b[2mx\x1b[m", text.Bold | text.Reverse | text.Cyan: "\x1b[1;7;36mx\x1b[m"} {
		if got := (Pen{Colour: true}).Paint(ink, "x"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := (Pen{}).Paint(ink, "x"); got != "x" {
			t.Errorf("got %q without colour", got)
		}
	}
}

func TestAPenKeepsEveryWordWhole(t *testing.T) {
	vocabulary := []string{"a", "да", "返品", "--real-wait", "-", "crash/mid-work", "http://localhost:3000/a-long-path"}
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.SampledFrom(vocabulary), 1, 30).Draw(t, "words")
		width := rapid.IntRange(5, 60).Draw(t, "width")
		lines := Pen{}.Wrap(strings.Join(words, " "), width)
		if !slices.Equal(strings.Fields(strings.Join(lines, " ")), words) {
			t.Fatalf("got %q", lines)
		}
		for _, word := range words {
			width = max(width, lipgloss.Width(word))
		}
		for _, line := range lines {
			if line == "" || lipgloss.Width(line) > width {
				t.Fatalf("got %q", lines)
			}
		}
	})
}
