package stores

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// fewRows is the size up to which a table is read whole each time.
	fewRows = 200
	// mostRows is the most keys that are kept of one table.
	mostRows = 5_000_000
	// batch is how many values go into one statement.
	batch = 500
)

// table tells the new rows of a table from those that it had at first.
type table struct {
	dialect
	// name is as SQL needs it.
	name string
	// keys are its unique indexes. The first names its rows.
	keys [][]string
	// failure says why its rows are not known.
	failure error

	// old holds the names of the old rows, unless highest can tell them.
	old   hashSet
	large bool
	// highest is the highest old key of a large table whose rows are numbered.
	highest *int64
	// recent is a condition that passes over most old rows of a large table.
	recent string
	// wordColumn holds the ids of events or cards, and cardColumn those of cards.
	// The first is in an index, so a large table can be searched by it.
	wordColumn, cardColumn string
	// rules, or else unmovable, are what its updates had to heed at rulesRead.
	rules     columnRules
	unmovable error
	rulesRead time.Time
	// lastRead are the new rows at the last reading.
	lastRead [][]cell
}

var identifierQuotes = strings.NewReplacer(`"`, "", "`", "")

func (t *table) place() string { return identifierQuotes.Replace(t.name) }

func (t *table) key() []string {
	if len(t.keys) == 0 {
		return nil
	}
	return t.keys[0]
}

func (t *table) list(columns []string) string {
	if len(columns) == 0 {
		return "*"
	}
	quoted := make([]string, len(columns))
	for i, name := range columns {
		quoted[i] = t.quote(name)
	}
	return strings.Join(quoted, ", ")
}

// keyOf returns the cells that name a row. With no key, those are all.
func (t *table) keyOf(row []cell) []cell {
	if t.key() == nil {
		return row
	}
	var key []cell
	for _, name := range t.key() {
		if at := slices.IndexFunc(row, func(c cell) bool { return c.name == name }); at >= 0 {
			key = append(key, row[at])
		}
	}
	return key
}

func nameOf(key []cell) string {
	if len(key) == 1 {
		return key[0].text
	}
	texts := make([]string, len(key))
	for i, c := range key {
		texts[i] = c.text
	}
	return strings.Join(texts, nameSeparator)
}

// noteOldRows takes all that the table holds now to be old.
func (t *table) noteOldRows(ctx context.Context) (err error) {
	if t.keys, err = t.uniqueKeys(ctx, t.name); err != nil {
		return err
	}
	count, numbered, err := t.noteKeys(ctx, fewRows+1)
	if t.large = count > fewRows; err != nil || !t.large {
		return err
	}
	if numbered {
		highest, err := column(ctx, t.dialect, fmt.Sprintf("SELECT max(%s) FROM %s", t.list(t.key()), t.name))
		if err != nil {
			return err
		}
		// The highest of texts that only look like numbers is no bound.
		above, err := column(ctx, t.dialect, fmt.Sprintf("SELECT 1 FROM %s WHERE %s = ?", t.name, t.list(t.key())), "0"+highest[0])
		if n, notNumber := strconv.ParseInt(highest[0], 10, 64); err == nil && notNumber == nil && len(above) > 0 {
			t.highest = &n
			return nil
		}
	}
	if t.recent, err = t.recentRows(ctx, t.name); err != nil {
		return err
	}
	if t.key() == nil && t.recent != "" {
		return nil // its rows are never changed, so a recent old one does no harm
	}
	if count, _, err = t.noteKeys(ctx, mostRows+1); err == nil && count > mostRows {
		t.old, err = nil, fmt.Errorf("it has over %d rows, and they are not numbered", mostRows)
	}
	return err
}

// noteKeys reads the names of so many rows, and reports whether all are whole numbers.
func (t *table) noteKeys(ctx context.Context, limit int) (count int, numbered bool, err error) {
	t.old, numbered = hashSet{}, len(t.key()) == 1
	statement := fmt.Sprintf("SELECT %s FROM %s LIMIT %d", t.list(t.key()), t.name, limit)
	err = t.query(ctx, statement, nil, func(key []cell) {
		count++
		t.old.add(nameOf(key))
		numbered = numbered && isWhole(key[0].text)
	})
	return count, numbered, err
}

func isWhole(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return err == nil
}

// newRows returns the rows that were not there at first.
func (t *table) newRows(ctx context.Context, words []string) (rows [][]cell, err error) {
	switch {
	case t.failure != nil:
		return nil, t.failure
	case t.highest != nil:
		rows, err = t.rows(ctx, fmt.Sprintf("%s > %d", t.list(t.key()), *t.highest))
	case !t.large:
		rows, err = t.rows(ctx, "")
		t.dropDeleted(rows, err)
	case t.wordColumn != "":
		rows, err = t.rowsWith(ctx, t.wordColumn, words)
	case t.key() == nil || t.recent != "":
		rows, err = t.rows(ctx, t.recent)
	default:
		rows, err = t.rowsByScan(ctx)
	}
	rows = slices.DeleteFunc(rows, func(row []cell) bool { return t.old.has(nameOf(t.keyOf(row))) })
	t.lastRead = rows
	t.findColumns(rows, words)
	return rows, err
}

// dropDeleted forgets the old rows that have gone, since SQLite gives their numbers to new ones.
func (t *table) dropDeleted(all [][]cell, err error) {
	if _, reuses := t.dialect.(*sqlite); !reuses || err != nil {
		return
	}
	left := hashSet{}
	for _, row := range all {
		if name := nameOf(t.keyOf(row)); t.old.has(name) {
			left.add(name)
		}
	}
	t.old = left
}

// findColumns looks for the columns that hold the id of an event or a card.
func (t *table) findColumns(rows [][]cell, words []string) {
	if len(rows) == 0 {
		return
	}
	for _, c := range rows[len(rows)-1] {
		if _, isWord := slices.BinarySearch(words, c.text); !isWord {
			continue
		}
		if slices.Contains(slices.Concat(t.keys...), c.name) {
			t.wordColumn = c.name
		}
		if !strings.HasPrefix(c.text, "evt_") {
			t.cardColumn = c.name
		}
	}
}

// rowsOfCards returns the rows of our cards. One whose id the user gave may be old.
func (t *table) rowsOfCards(ctx context.Context, words []string) ([][]cell, error) {
	if t.cardColumn == "" {
		return t.newRows(ctx, words)
	}
	return t.rowsWith(ctx, t.cardColumn, slices.DeleteFunc(words, func(word string) bool { return strings.HasPrefix(word, "evt_") }))
}

func (t *table) rows(ctx context.Context, condition string, args ...any) (rows [][]cell, err error) {
	statement := "SELECT * FROM " + t.name
	if condition != "" {
		statement += " WHERE " + condition
	}
	err = t.query(ctx, statement, args, func(row []cell) { rows = append(rows, slices.Clone(row)) })
	return rows, err
}

func (t *table) rowsWith(ctx context.Context, name string, words []string) ([][]cell, error) {
	keys := make([][]cell, len(words))
	for i, word := range words {
		keys[i] = []cell{{text: word}}
	}
	return t.rowsAmong(ctx, []string{name}, keys)
}

// rowsByScan reads every key, and then the rows of the new ones.
func (t *table) rowsByScan(ctx context.Context) ([][]cell, error) {
	var keys [][]cell
	err := t.query(ctx, fmt.Sprintf("SELECT %s FROM %s", t.list(t.key()), t.name), nil, func(key []cell) {
		if !t.old.has(nameOf(key)) {
			keys = append(keys, slices.Clone(key))
		}
	})
	if err != nil {
		return nil, err
	}
	return t.rowsAmong(ctx, t.key(), keys)
}

func (t *table) rowsAmong(ctx context.Context, columns []string, keys [][]cell) ([][]cell, error) {
	var all [][]cell
	one := "(" + strings.Repeat(", ?", len(columns))[2:] + ")"
	for some := range slices.Chunk(keys, batch) {
		var args []any
		for _, c := range slices.Concat(some...) {
			args = append(args, c.value())
		}
		rows, err := t.rows(ctx, fmt.Sprintf("(%s) IN (%s)", t.list(columns), strings.Repeat(", "+one, len(some))[2:]), args...)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

// value is the cell as a statement's parameter.
func (c cell) value() any {
	switch {
	case c.raw != nil:
		return c.raw
	case !utf8.ValidString(c.text):
		return []byte(c.text)
	}
	return c.text
}

// value is the new text as a parameter of the cell's type.
func (c change) value() any {
	switch c.raw.(type) {
	case int64:
		n, _ := strconv.ParseInt(c.to, 10, 64) // a moved time keeps its form
		return n
	case float64:
		n, _ := strconv.ParseFloat(c.to, 64)
		return n
	case []byte:
		return []byte(c.to)
	}
	return c.to
}

// item makes an item of a row. A column such as job_id refers to a row of a
// table whose name ends in job or jobs.
func (t *table) item(row []cell) *item {
	key := nameOf(t.keyOf(row))
	it := &item{place: t.place(), name: t.place() + nameSeparator + key, cells: row, origin: t}
	it.referent = strings.TrimSuffix(lastWord(it.place), "s") + nameSeparator + key
	for i, c := range row {
		stem, refers := strings.CutSuffix(strings.ToLower(c.name), "_id")
		row[i].fixed = refers || slices.Contains(t.key(), c.name)
		if refers && !c.null {
			it.references = append(it.references, lastWord(stem)+nameSeparator+c.text)
		}
	}
	return it
}

func lastWord(name string) string { return strings.ToLower(name[strings.LastIndexAny(name, "._")+1:]) }

// update changes the cells of one row, if they are still as they were read.
func (t *table) update(ctx context.Context, row []cell, changes []change) error {
	key := t.keyOf(row)
	if t.key() == nil || len(key) < len(t.key()) {
		return errNoKey
	}
	if time.Since(t.rulesRead) > time.Second {
		t.rules, t.unmovable = t.columnRules(ctx, t.name)
		t.rulesRead = time.Now()
	}
	if t.unmovable != nil {
		return t.unmovable
	}
	rules := t.rules
	var sets, conditions []string
	var newValues, oldValues []any
	for _, c := range changes {
		if !slices.Contains(rules.generated, c.name) {
			sets, newValues = append(sets, t.quote(c.name)+" = ?"), append(newValues, c.value())
			key = append(key, c.cell)
		}
	}
	if len(sets) == 0 {
		return nil
	}
	for _, name := range rules.automatic {
		if !slices.ContainsFunc(changes, func(c change) bool { return c.name == name }) {
			sets = append(sets, t.quote(name)+" = "+t.quote(name))
		}
	}
	for _, c := range key {
		conditions, oldValues = append(conditions, t.quote(c.name)+" = ?"), append(oldValues, c.value())
	}
	statement := fmt.Sprintf("UPDATE %s SET %s WHERE %s", t.name, strings.Join(sets, ", "), strings.Join(conditions, " AND "))
	if err := t.query(ctx, statement, append(newValues, oldValues...), func([]cell) {}); !errors.Is(err, errGone) {
		return err
	}
	return nil
}

// forget takes the rows that were last read to be old.
func (t *table) forget() {
	for _, row := range t.lastRead {
		name := nameOf(t.keyOf(row))
		if n, err := strconv.ParseInt(name, 10, 64); err == nil && t.highest != nil {
			*t.highest = max(*t.highest, n)
		} else {
			t.old.add(name)
		}
	}
	t.lastRead = nil
}
