package main

import (
	"database/sql"
	_ "embed"
	"encoding/json"
	"slices"
	"time"

	_ "modernc.org/sqlite"
)

//go:embed schema.sql
var schema string

var types = []string{"card.published", "card.updated", "card.verified", "card.archived"}

func openInbox(path string) (*sql.DB, error) {
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(5000)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // SQLite has one writer at a time
	if _, err = db.Exec(schema); err != nil {
		// When two instances turn a new file to WAL at once, SQLite refuses one without waiting.
		time.Sleep(time.Second)
		_, err = db.Exec(schema)
	}
	return db, err
}

// store keeps an event, and reports whether it is a new one for the worker.
func store(db *sql.DB, body []byte) (bool, error) {
	// Only these fields: the rest may have any shape in a type that we do not know.
	var e struct {
		ID   string `json:"id"`
		Type string `json:"type"`
		Test bool   `json:"test"`
	}
	if err := json.Unmarshal(body, &e); err != nil || e.Test || !slices.Contains(types, e.Type) {
		return false, err
	}
	return changed(db.Exec("INSERT INTO inbox (id, body) VALUES (?, ?) ON CONFLICT (id) DO NOTHING", e.ID, string(body)))
}

func changed(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}
