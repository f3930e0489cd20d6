package stores

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"regexp"
	"slices"
	"strings"

	driver "github.com/go-sql-driver/mysql"

	"github.com/sursa-sim/sursa-sim/internal/subject/address"
)

// mysql is the dialect of MySQL and MariaDB. All values come and go as text.
type mysql struct {
	db *sql.DB
	// name is the selected database.
	name string
}

func openMySQL(ctx context.Context, server address.Server, name string) (database, error) {
	config := driver.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(server.Host, server.Port)
	config.User, config.Passwd, config.DBName = server.User, server.Password, name
	config.InterpolateParams, config.Logger = true, &driver.NopLogger{}
	// The receiver may be waiting for us, so we never wait long for it.
	config.Params = map[string]string{"time_zone": "'+00:00'", "innodb_lock_wait_timeout": "1", "lock_wait_timeout": "1"}
	var err error
	if config.TLS, err = tlsConfig(server); err != nil {
		return nil, err
	}
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	m := &mysql{db: sql.OpenDB(connector), name: name}
	if err := m.db.PingContext(ctx); err != nil {
		m.close()
		return nil, plainMySQLError(err)
	}
	return newSQLDatabase(m), nil
}

func (m *mysql) close() { _ = m.db.Close() } // nothing is left unsent

func (*mysql) quote(identifier string) string {
	return "`" + strings.ReplaceAll(identifier, "`", "``") + "`"
}

func (m *mysql) query(ctx context.Context, statement string, args []any, take func([]cell)) error {
	rows, err := m.db.QueryContext(ctx, statement, args...)
	if err != nil {
		return plainMySQLError(err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	row, values, targets := make([]cell, len(names)), make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, value := range values {
			row[i] = cell{name: names[i], text: value.String, null: !value.Valid}
		}
		take(row)
	}
	return plainMySQLError(rows.Err())
}

func plainMySQLError(err error) error {
	const noSuchTable, lockWait, deadlock = 1146, 1205, 1213
	var refusal *driver.MySQLError
	switch {
	case !errors.As(err, &refusal):
		return err
	case refusal.Number == lockWait || refusal.Number == deadlock:
		return errBusy
	case refusal.Number == noSuchTable:
		return errGone
	}
	return errors.New(refusal.Message)
}

// mysqlObjects lists a database's tables, and the code of its triggers, routines and views.
const mysqlObjects = `
SELECT table_name, NULL FROM information_schema.tables WHERE table_schema = ? AND table_type = 'BASE TABLE'
UNION ALL SELECT event_object_table, action_statement FROM information_schema.triggers WHERE event_object_schema = ?
UNION ALL SELECT routine_name, coalesce(routine_definition, '') FROM information_schema.routines WHERE routine_schema = ?
UNION ALL SELECT table_name, view_definition FROM information_schema.views WHERE table_schema = ?`

func (m *mysql) tablesBehind(ctx context.Context, name string) ([]string, error) {
	schema, prefix := m.name, ""
	if before, after, qualified := strings.Cut(name, "."); qualified {
		schema, name = before, after
	}
	if schema != m.name {
		prefix = m.quote(schema) + "."
	}
	tables, code := map[string][]string{}, map[string]string{}
	err := m.query(ctx, mysqlObjects, []any{schema, schema, schema, schema}, func(row []cell) {
		object := strings.ToLower(row[0].text)
		if row[1].null {
			tables[object] = append(tables[object], prefix+m.quote(row[0].text))
			tables[""] = append(tables[""], prefix+m.quote(row[0].text))
		}
		code[object] += " " + strings.ToLower(row[1].text)
	})
	var behind []string
	names := []string{strings.ToLower(name)}
	for i := 0; i < len(names); i++ {
		behind = append(behind, tables[names[i]]...)
		for _, word := range identifier.FindAllString(code[names[i]], -1) {
			if !slices.Contains(names, word) {
				names = append(names, word)
			}
		}
	}
	return behind, err
}

// split returns the database and the name of a table.
func (m *mysql) split(table string) (schema, name string) {
	unquote := func(quoted string) string { return strings.ReplaceAll(strings.Trim(quoted, "`"), "``", "`") }
	if before, after, qualified := strings.Cut(table, "`.`"); qualified {
		return unquote(before), unquote(after)
	}
	return m.name, unquote(table)
}

func (m *mysql) uniqueKeys(ctx context.Context, table string) ([][]string, error) {
	schema, name := m.split(table)
	return grouped(ctx, m, `
		SELECT index_name, column_name FROM information_schema.statistics
		WHERE table_schema = ? AND table_name = ? AND non_unique = 0 AND column_name IS NOT NULL
		ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index`, schema, name)
}

// recentRows has nothing to go by.
func (*mysql) recentRows(context.Context, string) (string, error) { return "", nil }

// showsTriggers matches a grant without which the server lists no triggers.
var showsTriggers = regexp.MustCompile(`^GRANT .*\b(ALL PRIVILEGES|TRIGGER)\b.* ON `)

func (m *mysql) columnRules(ctx context.Context, table string) (rules columnRules, err error) {
	schema, name := m.split(table)
	grants, err := column(ctx, m, "SHOW GRANTS")
	if err != nil {
		return rules, err
	}
	covers := func(grant string) bool {
		_, on, _ := strings.Cut(strings.ReplaceAll(grant, `\`, ""), " ON ")
		return showsTriggers.MatchString(grant) && (strings.HasPrefix(on, "*.* ") || strings.HasPrefix(on, m.quote(schema)+".* "))
	}
	if !slices.ContainsFunc(grants, covers) {
		return rules, errors.New("this login lacks the TRIGGER privilege, so it cannot see whether a trigger would run")
	}
	triggers, err := column(ctx, m, `
		SELECT 1 FROM information_schema.triggers
		WHERE event_object_schema = ? AND event_object_table = ? AND event_manipulation = 'UPDATE'`, schema, name)
	if err != nil {
		return rules, err
	}
	if len(triggers) > 0 {
		return rules, errTriggers
	}
	const extras = "SELECT column_name, lower(extra) FROM information_schema.columns WHERE table_schema = ? AND table_name = ?"
	err = m.query(ctx, extras, []any{schema, name}, func(row []cell) {
		switch extra := row[1].text; {
		case strings.Contains(extra, "on update"):
			rules.automatic = append(rules.automatic, row[0].text)
		case strings.Contains(extra, " generated"):
			rules.generated = append(rules.generated, row[0].text)
		}
	})
	return rules, err
}
