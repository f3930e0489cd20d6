package protocol

import (
	"errors"
	"io"
	"net"
	"slices"
	"sync"
)

const (
	// readBytes is the least that one read has room for.
	readBytes = 32 << 10
	// keptBytes is the most of a request or a reply that an Operation holds.
	keptBytes = 1 << 20
)

// Link is a client's connection, and the one to the server that was made for it.
type Link struct {
	Client, Server net.Conn
	// Ask rules on a command before it goes to the server. The function that it
	// returns is called exactly once, with the outcome, and rules on the reply.
	// Either may block.
	Ask func(Operation) (Ruling, func(Operation) Ruling)
	// Cut closes both connections.
	Cut func()
	// TLS keeps the connection readable. If it is nil, TLS is passed through.
	TLS *TLS
}

// Relay passes on both directions of a link, until they have ended.
func Relay(link Link) {
	r := &relay{Link: link}
	r.requests = stream{from: link.Client, to: link.Server}
	r.replies = stream{from: link.Server, to: link.Client}
	var replies sync.WaitGroup
	replies.Go(func() { r.pump(&r.replies) })
	r.pump(&r.requests)
	replies.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.abandon()
}

// A decoder is one protocol's state on one connection. Each method takes one
// message from the start of data, passes it on or withholds it, and returns its
// length. It may also return incomplete or unreadable, having taken nothing.
type decoder interface {
	request(data []byte) int
	reply(data []byte) int
}

const (
	incomplete = 0
	unreadable = -1
)

// relay is what all protocols share. Its lock is held except while it waits:
// for the network, or for a ruling.
type relay struct {
	Link
	mu                sync.Mutex
	requests, replies stream
	// decoder is nil until the first bytes have shown the protocol.
	decoder decoder
	// pending are the commands that await their replies, oldest first.
	pending []*exchange
	// asking is set while a command awaits its ruling.
	asking bool
	isCut  bool
	// mayWantTLS is set while a client's hanging up would mean that it insists on the server's own TLS.
	mayWantTLS bool
}

// stream is one direction.
type stream struct {
	from, to net.Conn
	// withheld awaits a ruling, and ready awaits the next write.
	withheld, ready []byte
}

func (s *stream) withhold(data []byte) { s.withheld = append(s.withheld, data...) }

// pass sends data after whatever was withheld.
func (s *stream) pass(data []byte) {
	s.ready = append(append(s.ready, s.withheld...), data...)
	s.withheld = emptied(s.withheld)
}

// emptied keeps a buffer for its next use, unless one large message has swollen it.
func emptied(buffer []byte) []byte {
	if cap(buffer) > keptBytes {
		return nil
	}
	return buffer[:0]
}

// exchange is a command that awaits its reply.
type exchange struct {
	Operation
	// command is the protocol's own name for it, which says how its reply ends.
	command string
	// refused is set if another command went in its place, whose reply is to become the error.
	refused bool
	// rule is nil for a command that is no operation, such as a login.
	rule func(Operation) Ruling
}

func (r *relay) pump(s *stream) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var data []byte
	var err error
	for err == nil && !r.isCut {
		data = slices.Grow(data, readBytes)
		var n int
		from := s.from
		r.unlocked(func() { n, err = from.Read(data[len(data):cap(data)]) })
		data = r.decode(s, data[:len(data)+n])
		r.flush(s)
	}
	if s == &r.requests && r.mayWantTLS && !r.isCut && !errors.Is(err, net.ErrClosed) {
		r.TLS.fallBack()
	}
	if s == &r.replies {
		// The server's last words may say why it went.
		s.pass(data)
		r.flush(s)
		defer r.abandon()
	}
	if half, ok := s.to.(interface{ CloseWrite() error }); ok && errors.Is(err, io.EOF) && !r.isCut {
		s.pass(nil)
		r.flush(s)
		r.unlocked(func() { _ = half.CloseWrite() }) // if it has gone, the other direction will notice
		return
	}
	r.cut()
}

// decode takes all whole messages from data, and returns the rest.
func (r *relay) decode(s *stream, data []byte) []byte {
	rest := data
	for len(rest) > 0 && !r.isCut {
		if r.decoder == nil {
			r.decoder = r.recognise(rest, s == &r.replies)
		}
		take := r.decoder.request
		if s == &r.replies {
			take = r.decoder.reply
		}
		switch n := take(rest); n {
		case incomplete:
			if len(rest) == len(data) {
				return data
			}
			return append(data[:0], rest...)
		case unreadable:
			r.turnOpaque()
		default:
			rest = rest[n:]
		}
	}
	return emptied(data)
}

// recognise chooses a decoder by a connection's first bytes.
func (r *relay) recognise(first []byte, fromServer bool) decoder {
	switch {
	case fromServer && opensMySQL(first):
		return newMySQL(r)
	case !fromServer && opensPostgres(first):
		return newPostgres(r)
	case !fromServer && opensRedis(first):
		return newRedis(r)
	}
	return &opaque{relay: r}
}

// turnOpaque gives up reading the connection.
func (r *relay) turnOpaque() {
	r.decoder = &opaque{relay: r}
	r.mayWantTLS = false
}

func (r *relay) unlocked(wait func()) {
	r.mu.Unlock()
	defer r.mu.Lock()
	wait()
}

func (r *relay) flush(s *stream) {
	if len(s.ready) == 0 || r.isCut {
		return
	}
	var err error
	to := s.to
	r.unlocked(func() { _, err = to.Write(s.ready) })
	s.ready = emptied(s.ready)
	// A server that has gone may have said why, which the other direction still passes on.
	if err != nil && s == &r.replies {
		r.cut()
	}
}

func (r *relay) cut() {
	r.isCut = true
	r.Cut()
}

// begin asks for a ruling on a command, of which message is the last part or all.
// If it is refused, the caller sends another in its place. Otherwise it is passed on.
func (r *relay) begin(command string, op Operation, message []byte) *exchange {
	op.Request = keep(keep(nil, r.requests.withheld), message)
	x := &exchange{Operation: op, command: command}
	// The ruling may be a hold, which the commands before this one are not part of.
	r.asking = true
	r.flush(&r.requests)
	var ruling Ruling
	r.unlocked(func() { ruling, x.rule = r.Ask(op) })
	r.asking = false
	r.pending = append(r.pending, x)
	switch {
	case ruling == Pass:
		r.requests.pass(message)
	case ruling == Refuse && !op.Opaque:
		x.refused = true
	default:
		r.cut()
	}
	return x
}

// expect passes on a command that has a reply but is no operation.
func (r *relay) expect(command string, message []byte) {
	r.pending = append(r.pending, &exchange{command: command})
	r.requests.pass(message)
}

// oldest returns the command that the server is answering, or nil.
func (r *relay) oldest() *exchange {
	if len(r.pending) == 0 {
		return nil
	}
	return r.pending[0]
}

// isCaughtUp reports whether the server is answering the latest command. In a
// pipeline, what it says of its transaction is older than what we know.
func (r *relay) isCaughtUp() bool { return len(r.pending) == 1 && !r.asking }

// collect withholds a part of the oldest command's reply. Of a long reply only
// the end is withheld, which is enough: the client cannot finish without it.
func (r *relay) collect(message []byte) {
	x := r.oldest()
	if x.rule != nil {
		x.Reply = keep(x.Reply, message)
	}
	if len(r.replies.withheld) > keptBytes {
		r.replies.pass(nil)
	}
	r.replies.withhold(message)
}

// finish asks for a ruling on the oldest command's reply, and passes that on.
func (r *relay) finish() {
	x := r.oldest()
	r.pending[0] = nil
	r.pending = r.pending[1:]
	if x.rule != nil {
		x.Durable = x.Durable && !x.Failed
		r.flush(&r.replies)
		if r.report(x) != Pass {
			r.cut()
		}
	}
	r.replies.pass(nil)
}

func (r *relay) report(x *exchange) (ruling Ruling) {
	r.unlocked(func() { ruling = x.rule(x.Operation) })
	return ruling
}

// abandon reports the commands that will have no reply.
func (r *relay) abandon() {
	pending := r.pending
	r.pending = nil
	for _, x := range pending {
		if x.rule != nil {
			x.Failed = true
			r.report(x)
		}
	}
}

// keep appends as much of more as an Operation holds.
func keep(kept, more []byte) []byte {
	return append(kept, more[:min(len(more), keptBytes-len(kept))]...)
}
