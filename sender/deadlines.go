package sender

import (
	"time"

	"github.com/sursa-sim/sursa-sim/internal/simtime"
)

// deadline is a moment at which a webhook has a retry due.
type deadline struct {
	at   simtime.Time
	hook *hook
	// since is when the wait began, on the wall clock.
	since time.Time
}

// deadlines is a heap, earliest first. An entry that no longer matches its
// webhook is dropped when it comes to the top.
type deadlines []deadline

func (d deadlines) Len() int           { return len(d) }
func (d deadlines) Less(i, j int) bool { return d[i].at < d[j].at }
func (d deadlines) Swap(i, j int)      { d[i], d[j] = d[j], d[i] }

func (d *deadlines) Push(x any) {
	if entry, ok := x.(deadline); ok {
		*d = append(*d, entry)
	}
}

func (d *deadlines) Pop() any {
	last := len(*d) - 1
	entry := (*d)[last]
	(*d)[last], *d = deadline{}, (*d)[:last]
	return entry
}
