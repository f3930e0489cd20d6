package sighting

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	blockBytes = 1 << 20
	// A line is quoted for so many bytes on either side of an event, and so many
	// lines of each event.
	quoteBytes, mostLines = 120, 8
)

var isHex = func() (table [256]bool) {
	for _, c := range "0123456789abcdefABCDEF" {
		table[c] = true
	}
	return table
}()

// sightings are the appearances of one id or mark.
type sightings struct {
	count int
	lines []string
	// lastLine is where the line that was quoted last starts, plus one.
	lastLine int
}

// counts is what one pass has found.
type counts struct {
	ids   map[*target]*sightings
	marks map[string]*sightings
	// titles counts chosen titles, and inRow holds those that stood beside their own card's id.
	titles map[string]int
	inRow  map[*target]bool
	// offset is that of the block in hand.
	offset int
}

func newCounts() *counts {
	return &counts{ids: map[*target]*sightings{}, marks: map[string]*sightings{}, titles: map[string]int{}, inRow: map[*target]bool{}}
}

func sighted[K comparable](all map[K]*sightings, key K) *sightings {
	if all[key] == nil {
		all[key] = &sightings{}
	}
	all[key].count++
	return all[key]
}

// read scans text block by block, so that its size costs no memory.
func (x *Index) read(text io.Reader, titles bool) (*counts, error) {
	found := newCounts()
	blocks := bufio.NewScanner(text)
	blocks.Buffer(nil, 2*blockBytes)
	blocks.Split(splitBlocks)
	for blocks.Scan() {
		x.mu.RLock()
		x.scan(blocks.Bytes(), found, titles)
		x.mu.RUnlock()
		found.offset += len(blocks.Bytes())
	}
	return found, blocks.Err()
}

// splitBlocks ends a block after a line or, in a very long one, where it is least
// likely to cut a title in two.
func splitBlocks(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	if end == 0 && len(data) >= blockBytes {
		end = len(data)
		for _, between := range []string{" ", ",", `",`, "},"} {
			if at := bytes.LastIndex(data, []byte(between)); at > len(data)/2 {
				end = at + len(between)
			}
		}
	}
	if atEOF {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

func (x *Index) scan(block []byte, found *counts, titles bool) {
	eachHexRun(block, func(at int, run []byte) {
		if t := x.idIn(run); t != nil {
			sighted(found.ids, t).keepLine(t.quoted, block, at, found.offset)
			return
		}
		if sharers := x.byMark[string(run[:markDigits])]; sharers != nil {
			sighted(found.marks, string(run[:markDigits])).keepLine(sharers[0].quoted, block, at, found.offset)
		}
	})
	if !x.words.empty() {
		x.words.each(Plain(string(block)), func(id string) { sighted(found.ids, x.byID[id]) })
	}
	if titles && !x.titles.empty() {
		x.scanTitles(string(block), found)
	}
}

// idIn finds an id near the start of a run of digits. An escaped underscore, such
// as %5F or \u005f, puts a few before it.
func (x *Index) idIn(run []byte) *target {
	const longestEscape = 4
	for skip := 0; skip <= longestEscape && skip+idDigits <= len(run); skip++ {
		if t := x.byDigits[string(run[skip:skip+idDigits])]; t != nil {
			return t
		}
	}
	return nil
}

// eachHexRun gives each run of hex digits that is long enough to be a mark, in lower case.
func eachHexRun(text []byte, take func(at int, run []byte)) {
	var lower []byte
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && isHex[text[i]] {
			i++
		}
		if i-start < markDigits {
			continue
		}
		lower = lower[:0]
		for _, c := range text[start:i] {
			lower = append(lower, c|0x20) // digits have that bit already
		}
		take(start, lower)
	}
}

// scanTitles counts the chosen titles. Another card may have the same one, so a
// row that holds one title and its card's id counts for more.
func (x *Index) scanTitles(block string, found *counts) {
	for row := range strings.Lines(strings.ReplaceAll(block, "},", "}\n")) {
		row = Plain(row)
		var titles []string
		x.titles.each(row, func(title string) { titles = append(titles, title) })
		for _, title := range titles {
			found.titles[title]++
		}
		if len(titles) != 1 {
			continue
		}
		noteCard := func(events []*target) {
			for _, t := range events {
				if t.Title == titles[0] {
					found.inRow[t] = true
				}
			}
		}
		eachHexRun([]byte(row), func(_ int, run []byte) {
			if len(run) >= cardDigits {
				noteCard(x.titled[string(run[len(run)-cardDigits:])])
			}
		})
		for _, word := range strings.FieldsFunc(row, separates) {
			noteCard(x.titled[word])
		}
	}
}

func separates(c rune) bool { return strings.ContainsRune(" \t\r\n\"',;:|=(){}[]<>", c) }

func (s *sightings) keepLine(wanted bool, block []byte, at, offset int) {
	if !wanted || len(s.lines) == mostLines {
		return
	}
	// One line may name an event twice. In a very long one, each place counts as a line.
	from := max(at-2*quoteBytes, 0)
	line := offset + from + bytes.LastIndexByte(block[from:at], '\n') + 2
	if line != s.lastLine {
		s.lastLine, s.lines = line, append(s.lines, quote(block, at))
	}
}

// quote returns the line around a place. A long one is cut, at the braces of its
// JSON if it has any, so that other people's rows stay out of the records.
func quote(block []byte, at int) string {
	before, after := block[max(at-quoteBytes, 0):at], block[at:min(at+2*quoteBytes, len(block))]
	start, end := "", ""
	if i := bytes.LastIndexByte(before, '\n'); i >= 0 {
		before = before[i+1:]
	} else if len(before) < at {
		start = record.Cut
	}
	if i := bytes.IndexByte(after, '\n'); i >= 0 {
		after = after[:i]
	} else if at+len(after) < len(block) {
		end = record.Cut
	}
	if i := bytes.LastIndex(before, []byte("},")); i >= 0 {
		before, start = before[i+2:], record.Cut
	}
	if i := bytes.Index(after, []byte("},")); i >= 0 {
		after, end = after[:i+1], record.Cut
	}
	return start + strings.TrimSpace(strings.ToValidUTF8(string(before)+string(after), "")) + end
}
