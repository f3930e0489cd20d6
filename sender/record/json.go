package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// AppendJSON appends r as one JSON object, "kind" first, without a newline.
func AppendJSON(b []byte, r Record) ([]byte, error) {
	b = append(append(append(b, `{"kind":"`...), r.Kind()...), '"')
	brace := len(b)
	b, err := appendValue(b, r)
	if err != nil {
		return nil, err
	}
	b[brace] = ',' // every kind has a field that is never omitted
	return b, nil
}

// needsEncoder marks the bytes that cannot simply be copied into a JSON string.
var needsEncoder = func() (marked [256]bool) {
	for c := range marked {
		marked[c] = c < ' ' || c > '~' || c == '"' || c == '\\'
	}
	return marked
}()

// AppendString appends s as a JSON string, with < > and & left as they are.
func AppendString(b []byte, s string) []byte {
	for i := range len(s) {
		if needsEncoder[s[i]] {
			b, _ = appendValue(b, s) // a string always encodes
			return b
		}
	}
	return append(append(append(b, '"'), s...), '"')
}

func appendValue(b []byte, v any) ([]byte, error) {
	buf := bytes.NewBuffer(b)
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return buf.Bytes()[:buf.Len()-1], nil
}

// ErrUnknownKind is returned for a record of a kind that a later release added.
var ErrUnknownKind = errors.New("unknown kind of record")

var kinds = map[string]func() Record{
	"run":       func() Record { return new(Run) },
	"attempt":   func() Record { return new(Attempt) },
	"webhook":   func() Record { return new(Webhook) },
	"delivery":  func() Record { return new(Delivery) },
	"clock":     func() Record { return new(Clock) },
	"unsent":    func() Record { return new(Unsent) },
	"wait":      func() Record { return new(Wait) },
	"step":      func() Record { return new(Step) },
	"lag":       func() Record { return new(Lag) },
	"progress":  func() Record { return new(Progress) },
	"event":     func() Record { return new(Event) },
	"process":   func() Record { return new(Process) },
	"reading":   func() Record { return new(Reading) },
	"fault":     func() Record { return new(Fault) },
	"call":      func() Record { return new(Call) },
	"path":      func() Record { return new(Path) },
	"stored":    func() Record { return new(Stored) },
	"elapsed":   func() Record { return new(Elapsed) },
	"leftover":  func() Record { return new(Leftover) },
	"settings":  func() Record { return new(Settings) },
	"scenario":  func() Record { return new(Scenario) },
	"diagnosis": func() Record { return new(Diagnosis) },
	"note":      func() Record { return new(Note) },
	"waiting":   func() Record { return new(Waiting) },
	"soak":      func() Record { return new(Soak) },
	"result":    func() Record { return new(Result) },
	"summary":   func() Record { return new(Summary) },
}

// Decode reads one record.
func Decode(line []byte) (Record, error) {
	kind, err := kindOf(line)
	if err != nil {
		return nil, err
	}
	blank, ok := kinds[kind]
	if !ok {
		return nil, fmt.Errorf("%w: %q", ErrUnknownKind, kind)
	}
	r := blank()
	if err := json.Unmarshal(line, r); err != nil {
		return nil, err
	}
	if run, ok := r.(*Run); ok && run.V > Version {
		return nil, fmt.Errorf("these records have format version %d, and this release reads up to %d: upgrade sursa-sim", run.V, Version)
	}
	return r, nil
}

func kindOf(line []byte) (string, error) {
	// We write the kind first, which spares parsing each line twice.
	if rest, ok := bytes.CutPrefix(line, []byte(`{"kind":"`)); ok {
		if kind, _, ok := bytes.Cut(rest, []byte(`",`)); ok && kinds[string(kind)] != nil {
			return string(kind), nil
		}
	}
	var head struct{ Kind string }
	if err := json.Unmarshal(line, &head); err != nil {
		return "", err
	}
	if head.Kind == "" {
		return "", errors.New(`not a record: it has no "kind"`)
	}
	return head.Kind, nil
}
