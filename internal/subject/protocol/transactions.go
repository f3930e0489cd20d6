package protocol

import "slices"

// effect is what one statement or command does.
type effect int

const (
	// sets is for those that touch no data, such as SET and SAVEPOINT.
	sets effect = iota
	reads
	writes
	begins
	commits
	rollsBack
)

// query is what the text of a command says, whenever it is run.
type query struct {
	Operation
	// effects has one for each of its statements.
	effects []effect
	// uses is the database that it selects, if any.
	uses string
}

// unknownQuery stands for one whose text we have not seen.
var unknownQuery = query{Operation: Operation{Shape: "EXECUTE ?", Words: "EXECUTE ?"}, effects: []effect{writes}}

func (q query) isEmpty() bool { return len(q.effects) == 0 }

func (q query) endsTransaction() bool {
	return slices.Contains(q.effects, commits) || slices.Contains(q.effects, rollsBack)
}

// remember keeps a prepared statement. The limit is for a client that never closes them.
func remember[Name comparable](known map[Name]query, name Name, q query) {
	const most = 10000
	if len(known) >= most {
		clear(known)
	}
	known[name] = q
}

func recall[Name comparable](known map[Name]query, name Name) query {
	if q, ok := known[name]; ok {
		return q
	}
	return unknownQuery
}

// transactions follows those of one connection. It goes by the commands, since
// each is ruled on before the server has seen it.
type transactions struct {
	// open is the number of the one that is open, or zero.
	open, count int
	wrote       bool
	// implicit is set while autocommit is off, and any use of data begins one.
	implicit bool
}

// place returns the operation of a query that is run now.
func (t *transactions) place(q query) Operation {
	op := q.Operation
	for _, e := range q.effects {
		if e == begins || t.implicit && (e == reads || e == writes) {
			t.correct(true)
		}
		if t.open != 0 {
			op.Transaction = t.open
		}
		switch e {
		case writes:
			op.Writes = true
			op.Durable = op.Durable || t.open == 0
			t.wrote = t.open != 0
		case commits:
			op.Commits = true
			op.Durable = op.Durable || t.wrote
			t.correct(false)
		case rollsBack:
			t.correct(false)
		case sets, reads, begins:
		}
	}
	return op
}

// correct sets whether a transaction is open.
func (t *transactions) correct(isOpen bool) {
	switch {
	case !isOpen:
		t.open, t.wrote = 0, false
	case t.open == 0:
		t.count++
		t.open = t.count
	}
}
