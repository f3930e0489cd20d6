package subject

import (
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sursa-sim/sursa-sim/internal/subject/traffic"
)

// following is how many messages on a connection belong to an event after one
// that names it. That takes in COMMIT, and leaves out a worker's idle polling.
const following = 5

// said is a command, with its place among those that a proxy passed on.
type said struct {
	text  string
	place int
}

// conversation is what a proxy keeps of one connection's messages.
type conversation struct {
	reader            traffic.Reader
	requests, replies traffic.Window
	sent              int
	encrypted         bool
	// last is the client's latest readable command, and earlier the one before it.
	last, earlier said
}

// message is one read, as the traces see it.
type heard struct {
	reply, encrypted bool
	// window is nil under TLS.
	window *traffic.Window
	// command is its own, and after the last one on its connection before that.
	command, after said
}

// hear takes in a read. It reports false for one that only sets up TLS.
func (c *conversation) hear(data []byte, reply bool, place int) (heard, bool) {
	m := heard{reply: reply, encrypted: c.encrypted}
	if c.encrypted {
		return m, traffic.CarriesData(data)
	}
	if reply {
		c.replies.Advance(data)
		m.window, m.after = &c.replies, c.last
		return m, true
	}
	c.encrypted = traffic.StartsTLS(data, c.sent)
	c.sent++
	if c.encrypted {
		return m, false
	}
	c.requests.Advance(data)
	m.window, m.after = &c.requests, c.last
	switch command := c.reader.Read(data); {
	case command.Continues:
		m.command, m.after = c.last, c.earlier
	case command.Text != "":
		m.command = said{command.Text, place}
		c.last, c.earlier = m.command, c.last
	}
	return m, true
}

// admit shows a message to the traces, and reports whether to pass it on. If it
// is the point that one aims at, that one strikes first.
func (p *tracer) admit(l *tapped, data []byte, reply bool) bool {
	strikes, open := p.show(l, data, reply)
	// The lock is free by now, since a strike may break the proxy.
	for _, strike := range strikes {
		strike()
	}
	return open && len(strikes) == 0
}

func (p *tracer) show(l *tapped, data []byte, reply bool) (strikes []func(), open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.commands++
	m, counts := l.hear(data, reply, p.commands)
	for _, t := range p.traces {
		t.traffic++
		if !counts || !t.note(l, m) || len(t.points) != t.aim.At {
			continue
		}
		point := t.points[len(t.points)-1]
		t.striking.Add(1)
		strikes = append(strikes, func() {
			defer t.striking.Done()
			if t.aim.Strike != nil {
				t.aim.Strike(point)
			}
			l.struck.Store(true)
			l.cut()
		})
	}
	return strikes, true
}

// trace implements Trace. Its proxy's lock guards it.
type trace struct {
	proxy *tracer
	aim   Aim
	words traffic.Words
	// last is the event's latest command. Before its first, only the place is set.
	last said
	// left counts, for each connection, the messages that are still the event's.
	left     map[*tapped]int
	points   []Point
	traffic  int
	striking sync.WaitGroup
}

func (p *tracer) Trace(aim Aim) Trace {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := &trace{proxy: p, aim: aim, words: traffic.Spell(aim.Words), last: said{place: p.commands}, left: map[*tapped]int{}}
	p.traces = append(p.traces, t)
	return t
}

// note adds a message to the points if it is the event's, and reports whether it is.
func (t *trace) note(l *tapped, m heard) bool {
	point := Point{Reply: m.reply, Encrypted: m.encrypted}
	if !m.encrypted {
		point.Named = m.window.Holds(t.words)
		switch {
		case point.Named:
			t.left[l] = following
		case t.left[l] > 0:
			t.left[l]--
		default:
			return false
		}
		point.After, point.Before = t.around(m)
	}
	t.points = append(t.points, point)
	return true
}

// around returns the commands on either side of a point. A reply follows its own
// connection's command. A command follows the latest since the trace began,
// since a pooled connection's last one may be from another event.
func (t *trace) around(m heard) (after, before string) {
	previous := m.after
	if !m.reply && previous.place <= t.last.place && t.last != m.command {
		previous = t.last
	}
	for _, command := range []said{m.after, m.command} {
		if command.place > t.last.place {
			t.last = command
		}
	}
	return previous.text, m.command.text
}

func (t *trace) Points() []Point {
	t.proxy.mu.Lock()
	defer t.proxy.mu.Unlock()
	return slices.Clone(t.points)
}

func (t *trace) Traffic() int {
	t.proxy.mu.Lock()
	defer t.proxy.mu.Unlock()
	return t.traffic
}

func (t *trace) End() {
	t.proxy.mu.Lock()
	t.proxy.traces = slices.DeleteFunc(t.proxy.traces, func(other *trace) bool { return other == t })
	t.proxy.mu.Unlock()
	t.striking.Wait()
}

// tracer implements Dependency's Trace.
type tracer struct {
	mu     sync.Mutex
	traces []*trace
	// commands counts those that were passed on, to put them in order.
	commands int
}

// tapped is a connection whose messages a tracer sees.
type tapped struct {
	*caller
	conversation
	tracer *tracer
	cut    func()
	struck atomic.Bool
}

func (t *tapped) Read(data []byte) (int, error) {
	n, err := t.caller.Read(data)
	if n > 0 && !t.tracer.admit(t, data[:n], false) {
		return 0, net.ErrClosed
	}
	return n, err
}

func (t *tapped) Write(data []byte) (int, error) {
	if t.struck.Load() || !t.tracer.admit(t, data, true) {
		return 0, net.ErrClosed
	}
	return t.caller.Write(data)
}

type tappedListener struct{ *standIn }

func (l tappedListener) Accept() (net.Conn, error) {
	conn, err := l.ports.Accept()
	if err != nil {
		return nil, err
	}
	c := conn.(*caller)
	return &tapped{caller: c, conversation: conversation{reader: traffic.NewHTTPReader(l.name)}, tracer: &l.tracer, cut: c.reset}, nil
}
