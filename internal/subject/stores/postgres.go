package stores

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sursa-sim/sursa-sim/internal/subject/address"
)

// postgres is the dialect of PostgreSQL. All values come and go as text.
type postgres struct {
	config *pgconn.Config
	conn   *pgconn.PgConn
	// suspendsTriggers is set if the login may turn off ordinary triggers for its session.
	suspendsTriggers bool
}

func openPostgres(ctx context.Context, server address.Server, name string) (database, error) {
	settings := url.Values{
		"sslmode":          {cmp.Or(server.TLS.Mode, "prefer")},
		"application_name": {"sursa-sim"},
	}
	for setting, file := range map[string]string{"sslrootcert": server.TLS.RootCert, "sslcert": server.TLS.Cert, "sslkey": server.TLS.Key} {
		if file != "" {
			settings.Set(setting, file)
		}
	}
	where := url.URL{Scheme: "postgres", Host: net.JoinHostPort(server.Host, server.Port), Path: "/" + name, RawQuery: settings.Encode()}
	if server.User != "" {
		where.User = url.User(server.User)
	}
	config, err := pgconn.ParseConfig(where.String())
	if err != nil {
		return nil, err
	}
	config.Password = cmp.Or(server.Password, config.Password)
	if config.TLSConfig != nil && server.TLS.Name != "" {
		config.TLSConfig.ServerName = server.TLS.Name
	}
	p := &postgres{config: config}
	return newSQLDatabase(p), p.connect(ctx)
}

func (p *postgres) connect(ctx context.Context) (err error) {
	if p.conn, err = pgconn.ConnectConfig(ctx, p.config); err != nil {
		var refusal *pgconn.PgError
		if errors.As(err, &refusal) {
			return errors.New(refusal.Message)
		}
		return err
	}
	// The receiver may be waiting for us, so we never wait long for it.
	const settings = "SET lock_timeout = 200; SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET bytea_output = 'hex'; SET client_encoding = 'UTF8'"
	if err := p.conn.Exec(ctx, settings).Close(); err != nil {
		return err
	}
	p.suspendsTriggers = p.conn.Exec(ctx, "SET session_replication_role = replica").Close() == nil
	return nil
}

func (p *postgres) close() { _ = p.conn.Close(context.Background()) } // nothing is left unsent

func (*postgres) quote(identifier string) string {
	return `"` + strings.ReplaceAll(identifier, `"`, `""`) + `"`
}

// quotedOrParameter finds each ? that is not between quotes.
var quotedOrParameter = regexp.MustCompile(`"[^"]*"|'[^']*'|\?`)

func (p *postgres) query(ctx context.Context, statement string, args []any, take func([]cell)) error {
	if p.conn == nil || p.conn.IsClosed() {
		if err := p.connect(ctx); err != nil {
			return err
		}
	}
	var values [][]byte
	statement = quotedOrParameter.ReplaceAllStringFunc(statement, func(match string) string {
		if match != "?" {
			return match
		}
		values = append(values, fmt.Appendf([]byte{}, "%s", args[len(values)]))
		return fmt.Sprint("$", len(values))
	})
	result := p.conn.ExecParams(ctx, statement, values, nil, nil, nil)
	var row []cell
	for result.NextRow() {
		row = row[:0]
		for i, value := range result.Values() {
			row = append(row, cell{name: result.FieldDescriptions()[i].Name, text: string(value), null: value == nil})
		}
		take(row)
	}
	_, err := result.Close()
	var refusal *pgconn.PgError
	switch {
	case !errors.As(err, &refusal):
		return err
	case refusal.Code == "55P03" || refusal.Code == "40P01":
		return errBusy
	case refusal.Code == "42P01":
		return errGone
	}
	return errors.New(refusal.Message)
}

// userSchemas is a condition on the namespace n.
const userSchemas = `n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'`

// postgresObjects lists the tables, views and functions of a name in any schema,
// since the receiver's search path is not ours. Each comes with the code that it
// may run: a view's query, a function's body, or the names of a table's triggers.
const postgresObjects = `
SELECT CASE WHEN c.relkind = 'v' THEN '' ELSE c.oid::regclass::text END, n.nspname,
  CASE WHEN c.relkind = 'v' THEN pg_get_viewdef(c.oid) ELSE
    (SELECT string_agg(t.tgfoid::regproc::text, ' ') FROM pg_trigger t WHERE t.tgrelid = c.oid AND NOT t.tgisinternal) END
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v') AND lower(c.relname) = ANY (string_to_array(?, ' ')) AND ? IN ('', lower(n.nspname)) AND ` + userSchemas + `
UNION ALL
SELECT '', n.nspname, pg_get_functiondef(f.oid)
FROM pg_proc f JOIN pg_namespace n ON n.oid = f.pronamespace JOIN pg_language l ON l.oid = f.prolang
WHERE f.prokind IN ('f', 'p') AND l.lanname NOT IN ('c', 'internal')
  AND lower(f.proname) = ANY (string_to_array(?, ' ')) AND ? IN ('', lower(n.nspname)) AND ` + userSchemas

const postgresTables = `
SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND ? IN ('', n.nspname) AND ` + userSchemas

var (
	identifier = regexp.MustCompile(`[\pL_][\pL\d_$]*`)
	// buildsStatements matches code that makes up the names of tables as it runs.
	buildsStatements = regexp.MustCompile(`(?i)\bexecute\b`)
)

func (p *postgres) tablesBehind(ctx context.Context, name string) ([]string, error) {
	if name == "" {
		return column(ctx, p, postgresTables, "")
	}
	parts := strings.Split(strings.ToLower(name), ".")
	names, schema := parts[len(parts)-1:], ""
	if len(parts) > 1 {
		schema = parts[len(parts)-2]
	}
	var tables, wholeSchemas []string
	for asked := map[string]bool{}; len(names) > 0; schema = "" {
		list := strings.Join(names, " ")
		names = nil
		err := p.query(ctx, postgresObjects, []any{list, schema, list, schema}, func(row []cell) {
			table, in, code := row[0].text, row[1].text, row[2].text
			if table != "" {
				tables = append(tables, table)
			}
			if in != "public" && buildsStatements.MatchString(code) && !slices.Contains(wholeSchemas, in) {
				wholeSchemas = append(wholeSchemas, in)
			}
			for _, word := range identifier.FindAllString(strings.ToLower(code), -1) {
				if !asked[word] {
					asked[word], names = true, append(names, word)
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for _, in := range wholeSchemas {
		more, err := column(ctx, p, postgresTables, in)
		if err != nil {
			return nil, err
		}
		tables = append(tables, more...)
	}
	return p.withoutPartitions(ctx, tables)
}

// withoutPartitions puts each partition's table in its place, so that no row is read, and moved, twice.
func (p *postgres) withoutPartitions(ctx context.Context, tables []string) ([]string, error) {
	if len(tables) == 0 {
		return nil, nil
	}
	const roots = `SELECT DISTINCT coalesce(pg_partition_root(name::regclass), name::regclass)::text FROM unnest(string_to_array(?, chr(31))) name`
	return column(ctx, p, roots, strings.Join(tables, nameSeparator))
}

func (p *postgres) uniqueKeys(ctx context.Context, table string) ([][]string, error) {
	return grouped(ctx, p, `
		SELECT i.indexrelid, a.attname FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey)
		WHERE i.indrelid = ?::regclass AND i.indisunique AND i.indpred IS NULL AND i.indexprs IS NULL
		ORDER BY NOT i.indisprimary, i.indexrelid, a.attnum`, table)
}

// recentRows goes by the transaction that wrote a row.
func (p *postgres) recentRows(ctx context.Context, _ string) (string, error) {
	oldest, err := column(ctx, p, "SELECT txid_snapshot_xmin(txid_current_snapshot()) % 4294967296")
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("age(xmin) <= age('%s'::xid)", oldest[0]), nil
}

func (p *postgres) columnRules(ctx context.Context, table string) (rules columnRules, err error) {
	// A suspended trigger or rule still runs if it is enabled for replicas, or always.
	running := "OA"
	if p.suspendsTriggers {
		running = "RA"
	}
	triggers, err := column(ctx, p, `
		WITH parts AS (SELECT ?::regclass AS oid UNION SELECT relid FROM pg_partition_tree(?::regclass))
		SELECT 1 FROM pg_trigger WHERE tgrelid IN (SELECT oid FROM parts) AND NOT tgisinternal AND tgtype & 16 > 0 AND strpos(?, tgenabled::text) > 0
		UNION ALL
		SELECT 1 FROM pg_rewrite WHERE ev_class IN (SELECT oid FROM parts) AND ev_type = '2' AND strpos(?, ev_enabled::text) > 0`,
		table, table, running, running)
	if err != nil {
		return rules, err
	}
	if len(triggers) > 0 {
		return rules, errTriggers
	}
	rules.generated, err = column(ctx, p, "SELECT attname FROM pg_attribute WHERE attrelid = ?::regclass AND attgenerated <> ''", table)
	return rules, err
}
