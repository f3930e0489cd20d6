// Package protocol reads the bytes between a receiver and a server as
// operations. It knows PostgreSQL, MySQL and Redis. Anything else passes through
// untouched, with each request and its reply as one opaque operation.
package protocol

// Operation is a command with its reply.
type Operation struct {
	// Shape is the command without its values, and so the same for every event.
	// Literals, ids, numbers and lists are folded, and a script's hash is kept.
	Shape string
	// Words are Shape cut short, and are safe to show. They are empty if Opaque.
	Words string
	// Writes is set for all that is not known to be read-only.
	Writes bool
	// Locks is set for SELECT ... FOR UPDATE, advisory locks and WATCH.
	Locks bool
	// Commits is set for COMMIT and EXEC.
	Commits bool
	// Durable is set for the commit of a transaction that wrote, and for a write outside one.
	Durable bool
	// Blocks is set for a command that waits for work by design, such as BRPOP.
	Blocks bool
	// Opaque is set for another protocol, and under TLS.
	Opaque bool
	// Encrypted is set under TLS, where no event can be found in the bytes.
	Encrypted bool
	// Transaction is not zero, and the same, from BEGIN or MULTI to its end on one connection.
	Transaction int
	// Database is the one selected at the time. For Redis it is the index.
	Database string
	// Touches are the tables and called functions, without quotes, or Redis' keys.
	Touches []string
	// Request and Reply are the first MiB of the raw bytes, values included. They
	// are there to be searched for an event, and must never be recorded or shown.
	// Reply is nil until it has come.
	Request, Reply []byte
	// Failed is set if the server refused the command, or no reply came.
	Failed bool
	// Rows counts those returned or changed. For Redis it is 0 if the reply is nil, empty or 0.
	Rows int
}

// Ruling says what becomes of a command, or of its reply.
type Ruling int

const (
	// Pass lets it through.
	Pass Ruling = iota
	// Cut resets the connection.
	Cut
	// Refuse answers a command with the server's own error, and keeps the
	// connection. It is a Cut for a reply, and for an opaque operation.
	Refuse
)
