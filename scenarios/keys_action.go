package scenarios

import (
	"errors"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/tree"
	"github.com/sursa-sim/sursa-sim/sender"
)

var actionKeys = keys[*Step]{
	action(Send, "Deliver events on Sursa's schedule, until nothing more is due.", someEvents),
	action(Request, "Send one request outside the queue: a new event, or an earlier one by name.", someEvents),
	action(Create, "Make and number an event now, for a later request.", someEvents),
	action(Test, "Send the test event.", noSettings),
	action(Redeliver, "Deliver the events of this name again.", filling(aName, stepOf)),
	action(Outage, "Make the receiver unreachable for this much simulated time.", filling(aDuration, stepLength)),
	action(Answers, "Answer the next attempts in the receiver's place, as in 500 or 429:2h.", filling(someAnswers, stepAnswers)),
	action(Advance, "Move the simulated clock on.", filling(aDuration, stepLength)),
	action(Drain, "Run the clock until nothing more is due.", noSettings),
	action(Pause, "Pause the webhook.", noSettings),
	action(Resume, "Resume the webhook.", noSettings),
	action(Rotate, "Rotate the secret: true, the overlap, or settings.", rotateSettings),
	action(Revoke, "End the overlap of a rotation.", noSettings),
	action(Restart, "End the receiver and start it with the live secrets (--exec).", restartSettings),
	action(Reconcile, "Run the command of --reconcile.", noSettings),
	action(Break, "Take this dependency or outbound service down, or with outbound every such service.", filling(aFlagsName, stepName)),
	action(Mend, "Bring this dependency or outbound service back.", filling(aFlagsName, stepName)),
	action(Hook, "Run the --hook of this name.", filling(aFlagsName, stepName)),
	action(API, "Have Sursa's API give these answers to the next calls.", apiSettings),
	action(Delete, "Remove the objects of the events of this name from the API.", filling(aName, stepOf)),
	action(Elapse, "Let this much time pass in the receiver's stores (--dependency).", filling(checked(aDuration, checkElapse), stepLength)),
	action(Sleep, "Wait in real time.", filling(checked(aDuration, checkSleep), stepLength)),
}

// settings is the value of an action's key, which may fill several fields of the step.
type settings struct {
	schema schema
	read   func(p *parser, s *Step, n *tree.Node)
	write  func(s *Step) *tree.Node
}

func action(name Action, help string, v settings) key[*Step] {
	return key[*Step]{
		name: string(name), help: help, schema: v.schema, read: v.read,
		write: func(m *tree.Node, s *Step) {
			if s.Action == name {
				m.Put(string(name), v.write(s))
			}
		},
	}
}

// filling returns the settings that are one field of the step.
func filling[V any](v value[V], at func(*Step) *V) settings {
	return settings{
		schema: v.schema,
		read:   func(p *parser, s *Step, n *tree.Node) { *at(s) = v.read(p, n) },
		write:  func(s *Step) *tree.Node { return v.write(*at(s)) },
	}
}

func stepOf(s *Step) *string               { return &s.Of }
func stepName(s *Step) *string             { return &s.Name }
func stepLength(s *Step) *time.Duration    { return &s.Length }
func stepAnswers(s *Step) *[]sender.Answer { return &s.Answers }

// aFlagsName is a name that a flag of the run gives, so the file alone cannot confirm it.
var aFlagsName = checked(aText, func(p *parser, name string) error {
	if name == "" {
		return errors.New(p.key + " takes a name")
	}
	return nil
})

func checkSleep(_ *parser, length time.Duration) error {
	if length > maxSleep {
		return errors.New("a sleep is at most 1h, and takes real time: advance moves the simulated clock")
	}
	return nil
}

func checkElapse(_ *parser, length time.Duration) error {
	if length < time.Second || length > maxElapse {
		return errors.New("elapse takes a time from 1s to 50d")
	}
	return nil
}

var noSettings = settings{
	schema: aYes.schema,
	read:   func(p *parser, _ *Step, n *tree.Node) { p.yes(n) },
	write:  func(*Step) *tree.Node { return tree.Flag(true) },
}

var someEvents = settings{
	schema: oneOrMore(ref("event")),
	read:   func(p *parser, _ *Step, n *tree.Node) { p.eventsNode = n },
	write: func(s *Step) *tree.Node {
		if s.Of != "" {
			return tree.Text(s.Of)
		}
		return listOf(aText).write(s.Events)
	},
}

var rotateKeys = keys[*Step]{
	{
		name: "overlap", help: "How long the old secret also signs; 24h by default.",
		schema: aDuration.schema,
		read:   filling(aDuration, stepLength).read,
		write: func(m *tree.Node, s *Step) {
			if s.Length != sender.DefaultOverlap {
				m.Put("overlap", aDuration.write(s.Length))
			}
		},
	},
	field("secret", "Whose secret the new one is.",
		aChoice("receiver", "receiver", "other"), func(s *Step) *bool { return &s.ToReceiver }),
}

var rotateSettings = settings{
	schema: anyOf(aYes.schema, aDuration.schema, rotateKeys.schema()),
	read: func(p *parser, s *Step, n *tree.Node) {
		s.Length = sender.DefaultOverlap
		_, isFlag := n.Truth()
		switch {
		case n.Kind == tree.Map:
			rotateKeys.read(p, "rotate", s, n)
		case isFlag:
			p.yes(n)
		default:
			s.Length = p.duration(n)
		}
		if s.Length > sender.MaxOverlap {
			p.fail(n, "an overlap is at most 168 hours")
		}
	},
	write: func(s *Step) *tree.Node {
		switch {
		case s.ToReceiver:
			return rotateKeys.write(s)
		case s.Length == sender.DefaultOverlap:
			return tree.Flag(true)
		}
		return aDuration.write(s.Length)
	},
}

// Words that restart takes. firstWorker is short for {worker: 1}.
const (
	firstWorker = "worker"
	rolling     = "rolling"
)

// gentleSignals tells of each signal whether the receiver can catch it.
var gentleSignals = map[string]bool{"kill": false, "sigkill": false, "term": true, "sigterm": true}

var aSignal = value[bool]{
	schema: enum(append(sortedKeys(gentleSignals), "SIGKILL", "SIGTERM")...),
	read:   func(p *parser, n *tree.Node) bool { return gentleSignals[p.word(n, sortedKeys(gentleSignals)...)] },
	write:  func(bool) *tree.Node { return tree.Text("term") },
}

var aWorker = value[int]{
	schema: anyOf(aYes.schema, aNumber(1, maxWorkers).schema),
	read: func(p *parser, n *tree.Node) int {
		if isTrue, _ := n.Truth(); isTrue {
			return 1
		}
		return p.number(n, 1, maxWorkers)
	},
	write: aNumber(1, maxWorkers).write,
}

var restartKeys = keys[*Step]{
	field("worker", "Restart only this --worker, counted from 1.",
		aWorker, func(s *Step) *int { return &s.Worker }),
	field("signal", "What ends the process; kill by default.",
		aSignal, func(s *Step) *bool { return &s.Gently }),
	field("secret", "Start it without a secret, or with one that has - and _ if its own has neither.",
		aWord("unset", "empty", SecretURLSafe), func(s *Step) *string { return &s.Secret }),
}

var restartSettings = settings{
	schema: anyOf(aYes.schema, aSignal.schema, enum(firstWorker, rolling), restartKeys.schema()),
	read: func(p *parser, s *Step, n *tree.Node) {
		word := strings.ToLower(n.Text)
		gently, isSignal := gentleSignals[word]
		_, isFlag := n.Truth()
		switch {
		case n.Kind == tree.Map:
			restartKeys.read(p, "restart", s, n)
		case isFlag:
			p.yes(n)
		case isSignal:
			s.Gently = gently
		case word == firstWorker:
			s.Worker = 1
		case word == rolling:
			s.Rolling = true
		default:
			p.wrong(n, "true, term, rolling, worker, or a map such as {worker: 2, signal: term}")
		}
	},
	write: func(s *Step) *tree.Node {
		if s.Rolling {
			return tree.Text(rolling)
		}
		if m := restartKeys.write(s); len(m.Keys) > 0 {
			return m
		}
		return tree.Flag(true)
	},
}

var apiKeys = keys[*Step]{
	field("answers", "The answers to the next calls, as in 500 or 429:2s.",
		someAnswers, stepAnswers),
	field("page", "The most events on a page of the feed, from here on.",
		aNumber(1, maxPage), func(s *Step) *int { return &s.Page }),
}

var apiSettings = settings{
	schema: anyOf(someAnswers.schema, apiKeys.schema()),
	read: func(p *parser, s *Step, n *tree.Node) {
		if n.Kind == tree.Map {
			apiKeys.read(p, "api", s, n)
			return
		}
		s.Answers = someAnswers.read(p, n)
	},
	write: func(s *Step) *tree.Node {
		if s.Page > 0 {
			return apiKeys.write(s)
		}
		return someAnswers.write(s.Answers)
	},
}
