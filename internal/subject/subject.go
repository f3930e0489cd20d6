// Package subject is the receiver under test: its processes, the sources that
// show its work, and the proxies and stand-ins behind it. It acts and reports,
// and judges nothing.
package subject

import (
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject/address"
	"github.com/sursa-sim/sursa-sim/internal/subject/stores"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Subject is a receiver with all that can be seen of it and done to it. Only
// Target is required.
type Subject struct {
	Target wire.Target
	// Handled shows an event each time it was handled, and State each card's current one.
	Handled, State Source
	Processes      Supervisor
	Reconcile      Command
	Hooks          map[string]Command
	Dependencies   []Dependency
	Outbound       []Outbound
	// TLSFellBack reports whether, since the last call, a proxy has failed a client
	// that needs its server's own TLS. That is mended, so what failed is worth another try.
	TLSFellBack func() bool
	// Servers are what the Dependencies stand in front of.
	Servers []Server
	Files   []*File
	// Stores looks into the Servers and the Files. It is nil if there are none.
	Stores *stores.Stores
}

// Server is the real server of the Dependency of that name, with the receiver's login.
type Server struct {
	Name string
	address.Server
}

// Source is text in which a receiver shows its work.
type Source interface {
	// Read gives take the text, as UTF-8. If appended is set, it is only the whole
	// lines that were added since the last Read that succeeded, and the earlier
	// text still stands. If Read fails, what take has read is to be dropped.
	Read(ctx context.Context, take func(text io.Reader, appended bool) error) error
}

// ErrHopeless is wrapped by the error of a source that no later reading would mend.
var ErrHopeless = errors.New("the source cannot be read")

// Command runs one of the user's commands to its end, and returns a Finished or
// Failed record. An error means that it could not be run at all.
type Command func(context.Context) (*record.Process, error)

// Launch says how the receiver's processes are started.
type Launch struct {
	// Secrets are newest first. With none, their variables are left unset.
	Secrets []string
	// Within, if not zero, replaces the time that --wait gives it to listen.
	Within time.Duration
}

// Supervisor owns the processes of --exec and --worker. What happens to them
// goes to the function given to Watch, before the call that caused it returns.
type Supervisor interface {
	// Watch sets who is told of changes. It is called once, before Start.
	Watch(func(*record.Process))
	// Start starts each process that is not running, and reports whether all are
	// up and the receiver listens. An error is not the receiver's fault.
	Start(ctx context.Context, l Launch) (up bool, err error)
	// Strike sends SIGKILL and returns at once, telling nobody. Stop follows. The
	// process is All, a name as in Process records, or Worker(n) for all its instances.
	Strike(process string)
	// Stop ends processes, named as for Strike, and waits for them. If gently,
	// SIGTERM comes first. It reports whether they ended.
	Stop(process string, gently bool) (ended bool)
	// StartBeside starts new instances and workers beside those that run, which are
	// called "old receiver #1" and so on from then. New connections go to the new ones.
	StartBeside(ctx context.Context, l Launch) (up bool, err error)
	// RetireOld ends the old ones gently, and waits for them.
	RetireOld()
	// Running reports whether every process is up.
	Running() bool
	// Workers counts the values of --worker.
	Workers() int
	// Instances counts the copies of --exec, and of each --worker.
	Instances() int
	// Output returns the last lines that they wrote between two moments of real
	// time. A zero time leaves that end open.
	Output(from, to time.Time) string
}

// All names every process, for Strike and Stop.
const All = ""

// Worker names all the instances of one --worker, counted from 1. Zero names All.
func Worker(n int) string {
	if n == 0 {
		return All
	}
	return "worker " + strconv.Itoa(n)
}

// Dependency is a server behind the receiver that can be taken away.
type Dependency interface {
	// Name is its variable, or what stood before the = of a fixed address.
	Name() string
	// Break closes its connections and turns away new ones, until Mend.
	Break()
	Mend()
	// Intercept sets who rules on its operations, or nobody if nil. That is called
	// twice with the same pointer: before the command goes to the server, and before
	// the reply goes to the client. It may block, which holds only that connection.
	// An operation that is cut, refused or left unanswered has its second call too,
	// with Failed set. Logins and handshakes are no operations.
	Intercept(func(op *Operation, replied bool) Ruling)
}

// Outbound is a stand-in for an HTTP service or a mail server that the receiver
// calls. Each call is an operation. While it is broken, and for a call that is
// refused, the answer is 503.
type Outbound interface {
	Dependency
	// Serve sets who answers its calls. Until then each gets 200. For mail, a
	// status stands for the reply of the same meaning.
	Serve(func(Call) sender.Answer)
	// Unset reports whether its variable had no value, so that the name may be a slip.
	Unset() bool
}

// Call is a request to an Outbound. An answer with no status closes the connection.
type Call struct {
	// Method is MAIL for a mail.
	Method string
	// Address is the path and the query, or a mail's recipients. Headers are all of them as text.
	Address, Headers string
	// Body is followed by the text that is encoded in it. For a mail it is the
	// subject and the parts, without what differs each time that it is sent.
	Body           string
	IdempotencyKey string
	// Broken is set when the answer is 503 whatever is returned.
	Broken bool
	// PassOn is nil unless the user's own mock stands behind. It makes the call
	// there, once, and returns the status. Only a call that is answered 2xx is passed on.
	PassOn func() int
}
