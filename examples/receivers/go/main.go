// Command receiver takes Sursa's webhooks. With the argument "reconcile", it
// copies into the inbox whatever the feed has and the inbox lacks.
package main

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

const maxBody = 10 << 20

func main() {
	db, err := openInbox(cmp.Or(os.Getenv("DATABASE"), "inbox.db"))
	switch {
	case err != nil:
	case len(os.Args) == 1:
		err = serve(db)
	case os.Args[1] == "reconcile":
		err = reconcile(db)
	default:
		err = errors.New("usage: receiver [reconcile]")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func serve(db *sql.DB) error {
	keys, err := loadKeys()
	if err != nil {
		return err
	}
	go work(db)
	routes := http.NewServeMux()
	routes.Handle("POST /sursa", receive(db, keys))
	server := http.Server{
		Addr:        net.JoinHostPort(cmp.Or(os.Getenv("HOST"), "127.0.0.1"), cmp.Or(os.Getenv("PORT"), "3000")),
		Handler:     routes,
		ReadTimeout: 10 * time.Second,
	}
	return server.ListenAndServe()
}

// receive verifies a delivery, stores it, and only then answers.
func receive(db *sql.DB, keys [][]byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if !verify(keys, r.Header, body) {
			http.Error(w, "invalid signature or timestamp", http.StatusBadRequest)
			return
		}
		if !json.Valid(body) {
			http.Error(w, "the body is not JSON", http.StatusBadRequest)
			return
		}
		if _, err := store(db, body); err != nil {
			log.Print("cannot store an event: ", err)
			w.WriteHeader(http.StatusServiceUnavailable) // Sursa will send it again
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}
}
