package text

// Ink is a way to set text off in a terminal: at most one colour, combined with
// any attributes by |. The colours are the terminal's own, which suit its background.
type Ink uint8

// The colours, by their numbers in the terminal's palette.
const (
	Plain   Ink = 0
	Red     Ink = 1
	Green   Ink = 2
	Yellow  Ink = 3
	Magenta Ink = 5
	Cyan    Ink = 6
)

// The attributes.
const (
	Bold Ink = 8 << iota
	Dim
	Reverse
	// Inks is one more than the greatest Ink.
	Inks
)

// Colour returns the ink without its attributes.
func (i Ink) Colour() Ink { return i &^ (Bold | Dim | Reverse) }
