package protocol

import (
	"fmt"
	"strings"
	"testing"
)

func TestShapesOfSQL(t *testing.T) {
	for _, c := range []struct {
		dialect dialect
		want    string
		texts   []string
	}{
		{postgresSQL, "INSERT INTO t (a, b) VALUES (?)", []string{
			"INSERT INTO t (a, b) VALUES ($1, $2)",
			"  INSERT INTO t ( a, b )\n\tVALUES ('it''s', NULL), (E'\\'', -1.5e-3), (DEFAULT, true);",
			`INSERT INTO t (a, b) VALUES ('ends\', '2027-01-02'::timestamptz)`,
			"INSERT INTO t (a, b) VALUES ($x$a $$ 'b$x$, ARRAY['a', 'b']::text[])",
			"/* a /* nested */ 'comment */ INSERT INTO t (a, b) VALUES ( -1, '\\x00'::bytea) -- request_id='1'",
		}},
		{mysqlSQL, "SELECT `a` FROM t WHERE b IN (?) AND c IS NOT NULL", []string{
			"SELECT `a` FROM t WHERE b IN (?) AND c IS NOT NULL",
			"SELECT `a` FROM t WHERE b IN ('a\\'b', \"c\\\"d\", _binary'e', x'1f', 0x1f) AND c IS NOT NULL # it's",
		}},
		{postgresSQL, "SAVEPOINT ?", []string{`SAVEPOINT "s140213_x1"`, "SAVEPOINT active_record_1"}},
		{mysqlSQL, "ROLLBACK TO SAVEPOINT ?", []string{"ROLLBACK TO SAVEPOINT `s140213_x2`"}},
		{postgresSQL, "DEALLOCATE ?", []string{"DEALLOCATE pdo_stmt_0000001f"}},
		{postgresSQL, "SET app.token TO ?", []string{"SET app.token TO hunter2", `SET app.token TO "hunter2"`}},
		{mysqlSQL, "ALTER USER me IDENTIFIED ?", []string{"ALTER USER me IDENTIFIED BY `hunter2`"}},
		{postgresSQL, `UPDATE "cards" SET … WHERE "cards"."id" = ?`, []string{
			`UPDATE "cards" SET "title" = $1, "updated_at" = $2 WHERE "cards"."id" = $3 /*application:App,job:Sync*/`,
			`UPDATE "cards" SET "title" = $1, "status" = NULL, "updated_at" = $2 WHERE "cards"."id" = $3`,
		}},
		{mysqlSQL, "INSERT INTO `cards` (…) VALUES (?)", []string{"INSERT INTO `cards` (`title`, `created_at`) VALUES ('a', 'b')"}},
		{postgresSQL, "UPDATE t SET a = ?", []string{"UPDATE t SET a = 1;UPDATE t SET a =  -2", "UPDATE t SET a = 'never closed"}},
	} {
		for _, text := range c.texts {
			if got := readSQL(text, c.dialect).Shape; got != c.want {
				t.Errorf("%s\n got %s\nwant %s", text, got, c.want)
			}
		}
	}
}

func TestWhatAStatementDoes(t *testing.T) {
	for text, want := range map[string]string{
		`SELECT count(*), lower(a) FROM "App"."Cards" c, users JOIN teams USING (id)`:                               "[App.Cards users teams]",
		"select extract(epoch from at), a is distinct from b from t where c::varchar(3) = any($1)":                  "[t]",
		"select * from jobs order by a, b limit 1 for no key update skip locked":                                    "locks [jobs]",
		"select pg_try_advisory_xact_lock(hashtext($1))":                                                            "locks []",
		"select graphile_worker.add_job($1)":                                                                        "writes [graphile_worker.add_job]",
		"select * from add_job($1), unnest($2) as u(a)":                                                             "writes [add_job]",
		"with next(id) as (select id from jobs for update) update jobs j set a = 1 from next returning id, payload": "writes locks [jobs]",
		"with gone as (delete from only jobs returning *) select * from gone":                                       "writes [jobs]",
		"insert into t (a) values (now()) on conflict (a) do update set b = excluded.b, c = 2":                      "writes [t]",
		"insert ignore into t (a) select a from u on duplicate key update a = values(a), b = 1":                     "writes [t u]",
		"(select 1 from a) union (select 2 from b)":                                                                 "[a b]",
		"call finish(1)": "writes [finish]",
		"vacuum":         "writes []",
		"lock table t":   "locks [t]",
		"savepoint a":    "[]",
	} {
		op := new(transactions).place(readSQL(text, postgresSQL))
		got := fmt.Sprint(op.Touches)
		if op.Locks {
			got = "locks " + got
		}
		if op.Writes {
			got = "writes " + got
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestWordsAreShortAndShowTheTable(t *testing.T) {
	for text, want := range map[string]string{
		`SELECT "card"."id", "card"."title", "card"."status", "card"."version" FROM "card" FOR UPDATE`: `SELECT … FROM "card" FOR UPDATE`,
		"select a from t where " + strings.Repeat("one or ", 20) + "two for update":                    "select a from t where " + strings.Repeat("one or ", 5) + "… for update",
		"DELETE FROM t WHERE " + strings.Repeat("one AND ", 20):                                        "DELETE FROM t WHERE " + strings.Repeat("one AND ", 6) + "…",
		"DELETE FROM \"a\x1b[2J\nb\"": `DELETE FROM "a?[2J?b"`,
	} {
		if got := readSQL(text, postgresSQL).Words; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
