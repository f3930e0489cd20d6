package stores

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
)

func TestSQLStores(t *testing.T) {
	t.Parallel()
	for name, newRig := range sqlRigs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			defer r.reader.close()
			t.Run("an event is found where it is", func(t *testing.T) { testLeftovers(t, r) })
			t.Run("a lock that an event's job waits for runs out", func(t *testing.T) { testSharedLocks(t, r) })
			t.Run("a card's row may be its queue", func(t *testing.T) { testCardAsQueue(t, r) })
			t.Run("an inbox without stages proves nothing", func(t *testing.T) { testAppendOnly(t, r) })
			for seed := range uint64(8) {
				t.Run(fmt.Sprint("old rows never change, seed ", seed), func(t *testing.T) { testOldRows(t, r, seed) })
			}
		})
	}
}

func testLeftovers(t *testing.T, r *sqlRig) {
	r.exec(fmt.Sprintf("create table inbox (id varchar(40) primary key, body text, status varchar(9), locked_at %[1]s, created %[1]s, seq bigint)", r.moment))
	r.exec("create table cards (id varchar(40) primary key, title text, secret text)")
	r.exec("insert into cards values ('card_old', 'theirs', 'hush')")
	r.open(t)
	defer r.stores.Close()
	accept := func(e Event) {
		r.send("insert into inbox values ('%s', '%s', 'new', null, '%s', %d)", e.ID, e.Mark, stamp(e.CreatedAt), e.Sequence)
	}
	claim := func(e Event) {
		r.send("update inbox set status = 'running', locked_at = '%s' where id = '%s'", stamp(time.Now().Add(time.Hour)), e.ID)
	}
	work := func(e Event) {
		claim(e)
		r.send("delete from cards where id = '%s'", e.CardID)
		r.send("insert into cards values ('%s', 'A title %s', 'hush')", e.CardID, e.Mark)
		r.send("update inbox set status = 'done' where id = '%s'", e.ID)
	}
	other, _ := watch(r.stores, "", accept, work)
	older, before := watch(r.stores, "", accept, work)
	newer, after := watch(r.stores, older.CardID, accept, work)

	if place, found := r.stores.FindState(before, after, older.ID, newer.ID, other.ID); !found || place.Name != "cards" {
		t.Fatalf("the state is in %v", place)
	}
	state := string(must(r.stores.ReadState(t.Context())))
	if !strings.Contains(state, newer.Mark) || strings.Contains(state, older.Mark) || strings.Contains(state, "hush") || strings.Contains(state, "theirs") {
		t.Errorf("the state reads:\n%s", state)
	}

	absent, done, running, dead := expect(r.stores, ""), expect(r.stores, ""), expect(r.stores, ""), expect(r.stores, "")
	for e, status := range map[*Event]string{&done: "done", &running: "running", &dead: "dead"} {
		accept(*e)
		claim(*e)
		r.send("update inbox set status = '%s' where id = '%s'", status, e.ID)
	}
	v := r.stores.Survey(t.Context())
	for id, want := range map[string]Stage{absent.ID: Nothing, done.ID: Finished, running.ID: Claimed, dead.ID: GivenUp} {
		if left := v.Find(id); left.Stage != want || !left.Conclusive {
			t.Errorf("want stage %d, and found %+v", want, left)
		}
	}
	if left := v.Find(running.ID); left.Place != "inbox" || left.Detail != "status running" {
		t.Errorf("found %+v", left)
	}

	due := v.Outlook([]string{running.ID}).Due
	own := "SELECT created, seq FROM inbox WHERE id = '" + running.ID + "'"
	others := "SELECT * FROM inbox WHERE id <> '" + running.ID + "' ORDER BY id"
	was := r.show(own) + r.show(others)
	v.Age(t.Context(), []string{running.ID}, 40*time.Minute)
	if left := r.stores.Survey(t.Context()).Outlook([]string{running.ID}).Due; (due - left).Round(time.Minute) != 40*time.Minute {
		t.Errorf("the lease was due in %s, and now is in %s: %v", due, left, r.stores.Status())
	}
	if is := r.show(own) + r.show(others); is != was {
		t.Errorf("the event's own time, or another event, has changed from\n%s\nto\n%s", was, is)
	}
}

func testSharedLocks(t *testing.T, r *sqlRig) {
	r.exec(fmt.Sprintf("create table lanes (id int primary key, name text, locked_at %[1]s, made %[1]s)", r.moment))
	r.exec("create table chores (id varchar(40) primary key, lane_id int)")
	r.open(t)
	defer r.stores.Close()
	e, other, now := expect(r.stores, ""), expect(r.stores, ""), stamp(time.Now())
	for id, name := range []string{"its job's", e.CardID, "another job's", other.CardID} {
		r.send("insert into lanes values (%d, '%s', '%s', '%[3]s')", id, strings.ReplaceAll(name, "'", ""), now)
	}
	r.send("insert into chores values ('%s', 0), ('%s', 2)", e.ID, other.ID)
	r.stores.Survey(t.Context()).Age(t.Context(), []string{e.ID}, time.Hour)
	moved := r.show("SELECT id FROM lanes WHERE locked_at < made ORDER BY id")
	if want := r.show("SELECT id FROM lanes WHERE id < 2 ORDER BY id"); moved != want {
		t.Errorf("these locks were moved:\n%s", moved)
	}
}

func testCardAsQueue(t *testing.T, r *sqlRig) {
	r.exec(fmt.Sprintf("create table mirrored (id varchar(40) primary key, title text, due_at %[1]s, edited %[1]s)", r.moment))
	r.open(t)
	defer r.stores.Close()
	accept := func(e Event) {
		r.send("delete from mirrored where id = '%s'", e.CardID)
		r.send("insert into mirrored values ('%s', '%s', null, '%s')", e.CardID, e.Mark, stamp(time.Now()))
	}
	other, _ := watch(r.stores, "", accept, func(Event) {})
	older, before := watch(r.stores, "", accept, func(Event) {})
	newer, after := watch(r.stores, older.CardID, accept, func(Event) {})
	if _, found := r.stores.FindState(before, after, older.ID, newer.ID, other.ID); !found {
		t.Fatal("no state was found")
	}
	e := expect(r.stores, "")
	accept(e)
	r.send("update mirrored set due_at = '%s' where id = '%s'", stamp(time.Now().Add(time.Hour)), e.CardID)
	v, edited := r.stores.Survey(t.Context()), r.show("SELECT edited FROM mirrored ORDER BY id")
	if left := v.Find(e.ID); left.Stage != Waiting || v.Outlook([]string{e.ID}).Due == 0 {
		t.Errorf("found %+v", left)
	}
	v.Age(t.Context(), []string{e.ID}, 2*time.Hour)
	if left := r.stores.Survey(t.Context()).Find(e.ID); left.Stage != Nothing || r.show("SELECT edited FROM mirrored ORDER BY id") != edited {
		t.Errorf("its backoff has not run out, or another time has moved: %+v", left)
	}
}

func testAppendOnly(t *testing.T, r *sqlRig) {
	r.exec("create table journal (id varchar(40) primary key, body text)")
	r.open(t)
	defer r.stores.Close()
	accept := func(e Event) { r.send("insert into journal values ('%s', '%s')", e.ID, e.Mark) }
	for range 2 {
		watch(r.stores, "", accept, func(Event) { r.stores.Calling(t.Context(), &protocol.Operation{}) })
	}
	stored, absent := expect(r.stores, ""), expect(r.stores, "")
	accept(stored)
	v := r.stores.Survey(t.Context())
	if left := v.Find(stored.ID); left.Stage != Stored || left.Conclusive {
		t.Errorf("a stored event: %+v", left)
	}
	if left := v.Find(absent.ID); left.Stage != Nothing || !left.Conclusive {
		t.Errorf("an event that was not stored: %+v", left)
	}
}

// testOldRows draws a queue, its old jobs and a history, with a run that ends
// without any tidying, and holds the old rows against a copy that only the
// receiver has written to.
func testOldRows(t *testing.T, r *sqlRig, seed uint64) {
	draw := rand.New(rand.NewPCG(seed, 1))
	numbered, large, nameless, triggered := seed&1 > 0, seed&2 > 0, seed&4 > 0, draw.IntN(3) == 0
	jobs, mirror := fmt.Sprint("jobs", seed), fmt.Sprint("mirror", seed)
	keyType, made := "varchar(40) primary key", 0
	newKey := func() string { return "'" + randomHex(16) + "'" }
	if numbered {
		keyType, newKey = r.serial, func() string { made++; return fmt.Sprint(made) }
	}
	row := func(key, body string) string {
		now := time.Now()
		return fmt.Sprintf("(%s, '%s', 'running', '%s', %d)", key, body, stamp(now.Add(time.Minute)), now.UnixMilli())
	}
	var oldKeys, oldRows []string
	for range map[bool]int{false: 5, true: 2 * fewRows}[large] {
		oldKeys = append(oldKeys, newKey())
		oldRows = append(oldRows, row(oldKeys[len(oldKeys)-1], "old"))
	}
	for _, name := range []string{jobs, mirror} {
		r.exec(fmt.Sprintf("create table %s (id %s, body text, state varchar(9), run_at %s, locked_ms bigint)", name, keyType, r.moment))
		r.exec("insert into " + name + " values " + strings.Join(oldRows, ", "))
	}
	r.exec("create table if not exists audit (n int)")
	if triggered {
		r.exec(r.trigger(jobs))
	}

	for range 2 {
		r.open(t)
		enqueue := func(e Event) string {
			key, body := newKey(), e.ID
			if nameless {
				body = "row 7"
			}
			r.send("insert into "+jobs+" values %s", row(key, body))
			return key
		}
		var key string
		for range 2 {
			watch(r.stores, "", func(e Event) { key = enqueue(e) }, func(Event) { r.send("delete from "+jobs+" where id = %s", key) })
		}
		var ids, keys []string
		for range 4 {
			e := expect(r.stores, "")
			ids, keys = append(ids, e.ID), append(keys, enqueue(e))
			// The receiver puts our event's id into an old job, or writes that anew.
			old := oldKeys[draw.IntN(len(oldKeys))]
			again := row(old, e.ID)
			for _, statement := range map[bool][]string{
				false: {"update %s set body = '" + e.ID + "' where id = " + old},
				true:  {"delete from %s where id = " + old, "insert into %s values " + again},
			}[draw.IntN(2) == 0] {
				r.send("%s", fmt.Sprintf(statement, jobs))
				r.exec(fmt.Sprintf(statement, mirror))
			}
			if !nameless {
				bystander := row(newKey(), "somebody else")
				r.exec("insert into " + jobs + " values " + bystander)
				r.exec("insert into " + mirror + " values " + bystander)
			}
			audits := r.show("SELECT count(*) FROM audit")
			moved := r.stores.Survey(t.Context()).Age(t.Context(), ids, time.Duration(1+draw.IntN(9))*time.Hour)
			if passedOver := triggered && r.config.Server.Kind == "mysql"; passedOver != (len(moved) == 0) {
				t.Fatalf("moved times in %v: %v", moved, r.stores.Status())
			}
			if r.show("SELECT count(*) FROM audit") != audits {
				t.Fatal("a trigger has run")
			}
		}
		ours := strings.Join(keys, ", ")
		if is, want := r.show("SELECT * FROM "+jobs+" WHERE id NOT IN ("+ours+") ORDER BY id"), r.show("SELECT * FROM "+mirror+" ORDER BY id"); is != want {
			t.Fatalf("rows that are not ours read\n%s\nand not\n%s", is, want)
		}
		// To the next run, what this one has left is as old as the rest.
		r.exec("insert into " + mirror + " select * from " + jobs + " where id in (" + ours + ")")
		oldKeys = append(oldKeys, keys...)
		r.stores.Close()
	}
}

func TestAFunctionLeadsToItsTables(t *testing.T) {
	t.Parallel()
	r := sqlRigs["PostgreSQL"](t)
	r.exec(`create schema queue;
		create table queue."Job" (id serial, kind int, args jsonb, run_at timestamptz default now(), primary key (id, kind)) partition by list (kind);
		create table queue.part partition of queue."Job" default;
		create table users (id int primary key);
		create function queue.add(a text) returns void language sql as $$ insert into queue."Job" (kind, args) values (1, to_jsonb(a)) $$;
		create function enqueue(a text) returns void language sql as $$ select queue.add(a) $$`)
	r.open(t)
	defer r.stores.Close()
	e := expect(r.stores, "")
	r.send("select enqueue('%s')", e.ID)
	if moved := r.stores.Survey(t.Context()).Age(t.Context(), []string{e.ID}, time.Hour); len(moved) != 1 || moved[0].Name != "queue.Job" {
		t.Errorf("moved times in %v: %v", moved, r.stores.Status())
	}
	if ago := r.show(`SELECT extract(hour from now() - run_at) FROM queue."Job"`); ago != "1" {
		t.Errorf("the job is %s hours old", ago)
	}
	if opened, _ := r.stores.stores[0].opened(); len(opened[0].(*sqlDatabase).tables) != 1 {
		t.Errorf("follows %v", opened[0].(*sqlDatabase).tables)
	}
}

func TestARefusedLoginIsReported(t *testing.T) {
	t.Parallel()
	r := sqlRigs["PostgreSQL"](t)
	r.config.Server.Password = "wrong"
	s := Open(t.Context(), []Config{r.config})
	if status := s.Status()[0]; status.Reads || !strings.Contains(status.Problem, "password authentication failed") {
		t.Errorf("%+v", status)
	}
	s.Prepare(t.Context(), "DB", &protocol.Operation{})
	if left := s.Survey(t.Context()).Find(expect(s, "").ID); len(left.Unread) != 1 {
		t.Errorf("%+v", left)
	}
}

func TestALockedFileRefusesWrites(t *testing.T) {
	t.Parallel()
	for _, journal := range []string{"delete", "wal"} {
		r := sqliteRig(t, journal)
		r.exec("create table t (n)")
		conn := must(sqlite3.OpenFlags(r.config.File, sqlite3.OPEN_READWRITE))
		must(0, conn.BusyTimeout(0))
		unlock := must(LockSQLite(r.config.File))
		if conn.Exec("insert into t values (1)") == nil || conn.Exec("select * from t") != nil {
			t.Errorf("%s: it takes a write, or refuses a read", journal)
		}
		unlock()
		must(0, conn.Exec("insert into t values (1)"))
		must(0, conn.Close())
	}
}
