package capture

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Filter says which events of an input to choose.
type Filter struct {
	// IDs, if not empty, must each be in the input.
	IDs []string
	// Failed keeps the events that a webhook had not taken by the end of the last
	// run that tried them.
	Failed bool
	// Signed leaves out the events that were never attempted, and so have no headers.
	Signed bool
}

// Selection holds one request for each chosen event, in the order of their
// first attempts. Attempts with one id and one body are one event, and injected
// requests are none. The requests wait in a temporary file, so memory does not
// grow with their size, and the input may be a pipe or be appended to.
type Selection struct {
	// Notes say what was passed over or assumed.
	Notes []string
	// Foreign holds the headers that are not Sursa's, which may be credentials.
	Foreign record.Headers
	// Latest is the newest timestamp among the requests.
	Latest int64
	// Unsent counts the events that were never attempted and cannot be chosen,
	// as when the journal lacks their bodies.
	Unsent int

	spool  *os.File
	events []spooled
}

// spooled is the place of an event's last request in the file.
type spooled struct {
	at         int64
	head, body int
	run        int
	id         uint64 // its hash
	// failing lists the webhooks whose last attempt failed.
	failing []string
}

// selector is the state of one pass over the input.
type selector struct {
	*Selection
	Filter
	out    *bufio.Writer
	size   int64
	run    int
	seed   maphash.Seed
	wanted map[string]bool
	index  map[[2]uint64]int
	// seen holds, by the hash of an id, the most that the input has of the event.
	seen map[uint64]sighting
	// waiting holds, by the hash of an id, the event's deliveries with no attempt yet.
	waiting map[uint64]waiting
	plan    plan
	// err is the first fault in an Unsent record.
	err error
}

// waiting is a number of deliveries in the last run that queued an event.
type waiting struct{ run, deliveries int }

type sighting uint8

const (
	queued sighting = iota + 1
	injected
	attempted
)

// Select reads an input as Scanner does. The caller closes the Selection.
func Select(in io.Reader, name string, filter Filter) (*Selection, error) {
	spool, err := os.CreateTemp("", "sursa-sim-replay-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary file: %w", err)
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	_ = os.Remove(spool.Name())
	s := &selector{
		Selection: &Selection{spool: spool}, Filter: filter, out: bufio.NewWriterSize(spool, 256<<10), seed: maphash.MakeSeed(),
		wanted: map[string]bool{}, index: map[[2]uint64]int{}, seen: map[uint64]sighting{}, waiting: map[uint64]waiting{},
	}
	for _, id := range filter.IDs {
		s.wanted[id] = true
	}
	scanner := Scanner{Request: s.request, Other: s.other, Only: s.wanted}
	if err = scanner.Scan(in, name); len(filter.IDs) > 0 && errors.Is(err, ErrNoRequest) {
		err = nil // finish names the id
	}
	if err == nil {
		err = cmp.Or(s.err, s.out.Flush(), s.finish(name, scanner.Torn))
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s.Selection, nil
}

// see notes a sighting of an event, and reports whether the event is wanted.
func (s *selector) see(id string, how sighting) bool {
	if len(s.wanted) > 0 && !s.wanted[id] {
		return false
	}
	key := maphash.String(s.seed, id)
	s.seen[key] = max(s.seen[key], how)
	return true
}

func (s *selector) other(r record.Record) {
	switch r := r.(type) {
	case *record.Run:
		s.endRun()
		s.run++
		s.plan = newPlan(r)
	case *record.Delivery:
		if s.see(r.EventID, queued) && r.State == record.Pending && r.RedeliveryOf == 0 && r.Attempts == 0 {
			s.wait(maphash.String(s.seed, r.EventID), +1)
			s.plan.add(r)
		}
	case *record.Unsent:
		if !s.Signed {
			s.unsent(r)
		}
	}
}

// unsent takes an event that had no attempt for one whose attempt failed.
func (s *selector) unsent(u *record.Unsent) {
	if s.seen[maphash.String(s.seed, u.EventID)] == 0 {
		s.plan.add(&record.Delivery{WebhookID: u.WebhookID, EventID: u.EventID})
	}
	s.err = cmp.Or(s.err, s.request(&Request{
		Where: "the unsent event " + strconv.Quote(text.Clip(u.EventID, 80)),
		Headers: record.Headers{
			{Name: signature.IDHeader, Value: u.EventID},
			{Name: "X-KB-Event", Value: u.EventType},
			{Name: "X-KB-Sequence", Value: strconv.FormatInt(u.Sequence, 10)},
		},
		Body:    u.Request.Bytes(),
		Attempt: &record.Attempt{WebhookID: u.WebhookID},
	}))
}

// wait changes the number of an event's deliveries that have had no attempt.
func (s *selector) wait(id uint64, change int) {
	w := s.waiting[id]
	if w.run != s.run {
		w = waiting{run: s.run}
	}
	w.deliveries += change
	if w.deliveries > 0 {
		s.waiting[id] = w
	} else {
		delete(s.waiting, id)
	}
}

// endRun counts the events of the present run that never reached a queue.
func (s *selector) endRun() {
	if len(s.IDs) == 0 {
		s.Unsent += s.plan.unqueued(len(s.seen))
	}
}

func (s *selector) request(r *Request) error {
	id, a := r.EventID(), r.Attempt
	if a != nil && a.Extra() {
		s.see(id, injected)
		return nil
	}
	switch {
	case !s.see(id, attempted):
		return nil
	case r.Doubt != nil:
		return fmt.Errorf("%s: %s, so the exact bytes are unknown. If you edited the body, remove that header", r.Where, r.Doubt)
	case a == nil && s.Failed:
		return fmt.Errorf("--failed needs a journal: %s does not say how it was answered", r.Where)
	}
	head, err := s.head(r)
	if err != nil {
		return err
	}
	key := [2]uint64{maphash.String(s.seed, id), maphash.String(s.seed, r.Body)}
	i, known := s.index[key]
	if !known {
		i, s.index[key], s.events = len(s.events), len(s.events), append(s.events, spooled{})
	}
	e := &s.events[i]
	e.id, e.at, e.head, e.body = key[0], s.size, len(head), len(r.Body)
	if e.run != s.run {
		e.run, e.failing = s.run, nil
	}
	if a != nil && a.Attempt == 1 {
		s.wait(e.id, -1)
	}
	if s.Failed {
		if e.failing = slices.DeleteFunc(e.failing, func(w string) bool { return w == a.WebhookID }); a.Outcome != record.Succeeded {
			e.failing = append(e.failing, a.WebhookID)
		}
	}
	for _, note := range r.Notes {
		s.note(note)
	}
	if stamp, err := strconv.ParseInt(r.Headers.Get(signature.TimestampHeader), 10, 64); err == nil {
		s.Latest = max(s.Latest, stamp)
	}
	n, err := s.out.WriteString(head + r.Body)
	s.size += int64(n)
	return err
}

// maxForeign bounds the values kept of headers whose names are known already.
const maxForeign = 256

// head writes, a line each, the headers of r that can be sent again.
func (s *selector) head(r *Request) (string, error) {
	var b strings.Builder
	for _, h := range r.Headers {
		switch name := strings.ToLower(h.Name); {
		case slices.Contains([]string{"host", "content-length", "transfer-encoding", "connection", "keep-alive", "expect", "te", "upgrade"}, name):
			continue // these were about the first connection
		case strings.Contains(h.Value, record.Hidden):
			s.note("The value of " + h.Name + " was not recorded, so it is not sent unless you give it with -H.")
			continue
		case name == "content-type" || isSursaHeader(name):
		case s.Foreign.Index(name) < 0 || len(s.Foreign) < maxForeign && !slices.Contains(s.Foreign, h):
			s.Foreign = append(s.Foreign, h)
		}
		if err := wire.CheckHeader(h); err != nil {
			return "", fmt.Errorf("%s: %w", r.Where, err)
		}
		b.WriteString(h.Name + ":" + h.Value + "\n")
	}
	return b.String(), nil
}

func (s *selector) note(note string) {
	if len(s.Notes) < 20 && !slices.Contains(s.Notes, note) {
		s.Notes = append(s.Notes, note)
	}
}

func (s *selector) finish(name string, torn int) error {
	const notEvents = "injected requests or probes, which are not replayed: repeat those with `send --inject` or `check --only`"
	for _, id := range s.IDs {
		switch quoted := strconv.Quote(text.Clip(id, 80)); s.seen[maphash.String(s.seed, id)] {
		case attempted:
		case injected:
			return fmt.Errorf("%s has the event %s only in %s", name, quoted, notEvents)
		case queued:
			return fmt.Errorf("the event %s was queued but never attempted, so %s lacks its body", quoted, name)
		default:
			return fmt.Errorf("%s has no event with the id %s", name, quoted)
		}
	}
	if len(s.events) == 0 {
		return fmt.Errorf("%s holds only %s", name, notEvents)
	}
	s.endRun()
	for _, how := range s.seen {
		if how == queued {
			s.Unsent++
		}
	}
	if torn > 0 {
		s.Notes = append(s.Notes, "Left out: "+text.Count(torn, "unfinished line", "unfinished lines")+".")
	}
	if s.Failed {
		s.events = slices.DeleteFunc(s.events, func(e spooled) bool { return len(e.failing) == 0 && s.waiting[e.id].deliveries == 0 })
	}
	return nil
}

// Len returns the number of events.
func (s *Selection) Len() int { return len(s.events) }

// At returns the last request of event i, without the headers that belonged to
// its connection or were hidden in its record.
func (s *Selection) At(i int) (*Request, error) {
	e := s.events[i]
	b := make([]byte, e.head+e.body)
	if _, err := s.spool.ReadAt(b, e.at); err != nil {
		return nil, fmt.Errorf("cannot read the temporary file: %w", err)
	}
	r := &Request{Body: string(b[e.head:])}
	for line := range strings.Lines(string(b[:e.head])) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		r.Headers = append(r.Headers, record.Header{Name: name, Value: value})
	}
	return r, nil
}

// Close removes the temporary file.
func (s *Selection) Close() error {
	err := s.spool.Close()
	_ = os.Remove(s.spool.Name()) // it is gone already, except on Windows
	return err
}
