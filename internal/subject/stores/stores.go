// Package stores looks into a receiver's PostgreSQL, MySQL, Redis and SQLite
// stores over connections of our own, and lets time pass in them. It knows no
// queue by name.
//
// The stores hold the user's data, so three rules apply throughout:
//
//   - Only tables and keys that the receiver uses are read. Which rows, keys and
//     members they hold is noted before its first command reaches them.
//   - What was there then is never changed, even if the receiver touches it.
//   - What is new is changed only if it belongs to one of our events (owners.go),
//     or is a worker's own lock or heartbeat.
//
// Each kind of store turns what is new in it into items (item.go). The rest of
// the package works on those: it watches ordinary events (study.go), finds what
// another one left (leftovers.go), moves times (age.go), and finds where cards
// are kept (state.go).
package stores

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject/address"
	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
)

// patience bounds each piece of work in a store. A command of the receiver's may
// be waiting for it, so it is well below Sursa's ten seconds.
const patience = 6 * time.Second

// SQLite is the Product of a file.
const SQLite = "SQLite"

// Config describes one dependency. It has either a Server or a File.
type Config struct {
	Name   string
	Server address.Server
	// File is the path of a SQLite database.
	File string
	// ReadOnly leaves its times as they are.
	ReadOnly bool
}

// Status says what can be done in a store.
type Status struct {
	Name string
	// Product is PostgreSQL, MySQL, Redis or SQLite, or empty for any other.
	Product       string
	Reads, Writes bool
	// Problem says why it cannot be read, or why something in it could not be moved.
	Problem string
}

// database is one database of a store.
type database interface {
	// prepare notes what the tables or keys of a command hold, before it is sent.
	prepare(ctx context.Context, op *protocol.Operation)
	// note takes a finished command.
	note(op *protocol.Operation, why cause)
	// read returns what is new. Words are the ids of recent events and cards, by
	// which a place that is too large to read may be searched.
	read(ctx context.Context, words []string) ([]*item, error)
	// readPlace is read for one place, with what was there before if it names one of the words.
	readPlace(ctx context.Context, place string, words []string) ([]*item, error)
	// move changes the cells of an item, unless the receiver has changed them since.
	move(ctx context.Context, it *item, changes []change) error
	// forget takes all that has been read so far to be old.
	forget()
	close()
}

// store is one dependency.
type store struct {
	Config
	product string
	connect func(ctx context.Context, name string) (database, error)

	mu sync.Mutex
	// databases holds nil for one that could not be opened.
	databases map[string]database
	problem   error
	// refused is set if the first login failed, and used once the receiver has sent it a command.
	refused, used bool
}

// Stores is all the stores of a receiver. It is safe for concurrent use.
type Stores struct {
	stores []*store
	events *events
	study  study

	// mu is held during a survey, and guards what surveys learn.
	mu      sync.Mutex
	history history
}

// Open logs in to each store. One that refuses is no error: Status says why.
func Open(ctx context.Context, configs []Config) *Stores {
	s := &Stores{events: newEvents(), history: newHistory()}
	s.study.shapes, s.study.calling, s.study.putBack = map[string]*shape{}, map[*event]time.Time{}, map[*event]time.Time{}
	var opening sync.WaitGroup
	for _, c := range configs {
		st := newStore(c)
		s.stores = append(s.stores, st)
		opening.Go(func() { st.database(ctx, "") })
	}
	opening.Wait()
	return s
}

func newStore(c Config) *store {
	st := &store{Config: c, databases: map[string]database{}}
	switch {
	case c.File != "":
		st.product = SQLite
		st.connect = func(ctx context.Context, _ string) (database, error) { return openSQLite(ctx, c.File) }
	case c.Server.Kind == address.Postgres:
		st.product = "PostgreSQL"
		st.Server.Database = cmp.Or(c.Server.Database, "postgres")
		st.connect = func(ctx context.Context, name string) (database, error) { return openPostgres(ctx, c.Server, name) }
	case c.Server.Kind == address.MySQL:
		st.product = "MySQL"
		st.connect = func(ctx context.Context, name string) (database, error) { return openMySQL(ctx, c.Server, name) }
	case c.Server.Kind == address.Redis:
		st.product = "Redis"
		st.Server.Database = cmp.Or(c.Server.Database, "0")
		st.connect = func(ctx context.Context, name string) (database, error) { return openRedis(ctx, c.Server, name) }
	default:
		st.connect = func(context.Context, string) (database, error) {
			return nil, errors.New("it is not known to be PostgreSQL, MySQL or Redis")
		}
	}
	return st
}

// database opens a database when it is first asked for. It returns nil if that failed.
func (st *store) database(ctx context.Context, name string) database {
	name = cmp.Or(name, st.Server.Database)
	st.mu.Lock()
	defer st.mu.Unlock()
	db, tried := st.databases[name]
	if tried || st.refused {
		return db
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	db, err := st.connect(ctx, name)
	if err != nil {
		db, st.problem = nil, cmp.Or(st.problem, err)
		st.refused = len(st.databases) == 0
	}
	st.databases[name] = db
	return db
}

// opened returns the databases that can be read, and whether those are all.
func (st *store) opened() (opened []database, all bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, db := range st.databases {
		if db != nil {
			opened = append(opened, db)
		}
	}
	return opened, len(opened) == len(st.databases) || !st.used
}

// complain keeps a store's first problem.
func (st *store) complain(err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.problem = cmp.Or(st.problem, err)
}

// Status describes each store, in the order of the configs.
func (s *Stores) Status() []Status {
	var all []Status
	for _, st := range s.stores {
		opened, _ := st.opened()
		status := Status{Name: st.Name, Product: st.product, Reads: len(opened) > 0}
		status.Writes = status.Reads && !st.ReadOnly
		st.mu.Lock()
		if st.problem != nil {
			status.Problem = st.problem.Error()
		}
		st.mu.Unlock()
		all = append(all, status)
	}
	return all
}

// CanAge reports whether time can pass in any store.
func (s *Stores) CanAge() bool {
	return s != nil && slices.ContainsFunc(s.Status(), func(st Status) bool { return st.Writes })
}

// CanRead reports whether any store can be looked into.
func (s *Stores) CanRead() bool {
	return s != nil && slices.ContainsFunc(s.Status(), func(st Status) bool { return st.Reads })
}

func (s *Stores) databaseOf(ctx context.Context, dependency string, op *protocol.Operation) database {
	at := slices.IndexFunc(s.stores, func(st *store) bool { return st.Name == dependency })
	if at < 0 {
		return nil
	}
	st := s.stores[at]
	st.mu.Lock()
	st.used = true
	st.mu.Unlock()
	return st.database(ctx, op.Database)
}

// Prepare must be called before a command of the receiver's goes to its server.
// The first command for a table or key waits while its contents are noted. It
// returns the ends of the random names that the command is the first to write.
func (s *Stores) Prepare(ctx context.Context, dependency string, op *protocol.Operation) (coined []string) {
	if db := s.databaseOf(ctx, dependency, op); db != nil {
		db.prepare(ctx, op)
	}
	if op.Writes {
		coined = s.events.noteUnderWay(op)
	}
	e, atWork := s.study.before(op, !s.events.haveBegun())
	s.sample(ctx, e, atWork)
	return coined
}

// Note takes a command of the receiver's that has ended.
func (s *Stores) Note(ctx context.Context, dependency string, op *protocol.Operation) {
	tokens := s.events.tokensOf(op)
	why := s.study.after(op, cmp.Or(tokens.sentFor, tokens.heardOf), !s.events.haveBegun())
	s.events.noteTokens(tokens, why)
	if db := s.databaseOf(ctx, dependency, op); db != nil {
		db.note(op, why)
	}
}

// Forget drops the events so far, and treats what they left as the user's own.
func (s *Stores) Forget(ctx context.Context) {
	s.Survey(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, st := range s.stores {
		opened, _ := st.opened()
		for _, db := range opened {
			db.forget()
		}
	}
	s.history.forget()
	s.study.forget()
	s.events.forget()
}

// Close ends our connections.
func (s *Stores) Close() {
	for _, st := range s.stores {
		opened, _ := st.opened()
		for _, db := range opened {
			db.close()
		}
	}
}
