package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"log"
	"time"
)

const (
	idle = 50 * time.Millisecond

	next       = "SELECT id, body FROM inbox WHERE due_at <= ? ORDER BY due_at, rowid LIMIT 1"
	claim      = "UPDATE inbox SET due_at = NULL WHERE id = ? AND due_at IS NOT NULL"
	addHistory = "INSERT INTO history (event_id, card_id, type) VALUES (?, ?, ?)"
	// The wait doubles with each failure, from 0.1 s to over 3 minutes.
	postpone = `
		UPDATE inbox SET failures = failures + 1, due_at = ? + (100 << min(failures, 11))
		WHERE id = ? AND due_at IS NOT NULL`
	// created_at has whole seconds, so sequence settles a tie.
	saveCard = `
		INSERT INTO cards (id, created_at, sequence, card) VALUES (?, unixepoch(?), ?, nullif(?, ''))
		ON CONFLICT (id) DO UPDATE
		SET created_at = excluded.created_at, sequence = excluded.sequence, card = excluded.card
		WHERE excluded.created_at > created_at
		   OR excluded.created_at = created_at AND coalesce(excluded.sequence >= sequence, TRUE)`
)

type cardEvent struct {
	ID        string `json:"id"`
	Type      string `json:"type"`
	CreatedAt string `json:"created_at"`
	Sequence  *int64 `json:"sequence"`
	Object    struct {
		ID string `json:"id"`
	} `json:"object"`
	Data struct {
		Card json.RawMessage `json:"card"`
	} `json:"data"`
}

// work handles the inbox for ever. An event that fails is tried again later,
// and holds up no other.
func work(db *sql.DB) {
	for {
		var id string
		var body []byte
		err := db.QueryRow(next, time.Now().UnixMilli()).Scan(&id, &body)
		if err == nil {
			if err = handle(db, body); err != nil {
				log.Printf("%s will be tried again: %v", id, err)
				_, err = db.Exec(postpone, time.Now().UnixMilli(), id)
			}
		}
		if errors.Is(err, sql.ErrNoRows) {
			time.Sleep(idle)
		} else if err != nil {
			log.Print("cannot use the inbox: ", err)
			time.Sleep(time.Second / 2)
		}
	}
}

func handle(db *sql.DB, body []byte) error {
	var e cardEvent
	if err := json.Unmarshal(body, &e); err != nil {
		return err
	}
	card := e.Data.Card
	// A thin event has no card, and one from the feed has no sequence to order
	// it by: for both, the API says how the card is now.
	if !bytes.HasPrefix(card, []byte("{")) || e.Sequence == nil {
		var err error
		card, err = getCard(e.Object.ID)
		if err != nil {
			return err
		}
	}

	// The work and the mark that it is done commit together, so a crash cannot repeat it.
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails only once the transaction is over
	if ours, err := changed(tx.Exec(claim, e.ID)); !ours {
		return err
	}
	if _, err := tx.Exec(saveCard, e.Object.ID, e.CreatedAt, e.Sequence, string(card)); err != nil {
		return err
	}
	if _, err := tx.Exec(addHistory, e.ID, e.Object.ID, e.Type); err != nil {
		return err
	}
	return tx.Commit()
}
