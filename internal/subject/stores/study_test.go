package stores

import (
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
)

func TestAJobIsPutBackOnlyByAWriteAfterItsOwnCall(t *testing.T) {
	s := Open(t.Context(), nil)
	earlier, e := expect(s, ""), expect(s, "")
	call := func(e Event) { s.Calling(t.Context(), &protocol.Operation{Request: []byte(e.ID)}) }
	write := func(values string) {
		s.Note(t.Context(), "DB", &protocol.Operation{Shape: "UPDATE jobs", Writes: true, Request: []byte(values)})
	}
	want := func(when string, since time.Time, putBack bool) {
		t.Helper()
		if s.HasPutBack([]string{e.ID}, since) != putBack {
			t.Errorf("%s: it is not %v", when, putBack)
		}
	}
	call(earlier)
	write("")
	want("after another event's call", time.Time{}, false)
	call(e)
	write(earlier.ID)
	want("after a write for another event", time.Time{}, false)
	write("job 7")
	want("after its own", time.Time{}, true)
	want("since then", time.Now(), false)
	call(e)
	want("in its next try", time.Time{}, false)
}
