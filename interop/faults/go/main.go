// Command receiver is a test receiver on River or asynq, as KIND says, with the
// library's own timers. It is correct unless FLAW names a mistake. With no
// argument it is the web process; the others are "worker" and "setup".
package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

var flaw = os.Getenv("FLAW")

type queue interface {
	setup(ctx context.Context) error
	add(ctx context.Context, body []byte) error
	work(ctx context.Context) error
}

func main() {
	if err := run(context.Background(), strings.Join(os.Args[1:], " ")); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, role string) error {
	db, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	open := openRiver
	if os.Getenv("KIND") == "asynq" {
		open = openAsynq
	}
	jobs, err := open(db)
	if err != nil {
		return err
	}
	switch role {
	case "setup":
		return jobs.setup(ctx)
	case "worker":
		return jobs.work(ctx)
	}
	return serve(jobs)
}

func serve(jobs queue) error {
	keys, err := loadKeys()
	if err != nil {
		return err
	}
	http.HandleFunc("POST /sursa", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || !verify(keys, r.Header, body) {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		if err := jobs.add(r.Context(), body); err != nil {
			log.Print(err)
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	return http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil)
}

const saveCard = `insert into cards values ($1, $2, $3, $4) on conflict (id) do update
	set created_at = excluded.created_at, sequence = excluded.sequence, card = excluded.card
	where (cards.created_at, cards.sequence) < (excluded.created_at, excluded.sequence)`

// handle does an event's work, once.
func handle(ctx context.Context, db *pgxpool.Pool, body []byte) error {
	var event struct {
		ID, Type  string
		CreatedAt time.Time `json:"created_at"`
		Sequence  int64
		Object    struct{ ID string }
		Data      struct{ Card json.RawMessage }
	}
	if err := json.Unmarshal(body, &event); err != nil || !strings.HasPrefix(event.Type, "card.") {
		return err
	}
	tx, err := db.Begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback(ctx) }()

	added, err := tx.Exec(ctx, "insert into seen values ($1) on conflict do nothing", event.ID)
	// That twin leaves duplicates to the queue.
	if err != nil || added.RowsAffected() == 0 && flaw != "short-retention" {
		return err
	}
	if _, err := tx.Exec(ctx, "insert into effects values ($1, $2, $3, $4)", event.ID, event.Object.ID, event.CreatedAt, event.Sequence); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, saveCard, event.Object.ID, event.CreatedAt, event.Sequence, string(event.Data.Card)); err != nil {
		return err
	}
	// Statements that name no event, as in an app that keeps totals, put COMMIT far from the last one that does.
	for range 6 {
		if _, err := tx.Exec(ctx, "select count(*) from pg_namespace"); err != nil {
			return err
		}
	}
	err = tx.Commit(ctx)
	if flaw == "commit-ignored" {
		return nil
	}
	return err
}
