package subject

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
	"github.com/sursa-sim/sursa-sim/sender"
)

const (
	// maxCallBody is how much of a call's body is kept, in bytes.
	maxCallBody = 32 << 20
	// maxCallRequest is how much of a call its Operation holds.
	maxCallRequest = 1 << 20
)

// standIn is what the stand-ins for HTTP and for mail share. It implements Outbound.
type standIn struct {
	*ports
	interception
	name    string
	unset   bool
	life    context.Context
	endLife context.CancelFunc
	down    atomic.Bool
	answer  atomic.Pointer[func(Call) sender.Answer]
}

func newStandIn(name, listen string) (*standIn, error) {
	ports, err := newPorts(listen)
	if err != nil {
		return nil, err
	}
	s := &standIn{ports: ports, name: name}
	s.life, s.endLife = context.WithCancel(context.Background())
	return s, nil
}

func (s *standIn) Name() string { return s.name }

func (s *standIn) Unset() bool { return s.unset }

// Break leaves the connections alone: a service that is down answers 503.
func (s *standIn) Break() { s.down.Store(true) }

func (s *standIn) Mend() { s.down.Store(false) }

func (s *standIn) Serve(answer func(Call) sender.Answer) { s.answer.Store(&answer) }

func (s *standIn) close() {
	s.endLife()
	_ = s.Close() // nothing is lost
}

// take plays a call as an operation, and returns its answer. If that has no
// status, the connection has been reset.
func (s *standIn) take(from *caller, call Call, shape, words string) sender.Answer {
	body := call.Body[:min(len(call.Body), maxCallRequest)]
	op := protocol.Operation{
		Shape:   shape,
		Words:   protocol.Shorten(words),
		Writes:  call.Method != http.MethodGet && call.Method != http.MethodHead,
		Request: []byte(strings.Join([]string{call.Address, call.Headers, body}, "\n")),
	}
	ruling, finish := s.begin(&Operation{Operation: op, In: s.name, Process: from.process, Connection: from.number, Call: true})
	var answer sender.Answer
	if ruling != Cut {
		call.Broken = ruling == Refuse || s.down.Load()
		answer = s.answerTo(call)
	}
	if answer.Status != 0 {
		op.Reply = []byte(http.StatusText(answer.Status))
	}
	if op.Failed = !succeeds(answer); !op.Failed {
		op.Rows = 1
	}
	if finish(op) != Pass || answer.Status == 0 {
		from.reset()
		return sender.Answer{}
	}
	return answer
}

func (s *standIn) answerTo(call Call) sender.Answer {
	answer := sender.Answer{Status: http.StatusOK}
	if serve := s.answer.Load(); serve != nil && *serve != nil {
		answer = (*serve)(call)
	}
	switch {
	case call.Broken:
		return sender.Answer{Status: http.StatusServiceUnavailable}
	case call.PassOn != nil && succeeds(answer):
		return sender.Answer{Status: call.PassOn()}
	}
	return answer
}

func succeeds(answer sender.Answer) bool { return answer.Status/100 == 2 }
