package subject

import (
	"strings"
	"sync/atomic"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
)

// Operation is a command to a dependency, or a call to a stand-in, with its reply.
type Operation struct {
	protocol.Operation
	// In is the name of the dependency or the service.
	In string
	// Process made it, and is named as in Process records. It is empty if that is not known.
	Process string
	// Connection is unique in the run.
	Connection int
	// Call is set for a call to a stand-in.
	Call bool
	// Coined are the ends of the random names that it is the first to write, such as a new job's id.
	Coined []string
}

// IsByWorker reports whether a --worker made it.
func (op *Operation) IsByWorker() bool { return strings.HasPrefix(op.Process, "worker") }

// Ruling says what becomes of a command, or of its reply.
type Ruling = protocol.Ruling

// The rulings are described in package protocol.
const (
	Pass   = protocol.Pass
	Cut    = protocol.Cut
	Refuse = protocol.Refuse
)

// interception implements Dependency's Intercept.
type interception struct {
	rule atomic.Pointer[func(*Operation, bool) Ruling]
	// witness, if set before the receiver starts, sees each operation first.
	witness func(op *Operation, replied bool)
}

func (i *interception) Intercept(rule func(op *Operation, replied bool) Ruling) { i.rule.Store(&rule) }

// begin asks for a ruling on a command, and returns what asks for one on its reply.
func (i *interception) begin(op *Operation) (Ruling, func(protocol.Operation) Ruling) {
	return i.ask(op, false), func(outcome protocol.Operation) Ruling {
		op.Reply, op.Failed, op.Rows = outcome.Reply, outcome.Failed, outcome.Rows
		// The rows of a COPY come after its command.
		if len(outcome.Request) > len(op.Request) {
			op.Request = outcome.Request
		}
		if op.Durable && !outcome.Durable {
			op.Durable = false
		}
		return i.ask(op, true)
	}
}

func (i *interception) ask(op *Operation, replied bool) Ruling {
	if i.witness != nil {
		i.witness(op, replied)
	}
	if rule := i.rule.Load(); rule != nil && *rule != nil {
		return (*rule)(op, replied)
	}
	return Pass
}
