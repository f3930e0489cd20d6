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
