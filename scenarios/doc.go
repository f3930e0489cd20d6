// Package scenarios is the scenario file format. It reads YAML into a plain
// Scenario, writes one back, and holds the probes of check and the stories of
// demo, which are scenarios too. It plays and judges nothing.
//
// A file is a list of steps, played from top to bottom:
//
//	name: Catches up after an outage
//	steps:
//	  - outage: 4d
//	  - send: card.published
//	    as: first
//	    set: { title: Returns }
//	    expect: { delivery: exhausted, attempts: 9 }
//	  - advance: 4d
//	  - resume: true
//	  - redeliver: first
//	    expect: { handled: 1 }
//
// A step has one Action, such as send, and the keys that go with it. A step that
// makes events may name them with "as", and later steps refer to them by that
// name. "expect" says what must hold afterwards, of the step's own events or else
// of the latest ones; "advise" only warns. Unless its step says otherwise, a send
// must succeed, a genuine request must get a 2xx, and a counterfeit one must be
// refused. A file names neither a host nor a command: the run's flags give those,
// and [Scenario.Uses] says which it takes. docs/scenarios.md lists every key.
//
// [Library.Parse] checks all that the file alone can show, and fills in the
// fields that are marked as derived. [Scenario.YAML] leaves those out, so the way
// to complete a scenario that was built in Go is to write it and parse it.
//
// Each key is one entry in a table in the files keys_*.go, which says how it is
// read, written and described. The parser, the writer and [Schema] all go by
// those tables, so a new key takes a field and an entry.
package scenarios
