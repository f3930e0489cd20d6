package protocol

// These are the first bytes of replies.
const (
	mysqlOK     = 0x00
	mysqlUpload = 0xfb
	mysqlEOF    = 0xfe
	mysqlError  = 0xff
)

// These are the server's status.
const (
	inTransaction = 1 << 0
	inAutocommit  = 1 << 1
	moreResults   = 1 << 3
	cursorIsOpen  = 1 << 6
)

// These are the numbers of errors.
const (
	accessDenied = 1045
	deadlock     = 1213
	tlsRequired  = 3159
	// MariaDB reports progress as an error with this number.
	progress = 0xffff
)

// mysqlDeadlock is the payload of error 1213.
const mysqlDeadlock = "\xff\xbd\x04#40001Deadlock found when trying to get lock; try restarting transaction"

// mysqlResult is how far one result of a reply has come.
type mysqlResult struct {
	begun bool
	// definitions counts the packets that are still to come before the rows.
	definitions int
}

func (m *mysql) reply(data []byte) int {
	n, payload := mysqlFrame(data)
	if n == incomplete {
		return n
	}
	packet, x := data[:n], m.oldest()
	switch {
	case !m.greeted:
		m.greeting(packet)
	case x == nil || len(payload) == 0:
		m.replies.pass(packet)
	case x.command == mysqlLogin:
		m.login(packet, payload)
	default:
		if x.refused {
			packet, payload = mysqlPacket(m.refusalNumber, mysqlDeadlock), []byte(mysqlDeadlock)
		}
		m.collect(packet)
		if m.ends(x, payload) {
			m.result = mysqlResult{}
			m.finish()
		}
	}
	return n
}

func (m *mysql) login(packet []byte, f fields) {
	m.replies.pass(packet)
	switch f.fixed(1) {
	case mysqlOK:
		if m.mayWantTLS {
			m.TLS.worked.Store(true)
		}
		m.mayWantTLS = false
		m.readOK(f)
		m.finish()
		if m.capabilities&withCompression != 0 {
			m.turnOpaque()
		}
	case mysqlError:
		if number := f.fixed(2); m.mayWantTLS && (number == accessDenied || number == tlsRequired) {
			m.TLS.fallBack()
		}
		m.mayWantTLS = false
		m.finish()
	}
}

// ends takes a packet of a reply, and reports whether it is the last.
func (m *mysql) ends(x *exchange, payload []byte) bool {
	kind, f := payload[0], fields(payload[1:])
	switch {
	case kind == mysqlError:
		return m.failed(x, f.fixed(2))
	case x.command == mysqlSimple:
		if kind == mysqlOK {
			m.readOK(f)
		}
		return true
	case x.command == mysqlPrepare:
		return m.endsPrepare(f)
	case x.command == mysqlQuery && !m.result.begun:
		return m.beginResult(x, payload)
	// A row begins with this byte only if it fills its packet.
	case kind == mysqlEOF && len(payload) < mysqlLongest:
		return m.endsResult(f)
	case m.result.definitions > 0:
		m.result.definitions--
	default:
		x.Rows++
	}
	return false
}

func (m *mysql) failed(x *exchange, number int) bool {
	if number == progress {
		return false
	}
	x.Failed = true
	if x.command == mysqlPrepare && !m.result.begun {
		m.preparing = m.preparing[1:]
	}
	if number == deadlock {
		m.correct(false)
	}
	return true
}

// endsPrepare takes the statement's number, or a definition of a parameter or a column.
func (m *mysql) endsPrepare(f fields) bool {
	if m.result.begun {
		m.result.definitions--
		return m.result.definitions == 0
	}
	remember(m.statements, uint32(f.fixed(4)), m.preparing[0])
	m.preparing = m.preparing[1:]
	m.result.begun = true
	for _, count := range []int{f.fixed(2), f.fixed(2)} {
		m.result.definitions += count
		if count > 0 && m.capabilities&withoutEOF == 0 {
			m.result.definitions++
		}
	}
	return m.result.definitions == 0
}

func (m *mysql) beginResult(x *exchange, f fields) bool {
	switch f[0] {
	case mysqlOK:
		rows, status := m.readOK(f[1:])
		x.Rows += rows
		return status&moreResults == 0
	case mysqlUpload:
		m.uploading = true
		m.replies.pass(nil)
		return false
	}
	m.result = mysqlResult{begun: true, definitions: f.number()}
	// A last byte of zero says that the client knows the columns already.
	if len(f) == 1 && f[0] == 0 {
		m.result.definitions = 0
	}
	if m.capabilities&withoutEOF == 0 {
		m.result.definitions++
	}
	return false
}

// endsResult takes the packet after the rows. Older clients get one before the rows too.
func (m *mysql) endsResult(f fields) bool {
	var status int
	if m.capabilities&withoutEOF != 0 {
		_, status = m.readOK(f)
	} else {
		f.skip(2) // the warnings
		status = f.fixed(2)
		if m.result.definitions > 0 && status&cursorIsOpen == 0 {
			m.result.definitions = 0
			return false
		}
		m.noteStatus(status)
	}
	m.result = mysqlResult{}
	return status&moreResults == 0
}

func (m *mysql) readOK(f fields) (rows, status int) {
	rows = f.number()
	f.number() // the id that was inserted
	status = f.fixed(2)
	m.noteStatus(status)
	return rows, status
}

func (m *mysql) noteStatus(status int) {
	if m.isCaughtUp() {
		m.implicit = status&inAutocommit == 0
		m.correct(status&inTransaction != 0)
	}
}
