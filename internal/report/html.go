package report

import (
	"bufio"
	"cmp"
	_ "embed" // the page and its style
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

var (
	//go:embed html.tmpl
	pageTemplate string
	//go:embed html.css
	pageStyle string
)

// pageOpen is how many results start unfolded.
const pageOpen = 20

type page struct {
	Head     headline
	About    []fact
	Style    template.CSS
	Groups   []*pageGroup
	Sections []pageSection
	// Unfinished holds what was sent by scenarios that reached no result.
	Unfinished []pageCard
}

// pageGroup is a topic's row in the overview.
type pageGroup struct {
	Name  string
	Cards []pageCard
}

type pageSection struct {
	Title string
	Cards []pageCard
}

type pageCard struct {
	*entry
	Anchor int
	Open   bool
}

// HTML writes the run as one page that has no script and loads nothing.
func (c *Collector) HTML(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"latency": record.Latency,
		// Between backticks, a cause or a fix quotes code.
		"spans": func(s string) []string {
			if strings.Count(s, "`")%2 == 1 {
				return []string{s}
			}
			return strings.Split(s, "`")
		},
		"odd": func(i int) bool { return i%2 == 1 },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	return cmp.Or(t.Execute(out, c.page()), out.Flush())
}

func (c *Collector) page() page {
	p := page{Head: c.headline(), About: c.about(), Style: template.CSS(pageStyle)}
	cards, groups := map[*entry]pageCard{}, map[string]*pageGroup{}
	for i, e := range c.entries {
		cards[e] = pageCard{entry: e, Anchor: i + 1}
		name := cmp.Or(e.group(), "scenarios")
		if groups[name] == nil {
			groups[name] = &pageGroup{Name: name}
			p.Groups = append(p.Groups, groups[name])
		}
		groups[name].Cards = append(groups[name].Cards, cards[e])
	}
	opened := 0
	for _, kind := range []fact{{"Failures", record.Fail}, {"Warnings", record.Warn}, {"Unverified", record.Unverified}, {"Skipped", record.Skip}, {"Passed", record.Pass}} {
		section := pageSection{Title: kind.Label}
		for _, e := range c.having(kind.Value) {
			card := cards[e]
			if card.Open = opened < pageOpen && (e.Status == record.Fail || e.Status == record.Warn || len(c.entries) <= 3); card.Open {
				opened++
			}
			section.Cards = append(section.Cards, card)
		}
		if len(section.Cards) > 0 {
			p.Sections = append(p.Sections, section)
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(c.tracks), func(a, b string) int {
		return cmp.Or(c.tracks[a].order-c.tracks[b].order, strings.Compare(a, b))
	}) {
		if t := c.tracks[id]; t.Requests > 0 {
			p.Unfinished = append(p.Unfinished, pageCard{entry: &entry{ID: cmp.Or(oneLine(id), "Deliveries"), Track: t}})
		}
	}
	return p
}
