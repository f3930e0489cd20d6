package sender

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
)

const (
	// maxFirstSequence leaves a run ten million numbers within 31 bits.
	maxFirstSequence = 1<<31 - 10_000_000
	// backlogLease is how many of a backlog's numbers are noted at a time, to
	// spare a write for each event.
	backlogLease = 1000
)

// FirstSequence returns the sequence with which a run begins. It fits 31 bits,
// and is above those that this user's earlier runs have used on this machine.
// An Engine notes the numbers that it goes on to use.
func FirstSequence(wall time.Time) int64 { return usedSequences.take(clockSequence(wall)) }

// clockSequence orders runs that share no mark, such as those in fresh
// containers, up to a hundred events a second. It counts hundredths of a second,
// and so starts again every 231 days in order to fit 31 bits.
func clockSequence(wall time.Time) int64 {
	const (
		epoch = 1_718_000_000_000 // Unix milliseconds, in 2024
		turn  = 2_000_000_000
	)
	// A time before the epoch comes from a test's fake clock, and must not raise the mark.
	return max(wall.UnixMilli()-epoch, 0)/10%turn + 1000
}

// sequenceMark is the lowest sequence that no run has used. Processes share it
// through a file in the user's cache folder. It is raised before a number is
// sent, so a run that is killed has left it right.
type sequenceMark struct {
	mu   sync.Mutex
	next int64
	// elsewhere is where other processes were last seen to have put the mark.
	elsewhere int64
}

var usedSequences sequenceMark

// take uses up and returns the first free sequence, which is least or more.
func (m *sequenceMark) take(least int64) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.update(func() {
		if m.next > maxFirstSequence { // 31 bits are used up
			m.next, m.elsewhere = 0, 0
		}
		m.next = max(m.next, least) + 1
	})
	return m.next - 1
}

// use notes that count numbers from first on are about to be sent. It ignores numbers
// that are too large for a run to begin at, as --sequence can give.
func (m *sequenceMark) use(first, count int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if first >= m.next && first <= maxFirstSequence {
		m.update(func() { m.next = max(m.next, first+count) })
	}
}

// aboveOthers returns a sequence above those that other processes have used.
func (m *sequenceMark) aboveOthers() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.update(func() {})
	return m.elsewhere
}

// update reads the mark, calls change and stores the mark, all under the file's
// lock. Where there can be no file, the mark holds for this process alone.
func (m *sequenceMark) update(change func()) {
	change = sync.OnceFunc(change)
	defer change()
	cache, err := os.UserCacheDir()
	if err != nil {
		return
	}
	// Not MkdirAll: a home folder that is missing is not ours to make.
	folder := filepath.Join(cache, "sursa-sim")
	_ = os.Mkdir(cache, 0o700)
	_ = os.Mkdir(folder, 0o700)
	_ = lockedfile.Transform(filepath.Join(folder, "sequence"), func(saved []byte) ([]byte, error) {
		stored, err := strconv.ParseInt(strings.TrimSpace(string(saved)), 10, 32)
		if err == nil && stored > m.next {
			m.next, m.elsewhere = stored, stored
		}
		change()
		return []byte(strconv.FormatInt(m.next, 10) + "\n"), nil
	})
}

// noteSequences raises the mark above deliveries, with one write for them all.
func noteSequences(deliveries ...Delivery) {
	var highest int64
	for i := range deliveries {
		if sequence := deliveries[i].Sequence; sequence <= maxFirstSequence {
			highest = max(highest, sequence)
		}
	}
	if highest > 0 {
		usedSequences.use(highest, 1)
	}
}

// CatchUp moves every webhook's count past the numbers that other processes have
// used. A long-lived engine calls it before an event about a card that the user
// named, since another run may have sent news of that card in the meantime.
func (e *Engine) CatchUp() {
	next := usedSequences.aboveOthers()
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, h := range e.hooks {
		h.NextSequence = max(h.NextSequence, next)
	}
}
