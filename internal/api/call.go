package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
)

const maxBody = 1 << 20

// call is a request on its way through a handler.
type call struct {
	*http.Request
	w     http.ResponseWriter
	query url.Values
	// given holds the members of the body, once that has been read.
	given map[string]json.RawMessage
}

// isSursaCall reports whether the call is to Sursa's own API, and not to one of
// the simulator's controls.
func (c *call) isSursaCall() bool { return strings.HasPrefix(c.URL.Path, "/v1/") }

// parseQuery refuses an unknown parameter: a misspelt filter or cursor would
// otherwise give a wrong list in silence.
func (c *call) parseQuery(known []string) (err error) {
	if c.query, err = url.ParseQuery(c.URL.RawQuery); err != nil {
		return badRequest.errorf("cannot read the query: %v", err)
	}
	for name := range c.query {
		if !slices.Contains(known, name) {
			return badRequest.errorf("%v", text.Unknown("query parameter", name, known))
		}
	}
	return nil
}

// field is a member that a body may have.
type field struct {
	name string
	// into is where it is decoded to. It is left alone if the member is absent or null.
	into any
	// want says what it must be, after "must be".
	want string
}

// read decodes a body of at most limit bytes. No body is an empty object.
func (c *call) read(limit int, fields ...field) error {
	refusal := tooLarge.errorf("the body is over the limit of %d MiB", limit>>20)
	if c.ContentLength > int64(limit) {
		return refusal
	}
	// Allow for UTF-16, which can grow by half as it is decoded to UTF-8.
	body, err := text.Read(http.MaxBytesReader(c.w, c.Body, int64(limit)), "the body", 2*limit)
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return refusal
	case err != nil:
		return badJSON.errorf("%v", err)
	case len(bytes.TrimSpace(body)) == 0:
		return nil
	}
	var syntax *json.SyntaxError
	switch err := json.Unmarshal(body, &c.given); {
	case errors.As(err, &syntax):
		return badJSON.errorf("the body is not JSON: %v, at byte %d", syntax, syntax.Offset)
	case err != nil || c.given == nil:
		return badJSON.errorf("the body must be a JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(c.given)) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
		if i < 0 {
			var names []string
			for _, f := range fields {
				names = append(names, f.name)
			}
			return invalid.errorf("%v", text.Unknown("field", name, names))
		}
		if value := c.given[name]; string(value) != "null" && json.Unmarshal(value, fields[i].into) != nil {
			return invalid.errorf("%s must be %s, not %s", name, fields[i].want, text.Excerpt(string(value), 40))
		}
	}
	return nil
}
