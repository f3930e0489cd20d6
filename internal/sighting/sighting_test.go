package sighting

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	digits = "0f1e2d3c4b5a69788796a5b4c3d2e1f0"
	id     = "evt_" + digits
	mark   = "mk0123456789ab"
)

// page is a source whose text the test sets.
type page struct {
	text     string
	appended bool
}

func (p *page) Read(_ context.Context, take func(io.Reader, bool) error) error {
	return take(strings.NewReader(p.text), p.appended)
}

func read(t testing.TB, f *Follower, text string) map[string]record.Showing {
	t.Helper()
	f.source.(*page).text = text
	reading, err := f.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return reading.Shows
}

func TestAnEventIsFoundInAnyCaseOrEscaping(t *testing.T) {
	for text, want := range map[string][2]int{
		id:                                 {1, 0},
		strings.ToUpper(id) + " " + id:     {2, 0},
		`evt\u005f` + digits:               {1, 0},
		"evt&#95;" + digits + "\r\n":       {1, 0},
		"evt%5F" + digits + "add":          {1, 0},
		id + "beef":                        {1, 0},
		"posted " + strings.ToUpper(mark):  {0, 1},
		mark + "%20title|" + id:            {1, 1},
		"evt_" + digits[:31] + " mk012345": {0, 0},
	} {
		x := NewIndex()
		x.Add(Event{ID: id, Mark: mark}, false)
		if got := read(t, x.Follow(record.SourceHandled, &page{}), text)[id]; [2]int{got.IDs, got.Marks} != want {
			t.Errorf("%q: %+v", text, got)
		}
	}
}

func TestOnlyChangesAreReported(t *testing.T) {
	x, source := NewIndex(), &page{}
	x.Add(Event{ID: id}, false)
	x.Add(Event{ID: "my-own-id"}, false)
	f := x.Follow(record.SourceHandled, source)
	for _, c := range []struct {
		text     string
		appended bool
		want     string
	}{
		{"did " + id, false, "map[" + id + ":{1 0 [did " + id + "]}]"},
		{"did " + id, false, "map[]"},
		{"did " + id + "\n", true, "map[" + id + ":{2 0 [did " + id + " did " + id + "]}]"},
		{"MY-OWN-ID", false, "map[" + id + ":{0 0 []} my-own-id:{1 0 []}]"},
	} {
		source.appended = c.appended
		if got := fmt.Sprint(read(t, f, c.text)); got != c.want {
			t.Errorf("%q: %s", c.text, got)
		}
	}
}

func TestOtherRowsAreNotQuoted(t *testing.T) {
	x := NewIndex()
	x.Add(Event{ID: id}, false)
	got := read(t, x.Follow(record.SourceState, &page{}), `[{"mail":"a@b"},{"event":"`+id+`"},{"mail":"c@d"}]`)[id]
	if want := []string{`…{"event":"` + id + `"}…`}; !slices.Equal(got.Lines, want) {
		t.Errorf("%q", got.Lines)
	}
}

func TestAChosenTitle(t *testing.T) {
	const card = "card_00112233445566ff"
	for _, c := range []struct{ before, now, want string }{
		{"", `{"t":"\u041F\u0440\u0438\u0432\u0435\u0442 a\/b \u0026 c"}`, "new"},
		{"", "<td>ПРИВЕТ a/b &amp; c</td>", "new"},
		{"", "привет", "old"},
		{"привет,привет a/b & c", "привет,привет a/b & c,привет a/b & c", "new"},
		{"привет,привет a/b & c", "привет,привет a/b & c", ""},
		{"", "other|привет a/b & c\n" + card + "|привет", "old"},
	} {
		x := NewIndex()
		f, titles := x.Follow(record.SourceState, &page{}), []string{"Привет", "Привет a/b & c"}
		x.Expect(titles[0])
		x.Expect(titles[1])
		read(t, f, c.before)
		f.Discount(titles)
		x.Add(Event{ID: "old", ObjectID: card, Title: titles[0]}, false)
		x.Add(Event{ID: "new", ObjectID: card, Title: titles[1]}, false)
		got := ""
		for name := range read(t, f, c.now) {
			got += name
		}
		if got != c.want {
			t.Errorf("%q: got %q, want %q", c.now, got, c.want)
		}
	}
}

func titled(cards int) (*Follower, string) {
	x := NewIndex()
	var text strings.Builder
	for i := range cards {
		x.Add(Event{ID: fmt.Sprintf("evt_%032x", i), ObjectID: fmt.Sprintf("card_%016x", i), Title: "The same title"}, false)
		fmt.Fprintf(&text, `{"id":"card_%016x","title":"The same title"},`, i)
	}
	return x.Follow(record.SourceState, &page{}), text.String()
}

func TestOneLongLineIsReadInBlocks(t *testing.T) {
	const cards = 3 * blockBytes / 2 / 50
	f, text := titled(cards)
	if got := len(read(t, f, text)); got != cards {
		t.Errorf("%d of %d", got, cards)
	}
}

func BenchmarkStateByTitle(b *testing.B) {
	for _, cards := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(cards, " cards"), func(b *testing.B) {
			f, text := titled(cards)
			for b.Loop() {
				read(b, f, text)
			}
		})
	}
}

func TestAnIDOutranksAnotherEventsTitleOnlyWithoutItsOwn(t *testing.T) {
	x := NewIndex()
	older := Event{ID: "evt_" + strings.Repeat("a1", 16), ObjectID: "card_1", Mark: NewMark()}
	newer := Event{ID: "evt_" + strings.Repeat("b2", 16), ObjectID: "card_1", Mark: NewMark()}
	x.Add(older, false)
	x.Add(newer, false)
	for text, want := range map[string]string{
		older.ID + " " + older.Mark:                    older.ID,
		older.ID + " " + newer.Mark:                    older.ID,
		older.ID + " " + older.Mark + " " + newer.Mark: older.ID + " " + newer.ID,
	} {
		if ids, _ := x.Find(text); strings.Join(ids, " ") != want {
			t.Errorf("%s names %q", text, ids)
		}
	}
}
