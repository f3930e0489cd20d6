package path

import (
	"strconv"
	"strings"
)

// nameWords is how many words of a point make its name, as in "INSERT INTO inbox".
const nameWords = 3

// nameAll gives each point the name by which Find comes back to it.
func (p *Path) nameAll() {
	for _, point := range p.Points {
		words := strings.Fields(withoutQuotes(point.Text()))
		name := strings.Join(words[:min(len(words), nameWords)], " ")
		name, _, _ = strings.Cut(name, "…")
		name = strings.TrimRight(name, " ,(;")
		point.Name = name
		for i, other := range p.beginningWith(point.In, name) {
			if other == point && i > 0 {
				point.Name = name + " #" + strconv.Itoa(i+1)
			}
		}
	}
}

// Find returns the first point whose words begin with a name, or with "NAME #2" the
// second. It looks in one dependency, or in all if that is empty, and may return nil.
func (p *Path) Find(in, name string) *Point {
	nth := 1
	if at := strings.LastIndex(name, " #"); at >= 0 {
		if n, err := strconv.Atoi(name[at+2:]); err == nil && n > 0 {
			name, nth = name[:at], n
		}
	}
	if points := p.beginningWith(in, name); nth <= len(points) {
		return points[nth-1]
	}
	return nil
}

func (p *Path) beginningWith(in, name string) []*Point {
	var points []*Point
	for _, point := range p.In(in) {
		if strings.HasPrefix(plain(point.Text()), plain(name)) {
			points = append(points, point)
		}
	}
	return points
}

// plain lets a name be typed in any case and spacing, and without an ORM's quotes.
func plain(words string) string {
	return strings.ToLower(strings.Join(strings.Fields(withoutQuotes(words)), " "))
}

var withoutQuotes = strings.NewReplacer(`"`, "", "`", "").Replace
