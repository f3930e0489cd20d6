package scenarios

import (
	"cmp"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
)

// BodyHalf is the Body of a Tamper that sends half of it and then closes.
const BodyHalf = "half"

const splitPause = 20 * time.Millisecond

// bodyKind is one value of a request's body.
type bodyKind struct {
	words string
	// counterfeit is set if no correct receiver may act on such a request.
	counterfeit bool
	// Either of these may be nil.
	beforeSigning, afterSigning func(*sender.Request)
}

var bodyKinds = map[string]bodyKind{
	"changed": {words: "one byte changed after signing", counterfeit: true, afterSigning: changeOneByte},
	"spaced":  {words: "with spaces in its JSON", beforeSigning: spaceOut},
	"split":   {words: "the body in two parts, 20 ms apart", afterSigning: splitInsideCharacter},
	BodyHalf:  {words: "half the body and then a close", counterfeit: true, afterSigning: cutInHalf},
}

// changeOneByte changes the last digit of created_at: every event has one, and
// the body stays valid JSON.
func changeOneByte(r *sender.Request) {
	at := strings.Index(r.Body, `Z","org_id"`) - 1
	r.Body = r.Body[:at] + string(rune(r.Body[at]^1)) + r.Body[at+1:]
}

var jsonSeparators = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[,:]`)

// spaceOut puts a space on both sides of each separator, which no serialiser does.
func spaceOut(r *sender.Request) {
	r.Body = jsonSeparators.ReplaceAllStringFunc(r.Body, func(token string) string {
		if len(token) > 1 {
			return token
		}
		return " " + token + " "
	})
}

func splitInsideCharacter(r *sender.Request) {
	at := strings.IndexFunc(r.Body, func(c rune) bool { return c >= utf8.RuneSelf }) + 1
	r.Cut = &wire.Cut{At: cmp.Or(at, len(r.Body)/2), Resume: func() { time.Sleep(splitPause) }}
}

func cutInHalf(r *sender.Request) { r.Cut = &wire.Cut{At: len(r.Body) / 2} }
