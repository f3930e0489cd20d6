package play

import (
	"math"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// noticeAfter is how long a wait lasts before it is worth telling of.
const noticeAfter = time.Second

// notice tells whoever watches what a wait is for, once it has lasted.
type notice struct {
	player *Player
	began  time.Time
	// scenario is the one whose verdict depends on it, if that is known.
	scenario string
	// said is the latest record, and at when it was made.
	said record.Waiting
	at   time.Time
}

func (p *Player) newNotice() *notice { return &notice{player: p, began: time.Now()} }

// say records what is waited for, why, and for how long at most, if that is news.
func (n *notice) say(what, why string, left time.Duration) {
	counted := n.said.AtMostS - time.Since(n.at).Seconds()
	same := what == n.said.For && math.Abs(left.Seconds()-counted) < 1
	if same || time.Since(n.began) < noticeAfter || time.Since(n.at) < noticeAfter {
		return
	}
	n.said, n.at = record.Waiting{For: what, Why: why, Scenario: n.scenario, AtMostS: math.Ceil(max(left, 0).Seconds())}, time.Now()
	n.player.Emit(new(n.said))
}

func (n *notice) end() {
	if n.said.For != "" {
		n.player.Emit(&record.Waiting{})
	}
}
