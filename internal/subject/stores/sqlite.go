package stores

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// sqlite is the dialect of a SQLite file, which the receiver may not have made yet.
type sqlite struct {
	path string
	// conn is kept for a file with a write-ahead log, and opened is that file.
	conn   *sqlite3.Conn
	opened os.FileInfo
}

// sqliteDatabase follows every table, since no statement is seen.
type sqliteDatabase struct{ *sqlDatabase }

func openSQLite(ctx context.Context, path string) (database, error) {
	d := sqliteDatabase{newSQLDatabase(&sqlite{path: path})}
	return d, d.follow(ctx, "")
}

// read first follows the tables that have been made since the last time.
func (d sqliteDatabase) read(ctx context.Context, words []string) ([]*item, error) {
	if err := d.followNewTables(ctx, len(words) == 0); err != nil {
		return nil, err
	}
	return d.sqlDatabase.read(ctx, words)
}

// followNewTables takes what a new table holds before the first event to be old.
// A migration may have copied the user's rows into it.
func (d sqliteDatabase) followNewTables(ctx context.Context, beforeEvents bool) error {
	d.busy.Lock()
	defer d.busy.Unlock()
	names, err := d.tablesBehind(ctx, "")
	for _, name := range names {
		if d.tables[name] != nil {
			continue
		}
		t := &table{name: name, dialect: d.dialect, old: hashSet{}}
		if beforeEvents && !housekeepingName.MatchString(name) {
			err = t.noteOldRows(ctx)
		} else {
			t.keys, err = d.uniqueKeys(ctx, name)
		}
		if err != nil {
			return err
		}
		d.tables[name] = t
	}
	return err
}

func (s *sqlite) close() {
	if s.conn != nil {
		_ = s.conn.Close() // no transaction is open
		s.conn = nil
	}
}

func (*sqlite) quote(identifier string) string {
	return `"` + strings.ReplaceAll(identifier, `"`, `""`) + `"`
}

// connectSQLite opens a file that exists, with its triggers suspended.
func connectSQLite(path, options string, busyTimeout time.Duration) (*sqlite3.Conn, error) {
	uri := url.URL{Scheme: "file", Opaque: (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath(), RawQuery: options}
	conn, err := sqlite3.OpenFlags(uri.String(), sqlite3.OPEN_READWRITE|sqlite3.OPEN_URI)
	if err != nil {
		return nil, err
	}
	_, err = conn.Config(sqlite3.DBCONFIG_ENABLE_TRIGGER, false)
	if err = errors.Join(err, conn.BusyTimeout(busyTimeout)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// header returns the start of the file, which changes with each commit unless
// there is a write-ahead log. It is nil if the file has no tables yet.
func (s *sqlite) header() ([]byte, os.FileInfo, error) {
	file, err := os.Open(s.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	header := make([]byte, 100)
	if _, err := io.ReadFull(file, header); errors.Is(err, io.EOF) {
		return nil, nil, nil
	} else if err != nil || !strings.HasPrefix(string(header), "SQLite format 3") {
		return nil, nil, errors.New("it is not a SQLite database")
	}
	info, err := file.Stat()
	return header, info, err
}

// query never lets a reading get in the receiver's way. With a write-ahead log no
// reader does. Without one, a reader's lock makes a commit fail unless the
// receiver has a busy timeout, so we take none, and read again if it has written.
func (s *sqlite) query(ctx context.Context, statement string, args []any, take func([]cell)) error {
	const writeVersion, withLog = 18, 2
	for {
		header, info, err := s.header()
		if header == nil {
			return err
		}
		if s.conn != nil && !os.SameFile(info, s.opened) {
			s.close()
		}
		if header[writeVersion] == withLog || !strings.HasPrefix(statement, "SELECT") {
			return s.queryWithLocks(ctx, info, statement, args, take)
		}
		rows, err := s.queryWithoutLocks(ctx, statement, args)
		// The journal is emptied or removed only once the commit is whole.
		again, _, _ := s.header()
		if string(again) == string(header) && !s.isCommitting() {
			for _, row := range rows {
				take(row)
			}
			return err
		}
		select {
		case <-ctx.Done():
			return errBusy
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// isCommitting reports whether the file may be half written. A journal gets its
// first byte just before that, and loses it afterwards.
func (s *sqlite) isCommitting() bool {
	journal, err := os.Open(s.path + "-journal")
	if err != nil {
		return false
	}
	defer journal.Close()
	first := []byte{0}
	_, _ = journal.Read(first) // an empty journal counts as none
	return first[0] != 0
}

func (s *sqlite) queryWithLocks(ctx context.Context, info os.FileInfo, statement string, args []any, take func([]cell)) (err error) {
	if s.conn == nil {
		if s.conn, err = connectSQLite(s.path, "", 200*time.Millisecond); err != nil {
			return plainSQLiteError(err)
		}
		s.opened = info
	}
	return plainSQLiteError(querySQLite(ctx, s.conn, statement, args, take))
}

func (s *sqlite) queryWithoutLocks(ctx context.Context, statement string, args []any) (rows [][]cell, err error) {
	conn, err := connectSQLite(s.path, "immutable=1", 0)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	err = querySQLite(ctx, conn, statement, args, func(row []cell) { rows = append(rows, append([]cell(nil), row...)) })
	return rows, plainSQLiteError(err)
}

func querySQLite(ctx context.Context, conn *sqlite3.Conn, statement string, args []any, take func([]cell)) error {
	defer conn.SetInterrupt(conn.SetInterrupt(ctx))
	stmt, _, err := conn.Prepare(statement)
	if err != nil {
		return err
	}
	defer stmt.Close()
	for i, arg := range args {
		switch arg := arg.(type) {
		case int64:
			err = stmt.BindInt64(i+1, arg)
		case float64:
			err = stmt.BindFloat(i+1, arg)
		case []byte:
			err = stmt.BindBlob(i+1, arg)
		case string:
			err = stmt.BindText(i+1, arg)
		}
		if err != nil {
			return err
		}
	}
	var row []cell
	for stmt.Step() {
		for i := len(row); i < stmt.ColumnCount(); i++ {
			row = append(row, cell{name: stmt.ColumnName(i)})
		}
		for i := range row {
			row[i] = sqliteCell(stmt, i, row[i].name)
		}
		take(row)
	}
	return stmt.Err()
}

func sqliteCell(stmt *sqlite3.Stmt, i int, name string) cell {
	switch stmt.ColumnType(i) {
	case sqlite3.NULL:
		return cell{name: name, null: true}
	case sqlite3.INTEGER:
		n := stmt.ColumnInt64(i)
		return cell{name: name, text: strconv.FormatInt(n, 10), raw: n}
	case sqlite3.FLOAT:
		n := stmt.ColumnFloat(i)
		return cell{name: name, text: strconv.FormatFloat(n, 'f', -1, 64), raw: n}
	case sqlite3.BLOB:
		blob := stmt.ColumnBlob(i, []byte{})
		return cell{name: name, text: string(blob), raw: blob}
	}
	return cell{name: name, text: stmt.ColumnText(i)}
}

func plainSQLiteError(err error) error {
	switch {
	case errors.Is(err, sqlite3.BUSY), errors.Is(err, sqlite3.LOCKED):
		return errBusy
	case err != nil && strings.Contains(err.Error(), "no such table"):
		return errGone
	}
	return err
}

// tablesBehind leaves out virtual tables, whose modules we may lack, and their own tables.
func (s *sqlite) tablesBehind(ctx context.Context, _ string) ([]string, error) {
	names, err := column(ctx, s, `SELECT name FROM sqlite_schema t WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' AND NOT EXISTS
		(SELECT 1 FROM sqlite_schema v WHERE v.type = 'table' AND v.rootpage = 0 AND (t.name = v.name OR t.name LIKE v.name || '\_%' ESCAPE '\'))`)
	for i, name := range names {
		names[i] = s.quote(name)
	}
	return names, err
}

func unquoteSQLite(table string) string { return strings.ReplaceAll(table[1:len(table)-1], `""`, `"`) }

func (s *sqlite) uniqueKeys(ctx context.Context, table string) ([][]string, error) {
	name := unquoteSQLite(table)
	return grouped(ctx, s, `SELECT '', name FROM pragma_table_info(?) WHERE pk > 0
		UNION ALL
		SELECT i.name, c.name FROM pragma_index_list(?) i, pragma_index_info(i.name) c WHERE i."unique" AND NOT i.partial AND c.name IS NOT NULL`, name, name)
}

// recentRows goes by the rowid, which most tables have.
func (s *sqlite) recentRows(ctx context.Context, table string) (string, error) {
	highest, _ := column(ctx, s, "SELECT max(rowid) FROM "+table) // a table without one refuses this
	if len(highest) == 0 {
		return "", nil
	}
	return fmt.Sprintf("rowid > %s", highest[0]), nil
}

func (s *sqlite) columnRules(ctx context.Context, table string) (rules columnRules, err error) {
	rules.generated, err = column(ctx, s, "SELECT name FROM pragma_table_xinfo(?) WHERE hidden > 0", unquoteSQLite(table))
	return rules, err
}

// LockSQLite makes a file refuse writes until unlock is called. It holds the lock
// that a writer takes, so nothing is changed, and the lock ends with our process.
func LockSQLite(path string) (unlock func(), err error) {
	conn, err := connectSQLite(path, "", patience)
	if err != nil {
		return nil, err
	}
	if err := conn.Exec("BEGIN IMMEDIATE"); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return func() { _ = conn.Close() }, nil // closing rolls the empty transaction back
}
