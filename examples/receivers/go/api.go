package main

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"
)

var (
	client      = http.Client{Timeout: 10 * time.Second}
	errNotFound = errors.New("not found")
)

// get reads from Sursa's API.
func get(path string, into any) error {
	base, key := os.Getenv("SURSA_API_URL"), os.Getenv("SURSA_API_KEY")
	if base == "" || key == "" {
		return errors.New("set SURSA_API_URL and SURSA_API_KEY")
	}
	req, err := http.NewRequest(http.MethodGet, base+path, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+key)
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
		return json.NewDecoder(resp.Body).Decode(into)
	case http.StatusNotFound:
		return fmt.Errorf("GET %s: %w", path, errNotFound)
	}
	return fmt.Errorf("GET %s answered %s", path, resp.Status)
}

// getCard returns a card as it is now, or nil if Sursa no longer has it.
func getCard(id string) (json.RawMessage, error) {
	var card json.RawMessage
	err := get("/v1/cards/"+url.PathEscape(id), &card)
	if errors.Is(err, errNotFound) {
		// A wrong SURSA_API_URL gives 404 too, so believe it only if the feed is there.
		return nil, get("/v1/webhook-events?limit=1", &struct{}{})
	}
	return card, err
}

// reconcile reads every page of the feed into the inbox. Run it hourly.
func reconcile(db *sql.DB) error {
	query := url.Values{"type": {"card.*"}, "limit": {"200"}}
	missed := 0
	for {
		var page struct {
			Data       []json.RawMessage `json:"data"`
			NextCursor string            `json:"next_cursor"`
		}
		if err := get("/v1/webhook-events?"+query.Encode(), &page); err != nil {
			return err
		}
		for _, event := range page.Data {
			added, err := store(db, event)
			if err != nil {
				return err
			}
			if added {
				missed++
			}
		}
		if page.NextCursor == "" {
			fmt.Println("missed events:", missed)
			return nil
		}
		query.Set("cursor", page.NextCursor)
	}
}
