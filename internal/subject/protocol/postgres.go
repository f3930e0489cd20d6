package protocol

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// postgres reads PostgreSQL's protocol. An operation is a Query, or an Execute
// with the messages that lead up to it. To prepare a statement is no operation.
type postgres struct {
	*relay
	transactions
	started bool
	// steppedIn is set if the client has its TLS from us.
	steppedIn bool
	database  string
	// statements and portals are the prepared and the bound ones, by name.
	statements, portals map[string]query
	// skipping is set from a failed Execute to the next Sync, while the server passes over all.
	skipping bool
	// returned counts the rows of the statement that is being answered.
	returned int
}

// These are the commands that await a reply.
const (
	pgEncryption = "SSLRequest"
	pgLogin      = "StartupMessage"
	pgQuery      = "Query"
	pgExecute    = "Execute"
	pgSync       = "Sync"
)

const (
	// A connection's first message has a length, and then one of these or the protocol's version.
	pgTLSRequest = 80877103
	pgGSSRequest = 80877104
	pgCancel     = 80877102
	pgVersion    = 3
	// The server has the same limits.
	pgLongestOpening = 10000
	pgLongest        = 1 << 30
	pgHeader         = 5
	// pgMissing is the name of no portal, so to use it is an error. The server's log shows it.
	pgMissing = "sursa-sim refuses this statement"
)

func newPostgres(r *relay) *postgres {
	return &postgres{relay: r, statements: map[string]query{}, portals: map[string]query{}}
}

func opensPostgres(data []byte) bool {
	if len(data) < 8 {
		return false
	}
	length, code := binary.BigEndian.Uint32(data), binary.BigEndian.Uint32(data[4:])
	isKnown := code>>16 == pgVersion || code == pgTLSRequest || code == pgGSSRequest || code == pgCancel
	return isKnown && length >= 8 && length <= pgLongestOpening
}

// pgFrame returns the length of a message, which must be of one of the kinds.
func pgFrame(data []byte, kinds string) int {
	if strings.IndexByte(kinds, data[0]) < 0 {
		return unreadable
	}
	if len(data) < pgHeader {
		return incomplete
	}
	length := binary.BigEndian.Uint32(data[1:])
	switch {
	case length < 4 || length > pgLongest:
		return unreadable
	case int(length) >= len(data):
		return incomplete
	}
	return 1 + int(length)
}

func pgEncode(message pgproto3.Message) []byte {
	data, _ := message.Encode(nil) // it fails only for a gigabyte
	return data
}

// pgStrings returns the two strings that a message begins with. To decode a whole Bind would copy its values.
func pgStrings(body []byte) (first, second string) {
	one, rest, _ := bytes.Cut(body, []byte{0})
	two, _, _ := bytes.Cut(rest, []byte{0})
	return string(one), string(two)
}

func (p *postgres) request(data []byte) int {
	if !p.started {
		return p.opening(data)
	}
	n := pgFrame(data, "QPBDECSHFXpdcf")
	if n <= 0 {
		return n
	}
	message, body := data[:n], data[pgHeader:n]
	switch message[0] {
	case 'Q':
		text, _ := pgStrings(body)
		p.run(pgQuery, readSQL(text, postgresSQL), message)
	case 'P': // Parse. The client has no answer before a Sync or a Flush, so this can wait for its Execute.
		name, text := pgStrings(body)
		remember(p.statements, name, readSQL(text, postgresSQL))
		p.requests.withhold(message)
	case 'B': // Bind
		portal, name := pgStrings(body)
		remember(p.portals, portal, recall(p.statements, name))
		p.requests.withhold(message)
	case 'D': // Describe
		p.requests.withhold(message)
	case 'E':
		portal, _ := pgStrings(body)
		p.run(pgExecute, recall(p.portals, portal), message)
	case 'C': // Close
		if target, _ := pgStrings(body); strings.HasPrefix(target, "S") {
			delete(p.statements, target[1:])
		}
		p.requests.withhold(message)
	case 'S':
		p.expect(pgSync, message)
	case 'F': // a call of a function by its number, which is answered as a Query is
		p.run(pgQuery, unknownQuery, message)
	case 'd', 'c', 'f':
		p.copyIn(message)
	default:
		p.requests.pass(message)
	}
	return n
}

// opening takes a message from before the login, which has no letter for its kind.
func (p *postgres) opening(data []byte) int {
	if len(data) < 8 {
		return incomplete
	}
	if !opensPostgres(data) {
		return unreadable
	}
	n, code := int(binary.BigEndian.Uint32(data)), binary.BigEndian.Uint32(data[4:])
	switch {
	case n > len(data):
		return incomplete
	case code == pgTLSRequest && n == len(data) && p.answerTLS():
	case code == pgTLSRequest, code == pgGSSRequest:
		p.expect(pgEncryption, data[:n])
	case code == pgCancel:
		p.mayWantTLS = false
		p.requests.pass(data[:n])
	default:
		var login pgproto3.StartupMessage
		_ = login.Decode(data[4:n]) // only the database's name would be missing
		p.database = cmp.Or(login.Parameters["database"], login.Parameters["user"])
		p.started, p.mayWantTLS = true, false
		p.expect(pgLogin, data[:n])
	}
	return n
}

// answerTLS gives the client TLS that ends here, and reports whether it did.
func (p *postgres) answerTLS() bool {
	if p.steppedIn || !p.TLS.stepsIn() || !p.TLS.Wanted() {
		return false
	}
	config, err := SelfSigned()
	if err != nil {
		return false
	}
	_, _ = p.Client.Write([]byte{'S'}) // if it has gone, the next read says so
	client := tls.Server(p.Client, config)
	p.requests.from, p.replies.to = client, client
	p.steppedIn, p.mayWantTLS = true, true
	return true
}

// run begins an operation. To refuse it, we have the server fail on something
// else, which leaves its transaction and its protocol just as a deadlock would.
func (p *postgres) run(command string, q query, message []byte) {
	if q.isEmpty() {
		p.expect(command, message)
		return
	}
	op := p.place(q)
	op.Database = p.database
	if !p.begin(command, op, message).refused {
		return
	}
	rollback := ""
	if q.endsTransaction() {
		rollback = "ROLLBACK;"
	}
	if command == pgQuery {
		p.requests.pass(pgEncode(&pgproto3.Query{String: rollback + `CLOSE "` + pgMissing + `"`}))
		return
	}
	if rollback != "" {
		p.requests.pass(pgEncode(&pgproto3.Query{String: rollback}))
	}
	p.requests.pass(pgEncode(&pgproto3.Execute{Portal: pgMissing}))
}

// copyIn takes the rows of a COPY, or their end.
func (p *postgres) copyIn(message []byte) {
	p.requests.pass(message)
	x := p.oldest()
	if x == nil || x.command == pgSync {
		return
	}
	x.Request = keep(x.Request, message)
	// The server ignores any Sync that was sent before the rows.
	if message[0] != 'd' && !p.skipping {
		p.pending = slices.DeleteFunc(p.pending, func(x *exchange) bool { return x.command == pgSync })
	}
}

func (p *postgres) reply(data []byte) int {
	x := p.oldest()
	if x != nil && x.command == pgEncryption {
		return p.encryption(data)
	}
	n := pgFrame(data, "123ACDEGHIKNRSTVWZcdnstv")
	if n <= 0 {
		return n
	}
	message := data[:n]
	switch {
	case message[0] == 'Z':
		p.ready(message)
	case x == nil, x.command == pgSync, p.skipping:
		p.replies.pass(message)
	case x.command == pgLogin:
		p.login(message)
	default:
		p.result(x, message)
	}
	return n
}

// encryption takes the server's one letter that accepts or declines it.
func (p *postgres) encryption(data []byte) int {
	p.collect(data[:1])
	p.finish()
	if data[0] != 'N' {
		p.turnOpaque()
	}
	return 1
}

func (p *postgres) login(message []byte) {
	var refusal pgproto3.ErrorResponse
	// This routine applies pg_hba.conf, which may admit only TLS. A wrong password is refused in another.
	if p.steppedIn && message[0] == 'E' && refusal.Decode(message[pgHeader:]) == nil && refusal.Routine == "ClientAuthentication" {
		p.TLS.fallBack()
	}
	p.replies.pass(message)
}

// result takes a part of the reply to a Query or an Execute.
func (p *postgres) result(x *exchange, message []byte) {
	kind := message[0]
	switch {
	case x.refused && (kind == 'C' || kind == 'N'):
		return // from our ROLLBACK
	case x.refused && kind == 'E':
		message = pgEncode(&pgproto3.ErrorResponse{Severity: "ERROR", SeverityUnlocalized: "ERROR", Code: "40P01", Message: "deadlock detected"})
	}
	p.collect(message)
	switch kind {
	case 'G', 'W', 'd': // the client has to see these for a COPY to go on
		p.replies.pass(nil)
	case 'D':
		p.returned++
	case 'C', 's': // complete, or suspended at the client's limit of rows
		text, _ := pgStrings(message[pgHeader:])
		x.Rows += max(int(pgconn.NewCommandTag(text).RowsAffected()), p.returned)
		p.returned = 0
		// This is how a failed transaction answers COMMIT.
		x.Failed = x.Failed || x.Commits && text == "ROLLBACK"
	case 'E':
		x.Failed, p.returned = true, 0
		p.skipping = x.command == pgExecute
	}
	// An Execute ends when it is complete, empty, suspended or failed.
	if x.command == pgExecute && strings.IndexByte("CIsE", kind) >= 0 {
		p.finish()
	}
}

// ready takes ReadyForQuery, which ends a login, a Query or a Sync.
func (p *postgres) ready(message []byte) {
	for x := p.oldest(); p.skipping && x != nil && x.command != pgSync; x = p.oldest() {
		x.Failed = true
		p.finish()
	}
	p.skipping = false
	x := p.oldest()
	switch {
	case x == nil:
		p.replies.pass(message)
		return
	case x.command == pgExecute && x.refused:
		return // from our ROLLBACK
	case x.command == pgLogin && p.steppedIn:
		p.TLS.worked.Store(true)
	}
	if p.isCaughtUp() {
		p.correct(message[len(message)-1] != 'I')
	}
	p.collect(message)
	p.finish()
}
