package cli_test

import (
	"encoding/json"
	"testing"
	"time"
)

func TestS5ALaterSendIsNeverOlder(t *testing.T) {
	d := newDesk(t)
	url, take := d.inbox(takeAll)
	var last struct {
		Sequence  int64
		CreatedAt time.Time `json:"created_at"`
	}
	for _, count := range []string{"1200", "2", "1"} {
		d.run(0, "", "send", "card.updated", "--count", count, "--set", "object.id=c1", "--to", url, "--secret", deskSecret, "--keep-alive")
		for _, got := range take() {
			before := last
			if err := json.Unmarshal([]byte(got.body), &last); err != nil {
				t.Fatal(err)
			}
			if last.Sequence <= before.Sequence || last.CreatedAt.Before(before.CreatedAt) || last.CreatedAt.After(time.Now()) {
				t.Fatalf("--count %s: %+v came after %+v", count, last, before)
			}
		}
	}
}
