package protocol

import "encoding/binary"

// opaque reads a protocol that we do not know. Each read from the client is an
// operation, and the next read from the server is its reply.
type opaque struct {
	*relay
	sent      int
	encrypted bool
}

// These are the shapes of opaque operations.
const (
	opaqueRequest = "a request"
	// A broker sends a job to its worker without being asked.
	opaquePush = "a message from the server"
)

func (o *opaque) request(data []byte) int {
	// A protocol may agree on TLS in a few messages of its own.
	const openingMessages = 4
	o.encrypted = o.encrypted || o.sent < openingMessages && isHello(data)
	o.sent++
	if o.encrypted && !carriesData(data) {
		o.requests.pass(data)
		return len(data)
	}
	// Not every request has a reply, so those before this one are taken to have none.
	unanswered := o.pending
	o.pending = nil
	for _, x := range unanswered {
		if x.rule != nil && o.report(x) != Pass {
			o.cut()
		}
	}
	if !o.isCut {
		o.begin("", Operation{Shape: opaqueRequest, Opaque: true, Encrypted: o.encrypted, Writes: true, Durable: true}, data)
	}
	return len(data)
}

func (o *opaque) reply(data []byte) int {
	switch {
	case o.oldest() != nil:
		o.oldest().Rows = 1
		o.collect(data)
		o.finish()
	case o.sent == 0 || o.encrypted:
		o.replies.pass(data)
	default:
		o.push(data)
	}
	return len(data)
}

// push makes an operation of a message that nobody asked for.
func (o *opaque) push(data []byte) {
	op := Operation{Shape: opaquePush, Opaque: true}
	var before, after Ruling
	o.unlocked(func() {
		var rule func(Operation) Ruling
		before, rule = o.Ask(op)
		op.Reply, op.Rows, op.Failed = keep(nil, data), 1, before != Pass
		after = rule(op)
	})
	if before != Pass || after != Pass {
		o.cut()
	}
	o.replies.pass(data)
}

// A TLS record begins with its type, two bytes of version and two of length.
const (
	recordHeader    = 5
	changeCipher    = 20
	handshake       = 22
	applicationData = 23
	clientHello     = 1
)

func isHello(data []byte) bool {
	return isRecord(data) && data[0] == handshake && data[recordHeader] == clientHello
}

func isRecord(data []byte) bool {
	return len(data) > recordHeader && data[0] >= changeCipher && data[0] <= applicationData && data[1] == 3 && data[2] <= 4
}

// carriesData reports whether a client's bytes under TLS are more than a handshake or an alert.
func carriesData(data []byte) bool {
	if !isRecord(data) {
		return true // the rest of a long record
	}
	// In TLS 1.3 what follows a hello only looks like data.
	if data[0] == handshake {
		return false
	}
	for isRecord(data) {
		if data[0] == applicationData {
			return true
		}
		length := recordHeader + int(binary.BigEndian.Uint16(data[3:]))
		data = data[min(length, len(data)):]
	}
	return false
}
