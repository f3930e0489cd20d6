package protocol

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// mysql reads the protocol of MySQL and MariaDB. An operation is a query, or the
// execution of a prepared statement.
type mysql struct {
	*relay
	transactions
	greeted, identified bool
	// capabilities are the server's, and then those that both sides have.
	capabilities uint32
	database     string
	statements   map[uint32]query
	// preparing are the statements that the server has yet to number, and prepared is the latest of all.
	preparing []query
	prepared  query
	// uploading is set while the client sends a file for LOAD DATA.
	uploading bool
	// refusalNumber is the number that the packet of a refusal must have.
	refusalNumber byte
	result        mysqlResult
}

// These are the commands that await a reply, by how it ends.
const (
	mysqlLogin   = "login"
	mysqlQuery   = "query"
	mysqlPrepare = "prepare"
	mysqlRows    = "rows"
	mysqlSimple  = "one packet"
)

// These are the first bytes of commands.
const (
	comQuit        = 0x01
	comInitDB      = 0x02
	comQuery       = 0x03
	comFieldList   = 0x04
	comStatistics  = 0x09
	comPing        = 0x0e
	comChangeUser  = 0x11
	comPrepare     = 0x16
	comExecute     = 0x17
	comLongData    = 0x18
	comClose       = 0x19
	comReset       = 0x1a
	comSetOption   = 0x1b
	comFetch       = 0x1c
	comResetAll    = 0x1f
	comExecuteMany = 0xfa
)

// These are capabilities.
const (
	withDatabase    = 1 << 3
	withCompression = 1<<5 | 1<<26
	withProtocol41  = 1 << 9
	withTLS         = 1 << 11
	withoutEOF      = 1 << 24
	withAttributes  = 1 << 27
)

const (
	mysqlHeader = 4
	// A packet of this length goes on in the next.
	mysqlLongest = 1<<24 - 1
	// mysqlLatest is MariaDB's number for the statement that was prepared last.
	mysqlLatest = 1<<32 - 1
)

func newMySQL(r *relay) *mysql {
	r.pending = append(r.pending, &exchange{command: mysqlLogin})
	return &mysql{relay: r, statements: map[uint32]query{}}
}

func opensMySQL(data []byte) bool {
	const version = 10
	return len(data) > mysqlHeader+1 && data[1] < 4 && data[2] == 0 && data[3] == 0 && data[4] == version && isDigit(data[5])
}

// mysqlFrame returns the length of a packet with those that continue it, and the first one's payload.
func mysqlFrame(data []byte) (n int, payload []byte) {
	for len(data) >= n+mysqlHeader {
		length := int(binary.LittleEndian.Uint32(data[n:]) & mysqlLongest)
		if n += mysqlHeader + length; n > len(data) {
			break
		}
		if length < mysqlLongest {
			return n, data[mysqlHeader:min(n, mysqlHeader+mysqlLongest)]
		}
	}
	return incomplete, nil
}

func mysqlPacket(number byte, payload string) []byte {
	header := binary.LittleEndian.AppendUint32(nil, uint32(number)<<24|uint32(len(payload)))
	return append(header, payload...)
}

// fields reads a payload from its start. Past its end, all is zero.
type fields []byte

func (f *fields) skip(n int) { *f = (*f)[min(max(n, 0), len(*f)):] }

func (f *fields) fixed(size int) int {
	var number [8]byte
	copy(number[:size], *f)
	f.skip(size)
	return int(binary.LittleEndian.Uint64(number[:]))
}

// number reads one whose first byte says how long it is.
func (f *fields) number() int {
	switch first := f.fixed(1); first {
	case 0xfc:
		return f.fixed(2)
	case 0xfd:
		return f.fixed(3)
	case 0xfe:
		return f.fixed(8)
	default:
		return first
	}
}

func (f *fields) text() string {
	text, rest, _ := bytes.Cut(*f, []byte{0})
	*f = rest
	return string(text)
}

// greeting takes the server's first packet.
func (m *mysql) greeting(packet []byte) {
	m.greeted = true
	f := fields(packet[mysqlHeader:])
	f.text()          // the versions
	f.skip(4 + 8 + 1) // the connection's id, and the start of the challenge
	at := len(packet) - len(f)
	low := f.fixed(2)
	f.skip(1 + 2) // the character set and the status
	m.capabilities = uint32(low | f.fixed(2)<<16)
	if m.capabilities&withTLS != 0 && m.TLS.stepsIn() {
		packet = slices.Clone(packet)
		packet[at+1] &^= withTLS >> 8
		m.mayWantTLS = true
	}
	m.replies.pass(packet)
}

// identify takes the client's first packet.
func (m *mysql) identify(packet []byte) {
	m.identified = true
	f := fields(packet[mysqlHeader:])
	m.capabilities &= uint32(f.fixed(4))
	f.skip(4 + 1 + 23) // the longest packet, the character set, and padding
	f.text()           // the user
	f.skip(f.number()) // the answer to the challenge
	if m.capabilities&withDatabase != 0 {
		m.database = f.text()
	}
	m.requests.pass(packet)
	// A client that was offered no TLS and asks for it all the same gets it.
	if m.capabilities&withTLS != 0 || m.capabilities&withProtocol41 == 0 {
		m.pending = nil
		m.turnOpaque()
	}
}

func (m *mysql) request(data []byte) int {
	n, payload := mysqlFrame(data)
	if n == incomplete {
		return n
	}
	packet := data[:n]
	switch {
	case !m.identified:
		m.identify(packet)
	case m.uploading:
		m.uploading = len(payload) > 0
		m.requests.pass(packet)
	case packet[3] != 0 && m.oldest() != nil && m.oldest().command == mysqlLogin:
		m.requests.pass(packet)
	case packet[3] != 0 || len(payload) == 0 || !m.command(payload[0], payload[1:], packet):
		return unreadable
	}
	return n
}

// command reports whether it knows the command.
func (m *mysql) command(kind byte, f fields, packet []byte) bool {
	switch kind {
	case comQuery:
		m.run(m.readQuery(f), packet)
	case comPrepare:
		m.prepared = readSQL(string(f), mysqlSQL)
		m.preparing = append(m.preparing, m.prepared)
		m.expect(mysqlPrepare, packet)
	case comExecute, comExecuteMany:
		if number := uint32(f.fixed(4)); number == mysqlLatest {
			m.run(m.prepared, packet)
		} else {
			m.run(recall(m.statements, number), packet)
		}
	case comLongData: // a value of the next execution, with no reply
		m.requests.withhold(packet)
	case comClose:
		delete(m.statements, uint32(f.fixed(4)))
		m.requests.pass(packet)
	case comQuit:
		m.requests.pass(packet)
	case comInitDB:
		m.database = string(f)
		m.expect(mysqlSimple, packet)
	case comChangeUser:
		f.text()           // the user
		f.skip(f.fixed(1)) // the answer to the challenge
		m.database = f.text()
		m.expect(mysqlLogin, packet)
	case comFetch, comFieldList:
		m.expect(mysqlRows, packet)
	case comPing, comStatistics, comReset, comResetAll, comSetOption:
		m.expect(mysqlSimple, packet)
	default:
		return false
	}
	return true
}

func (m *mysql) readQuery(f fields) query {
	if m.capabilities&withAttributes != 0 {
		count := f.number()
		f.number() // how many sets of them there are, which is one
		if count != 0 && !f.skipAttributes(count) {
			return unknownQuery
		}
	}
	return readSQL(string(f), mysqlSQL)
}

// skipAttributes passes over those that tracing libraries send before a query.
// It reports false unless all are strings.
func (f *fields) skipAttributes(count int) bool {
	const firstStringType = 0xf9
	if count < 0 || count > len(*f) {
		return false
	}
	for range (count + 7) / 8 {
		if f.fixed(1) != 0 { // some are null
			return false
		}
	}
	f.skip(1)
	for range count {
		if f.fixed(2)&0xff < firstStringType {
			return false
		}
		f.skip(f.number()) // its name
	}
	for range count {
		f.skip(f.number())
	}
	return true
}

// run begins an operation. To refuse it we roll back, as a deadlock does.
func (m *mysql) run(q query, packet []byte) {
	if q.isEmpty() {
		m.expect(mysqlQuery, packet)
		return
	}
	m.database = cmp.Or(q.uses, m.database)
	op := m.place(q)
	op.Database = m.database
	if !m.begin(mysqlQuery, op, packet).refused {
		return
	}
	m.refusalNumber = byte(1 + len(packet)/(mysqlHeader+mysqlLongest))
	m.requests.withheld = nil
	noAttributes := ""
	if m.capabilities&withAttributes != 0 {
		noAttributes = "\x00\x01"
	}
	m.requests.pass(mysqlPacket(0, string(rune(comQuery))+noAttributes+"ROLLBACK"))
}
