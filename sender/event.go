package sender

import (
	"crypto/rand"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	// apiVersion is the api_version of the guide's events.
	apiVersion = "1.60.0"
	// TestType is the type of the test event.
	TestType = "webhook.test"
	// MaxBody is the largest event, in bytes.
	MaxBody = 32 << 20
)

// Event is something that happened in Sursa. It is not changed once published.
// The fields that hold JSON hold it compact, exactly as it will be sent.
type Event struct {
	ID        string
	Type      string
	CreatedAt time.Time
	// OrgID and APIVersion are JSON values; empty means the guide's.
	OrgID, APIVersion string
	Object            Object
	// Data is a JSON value.
	Data string
	// Test marks a test event, which is tried once and counts for nothing.
	Test bool
	// Extra holds further members of the envelope, each after a comma.
	Extra string

	// Sequence, if not zero, is used in place of the webhook's own count.
	Sequence int64
	// Thin leaves the data out for every webhook.
	Thin bool
	// Raw, if set, is the whole body. The other fields then only fill headers.
	Raw *string
}

// Object is what an event is about.
type Object struct {
	Type, ID string
	// Extra holds further members, each after a comma.
	Extra string
}

// NewID returns prefix followed by 2n random hex digits.
func NewID(prefix string, n int) string {
	b := make([]byte, n)
	_, _ = rand.Read(b) // documented never to fail
	return prefix + hex.EncodeToString(b)
}

// NewEventID returns a fresh event id.
func NewEventID() string { return NewID("evt_", 16) }

// Body returns the body of a delivery of the event (guide §2).
func (e *Event) Body(sequence int64, thin bool) string {
	if e.Raw != nil {
		return *e.Raw
	}
	thin = thin || e.Thin
	var head [320]byte
	b := e.appendStart(head[:0])
	b = strconv.AppendInt(append(b, `,"sequence":`...), sequence, 10)
	b = e.appendObject(b)
	test := `,"test":false`
	if e.Test {
		test = `,"test":true`
	}
	if thin {
		return string(b) + `,"payload":"thin"` + test + e.Extra + "}"
	}
	return string(b) + `,"payload":"full","data":` + e.Data + test + e.Extra + "}"
}

// AppendFeedJSON appends the event as the feed holds it (guide §7).
func (e *Event) AppendFeedJSON(b []byte) []byte {
	b = append(e.appendObject(e.appendStart(b)), `,"data":`...)
	return append(append(append(b, e.Data...), e.Extra...), '}')
}

func (e *Event) appendStart(b []byte) []byte {
	b = record.AppendString(append(b, `{"id":`...), e.ID)
	b = record.AppendString(append(b, `,"type":`...), e.Type)
	b = e.CreatedAt.UTC().AppendFormat(append(b, `,"created_at":"`...), time.RFC3339)
	orgID, version := "1", `"`+apiVersion+`"`
	if e.OrgID != "" {
		orgID = e.OrgID
	}
	if e.APIVersion != "" {
		version = e.APIVersion
	}
	b = append(append(b, `","org_id":`...), orgID...)
	return append(append(b, `,"api_version":`...), version...)
}

func (e *Event) appendObject(b []byte) []byte {
	b = record.AppendString(append(b, `,"object":{"type":`...), e.Object.Type)
	b = record.AppendString(append(b, `,"id":`...), e.Object.ID)
	return append(append(b, e.Object.Extra...), '}')
}
