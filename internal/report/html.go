package report

import (
	"bufio"
	"cmp"
	_ "embed" // the page and its style
	"html/template"
	"io"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/describe"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

var (
	//go:embed html.tmpl
	pageTemplate string
	//go:embed html.css
	pageStyle string
	//go:embed html_diagram.tmpl
	diagramTemplate string
	//go:embed html_diagram.css
	diagramStyle string
)

// pageOpen is how many results start unfolded.
const pageOpen = 20

type page struct {
	Head     headline
	About    []fact
	Style    template.CSS
	Groups   []pageSection
	Pictures []*picture
	Sections []pageSection
	// Unfinished holds what was sent by scenarios that reached no result.
	Unfinished []pageCard
}

// pageSection is a topic in the overview, or a status in the list.
type pageSection struct {
	Title string
	Cards []pageCard
}

type pageCard struct {
	*entry
	Open bool
	// Followers are the results that it explains.
	Followers []pageCard
}

// HTML writes the run as one page that has no script and loads nothing.
func (c *Collector) HTML(w io.Writer) error {
	p := c.page()
	pictures, targets := c.points.pictures()
	p.Pictures = pictures
	t, err := template.New("page").Funcs(template.FuncMap{
		"latency": record.Latency,
		"race":    raceDiagram,
		"target":  func(sections []describe.Section, i int) string { return targets[&sections[i]] },
		// Between backticks, a cause or a fix quotes code.
		"spans": func(s string) []string {
			if strings.Count(s, "`")%2 == 1 {
				return []string{s}
			}
			return strings.Split(s, "`")
		},
		"firstLine": func(s string) string {
			first, _, _ := strings.Cut(s, "\n")
			return first
		},
		"odd": func(i int) bool { return i%2 == 1 },
	}).Parse(pageTemplate + diagramTemplate)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	return cmp.Or(t.Execute(out, p), out.Flush())
}

func (c *Collector) page() page {
	p := page{Head: c.headline(), About: c.about(), Style: template.CSS(pageStyle + diagramStyle)}
	cards := map[*outcome]pageCard{}
	for _, e := range c.entries {
		cards[e.outcome] = pageCard{entry: e}
	}
	cardsOf := func(results overview) []pageCard {
		var found []pageCard
		for _, s := range results {
			found = append(found, cards[s])
		}
		return found
	}
	for _, topic := range c.overview.byTopic() {
		p.Groups = append(p.Groups, pageSection{cmp.Or(topic[0].topic, "scenarios"), cardsOf(topic)})
	}
	followers, opened := c.overview.followers(), 0
	for _, kind := range []fact{{"Failures", record.Fail}, {"Warnings", record.Warn}, {"Unverified", record.Unverified}, {"Skipped", record.Skip}, {"Passed", record.Pass}} {
		section := pageSection{Title: kind.Label}
		for _, e := range c.explained(kind.Value) {
			card := cards[e.outcome]
			card.Followers = cardsOf(followers[e.outcome])
			card.Open = opened < pageOpen && (e.troubled() || len(c.entries) <= 3)
			if card.Open {
				opened++
			}
			section.Cards = append(section.Cards, card)
		}
		if len(section.Cards) > 0 {
			p.Sections = append(p.Sections, section)
		}
	}
	for _, t := range c.tracks {
		if !t.judged && t.Requests > 0 {
			p.Unfinished = append(p.Unfinished, pageCard{entry: &entry{outcome: &outcome{ID: cmp.Or(t.scenario, "Deliveries")}, Track: t}})
		}
	}
	return p
}
