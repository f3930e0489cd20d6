package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// Header is one header line.
type Header struct{ Name, Value string }

// Headers keep their order and spelling, also as a JSON object.
type Headers []Header

// Index returns the position of the first header called name, in any letter
// case, or -1.
func (hs Headers) Index(name string) int {
	return slices.IndexFunc(hs, func(h Header) bool { return strings.EqualFold(h.Name, name) })
}

// Get returns the value of the header called name, or "".
func (hs Headers) Get(name string) string {
	if i := hs.Index(name); i >= 0 {
		return hs[i].Value
	}
	return ""
}

// Set replaces the value of a header in place, or adds the header at the end.
func (hs *Headers) Set(name, value string) {
	if i := hs.Index(name); i >= 0 {
		(*hs)[i].Value = value
		return
	}
	*hs = append(*hs, Header{name, value})
}

// Delete removes every header called name.
func (hs *Headers) Delete(name string) {
	*hs = slices.DeleteFunc(*hs, func(h Header) bool { return strings.EqualFold(h.Name, name) })
}

// MarshalJSON implements json.Marshaler.
func (hs Headers) MarshalJSON() ([]byte, error) {
	b := append(make([]byte, 0, 64*len(hs)+2), '{')
	for i, h := range hs {
		if i > 0 {
			b = append(b, ',')
		}
		b = AppendString(append(AppendString(b, h.Name), ':'), h.Value)
	}
	return append(b, '}'), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (hs *Headers) UnmarshalJSON(data []byte) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		return errors.New("headers must be an object")
	}
	*hs = nil
	for dec.More() {
		name, err := dec.Token()
		if err != nil {
			return err
		}
		var h Header
		h.Name, _ = name.(string) // an object's key is always a string
		if err := dec.Decode(&h.Value); err != nil {
			return err
		}
		*hs = append(*hs, h)
	}
	return nil
}
