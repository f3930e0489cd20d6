package text

import (
	"strings"
	"testing"
)

func TestTextIsMadeSafeForATerminal(t *testing.T) {
	for _, c := range [][2]string{
		{Safe("Возврат 😀 \\n"), "Возврат 😀 \\n"},
		{Safe("a\x1b[2J\r\n\u009b\u202e\u2028\xff"), `a\x1b[2J\r\n\u009b\u202e\u2028\xff`},
		{strings.Join(Lines("a\tb\r\n\nc\rd\n"), "|"), `a    b||c\rd`},
		{Clip("Возврат", 3) + Clip("да", 2), "Воз…да"},
		{Excerpt("a \n\n b\x07 cdefgh", 7), `a b\a cd…`},
		{Count(1, "card", "cards") + ", " + Count(0, "card", "cards"), "1 card, 0 cards"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestUnknownOffersTheNearestNameOrListsThem(t *testing.T) {
	names := []string{"card.updated", "card.verified", "stale"}
	for name, want := range map[string]string{
		"card.verifed": `mean "card.verified"`, "CARD_UPDATED": `mean "card.updated"`, "verified": `mean "card.verified"`, "stael": `mean "stale"`,
		"x": "one of card.updated, card.verified, stale", "": "one of", strings.Repeat("x", 1<<20): "one of",
	} {
		if got := Unknown("name", name, names).Error(); !strings.Contains(got, want) || len(got) > 200 {
			t.Errorf("%.20q gives %.300s", name, got)
		}
	}
}

func TestReadRefusesWhatIsTooLongOrNotText(t *testing.T) {
	for given, want := range map[string]string{strings.Repeat("x", 1<<20+1): "f is over the limit of 1 MiB", "a\n\xe0\n": "f:2: this is not UTF-8", "a\x00b\x00": "f:1:"} {
		if _, err := Read(strings.NewReader(given), "f", 1<<20); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v", given, err)
		}
	}
}
