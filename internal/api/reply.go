package api

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/sender"
)

// reply is an answer. A handler that has written its own returns the zero reply.
type reply struct {
	status int
	// body is nothing, verbatim, an eventList, or a value to encode as JSON.
	body any
}

// verbatim is a body that is written as it is.
type verbatim string

// list is a page of a list.
type list[T any] struct {
	Data       []T     `json:"data"`
	NextCursor *string `json:"next_cursor"`
}

// eventList is a JSON object with events under "data", and one more member. It
// may be large, so it is written an event at a time, with data exactly as delivered.
type eventList struct {
	events []*sender.Event
	name   string
	value  any
}

var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

func (r reply) write(w http.ResponseWriter) {
	if r.status == 0 {
		return
	}
	// The deadline starts here, since a test or an advance may rightly take long.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	if r.body != nil && w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json")
	}
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(r.status)
	out, _ := buffers.Get().(*bufio.Writer)
	out.Reset(w)
	r.writeBody(out)
	_ = out.Flush() // an error only means that the client has gone
	out.Reset(nil)
	buffers.Put(out)
}

// writeBody ignores errors: its writers either cannot fail or report at Flush.
func (r reply) writeBody(out io.Writer) {
	write := func(s string) { _, _ = io.WriteString(out, s) }
	switch body := r.body.(type) {
	case nil:
	case verbatim:
		write(string(body))
	case eventList:
		write(`{"data":[`)
		var item []byte
		for _, e := range body.events {
			item = e.AppendFeedJSON(item)
			_, _ = out.Write(item)
			item = append(item[:0], ',')
		}
		value, _ := json.Marshal(body.value) // a string or a number
		write(`],"` + body.name + `":` + string(value) + "}\n")
	default:
		enc := json.NewEncoder(out)
		enc.SetEscapeHTML(false)
		_ = enc.Encode(body)
	}
}
