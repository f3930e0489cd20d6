package stores

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
)

// dialect is a connection to one SQL database, with what sets its product apart.
type dialect interface {
	// query gives take each row of a statement, whose parameters are written as ?.
	query(ctx context.Context, statement string, args []any, take func(row []cell)) error
	quote(identifier string) string
	// tablesBehind returns the tables that a name in a statement leads to, as SQL
	// names them. For a function those are the ones that it may use, and for "" all.
	tablesBehind(ctx context.Context, name string) ([]string, error)
	// uniqueKeys returns the columns of each unique index, the primary key first.
	uniqueKeys(ctx context.Context, table string) ([][]string, error)
	// recentRows returns a condition that passes over most rows that are there now, or "".
	recentRows(ctx context.Context, table string) (string, error)
	// columnRules says what an update must heed. It fails if one would set off a trigger.
	columnRules(ctx context.Context, table string) (columnRules, error)
	close()
}

type columnRules struct {
	// generated columns cannot be set, and automatic ones change unless they are.
	generated, automatic []string
}

var (
	errTriggers = errors.New("it has a trigger that this login cannot suspend")
	errNoKey    = errors.New("it has no primary key")
	// errBusy: the receiver has a lock on it, so it is left as it is for now.
	errBusy = errors.New("it is locked")
	// errGone: the table has been dropped, or is not yet committed.
	errGone = errors.New("there is no such table")
)

func isBusy(err error) bool { return errors.Is(err, errBusy) }

var (
	changesSchema = regexp.MustCompile(`(?i)(^|[;\s])(create|alter|drop)\s`)
	// housekeepingName matches the tables and columns of workers' locks and heartbeats.
	housekeepingName = regexp.MustCompile(`(?i)heartbeat|leader|(^|[_.])(peers?|workers?|process(es)?|leases?|locks?|semaphores?)["` + "`" + `]?$`)
)

// sqlDatabase follows the tables that the receiver uses in one database.
type sqlDatabase struct {
	// busy is held while the connection is in use, and guards the tables.
	busy sync.Mutex
	dialect
	tables map[string]*table
	// unwatched is set if the receiver's statements cannot be seen, so that any table may be in use.
	unwatched bool

	// mu guards the rest, so that a statement which brings nothing new never waits for the connection.
	mu sync.Mutex
	// names holds each name in the receiver's statements, with the tables behind it.
	names map[string][]string
	// migrating is set from a change to the schema until it is committed.
	migrating bool
	// writtenOnPath and writtenIdly hold the tables that were written for an event, and otherwise.
	writtenOnPath, writtenIdly map[string]bool
}

func newSQLDatabase(d dialect) *sqlDatabase {
	return &sqlDatabase{
		dialect: d, tables: map[string]*table{}, names: map[string][]string{},
		writtenOnPath: map[string]bool{}, writtenIdly: map[string]bool{},
	}
}

func namesIn(op *protocol.Operation) []string {
	if op.Opaque {
		return []string{""}
	}
	return op.Touches
}

func (d *sqlDatabase) prepare(ctx context.Context, op *protocol.Operation) {
	if !op.Writes || changesSchema.MatchString(op.Shape) {
		return
	}
	for _, name := range namesIn(op) {
		d.mu.Lock()
		_, known := d.names[name]
		d.mu.Unlock()
		if !known {
			// After a failure, the next statement with that name tries again.
			_ = d.follow(ctx, name)
		}
	}
}

// follow notes what the tables behind a name hold now.
func (d *sqlDatabase) follow(ctx context.Context, name string) error {
	d.busy.Lock()
	defer d.busy.Unlock()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	tables, err := d.tablesBehind(ctx, name)
	if err != nil {
		return err
	}
	d.unwatched = d.unwatched || name == ""
	for _, tableName := range tables {
		if d.tables[tableName] != nil {
			continue
		}
		t := &table{name: tableName, dialect: d.dialect}
		t.failure = t.noteOldRows(ctx)
		if isBusy(t.failure) || errors.Is(t.failure, errGone) {
			return t.failure
		}
		d.tables[tableName] = t
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.names[name] = tables
	return nil
}

func (d *sqlDatabase) note(op *protocol.Operation, why cause) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.migrating = d.migrating || changesSchema.MatchString(op.Shape)
	if d.migrating && (op.Commits || op.Transaction == 0) {
		// A name may lead somewhere else now.
		d.migrating = false
		clear(d.names)
	}
	if !op.Writes || op.Opaque {
		return
	}
	written := d.writtenIdly
	if why == forEvent {
		written = d.writtenOnPath
	}
	for _, name := range op.Touches {
		for _, tableName := range d.names[name] {
			written[tableName] = true
		}
	}
}

func (d *sqlDatabase) read(ctx context.Context, words []string) ([]*item, error) {
	d.busy.Lock()
	defer d.busy.Unlock()
	var all []*item
	for _, name := range slices.Sorted(maps.Keys(d.tables)) {
		items, err := d.readTable(ctx, d.tables[name], words)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return all, nil
}

func (d *sqlDatabase) readTable(ctx context.Context, t *table, words []string) ([]*item, error) {
	d.mu.Lock()
	onPath, idle := d.writtenOnPath[t.name], d.writtenIdly[t.name]
	d.mu.Unlock()
	if t.failure != nil && !onPath {
		return nil, nil
	}
	rows, err := t.newRows(ctx, words)
	if errors.Is(err, errGone) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", t.place(), err)
	}
	var items []*item
	for _, row := range rows {
		it := t.item(row)
		it.onPath = onPath || d.unwatched && queueName.MatchString(t.name)
		it.housekeeping = (idle || d.unwatched) && isHousekeeping(t.name, row, onPath)
		items = append(items, it)
	}
	return items, nil
}

// queueName matches the tables that may be a queue's, where statements cannot tell.
var queueName = regexp.MustCompile(`(?i)job|queue|task|inbox|outbox|message|event|webhook|deliver`)

// isHousekeeping goes by names. A job's row can have a heartbeat too, and is written on its event's path.
func isHousekeeping(tableName string, row []cell, onPath bool) bool {
	beats := func(c cell) bool { return strings.Contains(strings.ToLower(c.name), "heartbeat") }
	return housekeepingName.MatchString(tableName) || !onPath && !queueName.MatchString(lastWord(identifierQuotes.Replace(tableName))) && slices.ContainsFunc(row, beats)
}

func (d *sqlDatabase) readPlace(ctx context.Context, place string, words []string) ([]*item, error) {
	d.busy.Lock()
	defer d.busy.Unlock()
	var items []*item
	for _, t := range d.tables {
		if t.place() != place {
			continue
		}
		rows, err := t.rowsOfCards(ctx, words)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			items = append(items, t.item(row))
		}
	}
	return items, nil
}

func (d *sqlDatabase) move(ctx context.Context, it *item, changes []change) error {
	d.busy.Lock()
	defer d.busy.Unlock()
	return it.origin.(*table).update(ctx, it.cells, changes)
}

func (d *sqlDatabase) forget() {
	d.busy.Lock()
	defer d.busy.Unlock()
	for name, t := range d.tables {
		if !housekeepingName.MatchString(name) {
			t.forget()
		}
	}
}

func (d *sqlDatabase) close() {
	d.busy.Lock()
	defer d.busy.Unlock()
	d.dialect.close()
}

// column returns the first column of a statement's rows.
func column(ctx context.Context, d dialect, statement string, args ...any) ([]string, error) {
	var values []string
	err := d.query(ctx, statement, args, func(row []cell) { values = append(values, row[0].text) })
	return values, err
}

// grouped returns the second column of a statement's rows, grouped by the first.
func grouped(ctx context.Context, d dialect, statement string, args ...any) ([][]string, error) {
	var groups [][]string
	var last string
	err := d.query(ctx, statement, args, func(row []cell) {
		if len(groups) == 0 || row[0].text != last {
			groups, last = append(groups, nil), row[0].text
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], row[1].text)
	})
	return groups, err
}
