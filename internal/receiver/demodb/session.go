package demodb

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
)

// These are the statements that reach rows.
const (
	anyTable  = "{table}"
	insertRow = "INSERT INTO {table} VALUES (?, ?) ON CONFLICT DO NOTHING"
	updateRow = "UPDATE {table} SET value = ? WHERE key = ?"
	deleteRow = "DELETE FROM {table} WHERE key = ?"
	selectRow = "SELECT value FROM {table} WHERE key = ?"
	selectAll = "SELECT value FROM {table}"
)

// These are the states of a session, in PostgreSQL's letters.
const (
	idle          = 'I'
	inTransaction = 'T'
	failed        = 'E'
)

// session is the state of one connection.
type session struct {
	server *Server
	status byte
	undo   []func()
}

type reply = []pgproto3.BackendMessage

var tableName = regexp.MustCompile(`^(INSERT INTO|UPDATE|DELETE FROM|SELECT value FROM) (\w+)`)

// run carries out the statements of a query, up to the first that fails.
func (c *session) run(query string) (all reply) {
	text, values := withoutValues(query)
	for statement := range strings.SplitSeq(text, ";") {
		count := strings.Count(statement, "?")
		var one reply
		if count <= len(values) {
			one = c.runStatement(strings.TrimSpace(statement), values[:count])
			values = values[count:]
		}
		if one == nil {
			if c.status == inTransaction {
				c.status = failed
			}
			return append(all, &pgproto3.ErrorResponse{Severity: "ERROR", Code: "0A000", Message: "the demo database cannot run this statement here"})
		}
		all = append(all, one...)
	}
	return all
}

// withoutValues returns a text with a question mark for each string in it, and those strings.
func withoutValues(query string) (text string, values []string) {
	parts := strings.Split(query, "'")
	text = parts[0]
	for i := 1; i+1 < len(parts); i += 2 {
		start := i
		// A quote inside a string is doubled.
		for parts[i+1] == "" && i+3 < len(parts) {
			i += 2
		}
		values = append(values, strings.ReplaceAll(strings.Join(parts[start:i+1], "'"), "''", "'"))
		text += "?" + parts[i+1]
	}
	return text, values
}

// runStatement returns nil if it fails.
func (c *session) runStatement(statement string, values []string) reply {
	switch {
	case statement == "BEGIN" && c.status == idle:
		c.server.transaction.Lock()
		c.status = inTransaction
		return done("BEGIN")
	case statement == "COMMIT" && c.status == inTransaction:
		c.end()
		return done("COMMIT")
	case statement == "COMMIT", statement == "ROLLBACK":
		c.rollback()
		return done("ROLLBACK")
	}
	match := tableName.FindStringSubmatch(statement)
	if match == nil || c.status != inTransaction {
		return nil
	}
	if c.server.tables[match[2]] == nil {
		c.server.tables[match[2]] = table{}
	}
	t := c.server.tables[match[2]]
	switch match[1] + " " + anyTable + statement[len(match[0]):] {
	case insertRow:
		return done(fmt.Sprint("INSERT 0 ", c.insert(t, values[0], values[1])))
	case updateRow:
		return done(fmt.Sprint("UPDATE ", c.update(t, values[1], values[0])))
	case deleteRow:
		return done(fmt.Sprint("DELETE ", c.delete(t, values[0])))
	case selectRow:
		if found, exists := t[values[0]]; exists {
			return selected(found)
		}
		return selected()
	case selectAll:
		return selected(slices.SortedFunc(maps.Values(t), func(a, b row) int { return cmp.Compare(a.number, b.number) })...)
	}
	return nil
}

func done(tag string) reply { return reply{&pgproto3.CommandComplete{CommandTag: []byte(tag)}} }

func selected(rows ...row) reply {
	const textType = 25
	all := reply{&pgproto3.RowDescription{Fields: []pgproto3.FieldDescription{{Name: []byte("value"), DataTypeOID: textType}}}}
	for _, r := range rows {
		all = append(all, &pgproto3.DataRow{Values: [][]byte{[]byte(r.value)}})
	}
	return append(all, done(fmt.Sprint("SELECT ", len(rows)))...)
}

func (c *session) end() {
	c.undo = nil
	c.status = idle
	c.server.transaction.Unlock()
}

func (c *session) rollback() {
	if c.status == idle {
		return
	}
	for _, undo := range slices.Backward(c.undo) {
		undo()
	}
	c.end()
}

// insert returns the number of rows that it changed, and so do update and delete.
func (c *session) insert(t table, key, value string) int {
	if _, exists := t[key]; exists {
		return 0
	}
	c.server.inserts++
	t[key] = row{value, c.server.inserts}
	c.undo = append(c.undo, func() { delete(t, key) })
	return 1
}

func (c *session) update(t table, key, value string) int {
	old, exists := t[key]
	if !exists {
		return 0
	}
	t[key] = row{value, old.number}
	c.undo = append(c.undo, func() { t[key] = old })
	return 1
}

func (c *session) delete(t table, key string) int {
	old, exists := t[key]
	if !exists {
		return 0
	}
	delete(t, key)
	c.undo = append(c.undo, func() { t[key] = old })
	return 1
}
