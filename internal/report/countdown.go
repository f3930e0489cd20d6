package report

import (
	"fmt"
	"math"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/simtime"
)

// countdown follows a Retry-After that is being waited out in real time.
type countdown struct{ ends time.Time }

func (c *countdown) start(w *record.Wait) { c.ends = time.Now().Add(simtime.FromSeconds(w.RealS)) }

// words says how much is left, or "" once nothing is.
func (c *countdown) words() string {
	if left := time.Until(c.ends); left > 0 {
		return fmt.Sprintf("Retry-After: %.0f s left", math.Ceil(left.Seconds()))
	}
	return ""
}
