package hide

import (
	"reflect"
	"slices"
	"sync"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// kept names the fields that are never hidden, in any type or as Type.Field.
// They are ids and words of our own, which programs compare, and the body, which
// its signatures cover. Any other text is hidden, so a new field starts safe.
var kept = []string{
	"ID", "WebhookID", "EventID", "EventType", "Scenario", "Follows", "File", "Needs", "Status", "Outcome", "Verdict",
	"Run.Command", "Run.Pace", "Run.StartedAt", "Clock.Pace", "Summary.Verifies",
	"Webhook.Name", "Webhook.State", "Webhook.Reason", "Delivery.State",
	"Attempt.Error", "Attempt.Injected", "Attempt.Leaked", "Request.Body",
	"Progress.Stage", "Progress.Sentinel", "Event.ObjectID", "Event.Mark", "Process.Name", "Process.Change", "Reading.Source",
	"Fault.Change", "Fault.Do", "Fault.In", "Fault.At", "Fault.Meanwhile", "Fault.Crowd", "Fault.Later", "Call.Service", "Call.EventIDs", "Finding.Problem", "Result.Reproduce",
	"Settings.Has", "Settings.Sources", "Settings.Idempotent", "Settings.Handles", "Settings.Control", "Scenario.Parsed", "Gap",
	"Finding.In", "Finding.At", "Point.Kind", "Point.Process", "Point.In", "Point.At", "Point.Event",
	"Leftover.Left",
}

// Record returns r without what is hidden, whatever its kind. It copies the parts
// that it changes, since a record may share them with one that is out already.
func Record[R record.Record](h *Hider, r R) R {
	h.mu.RLock()
	defer h.mu.RUnlock()
	hidden, changed := h.value(reflect.ValueOf(r))
	if changed {
		r, _ = reflect.TypeAssert[R](hidden) // a copy has the type of its original
	}
	return r
}

// value returns a copy of v without what is hidden, if v holds any of that.
func (h *Hider) value(v reflect.Value) (hidden reflect.Value, changed bool) {
	switch v.Kind() {
	case reflect.String:
		return changedText(v, h.text(v.String()))
	case reflect.Struct:
		return h.structure(v)
	case reflect.Slice, reflect.Array:
		return h.list(v)
	case reflect.Map:
		return h.mapping(v)
	case reflect.Interface:
		return h.value(v.Elem())
	case reflect.Pointer:
		hidden, changed = h.value(v.Elem())
		if changed {
			hidden = copyOf(hidden).Addr()
		}
		return hidden, changed
	default:
		return v, false
	}
}

func changedText(v reflect.Value, text string) (reflect.Value, bool) {
	if text == v.String() {
		return v, false
	}
	return reflect.ValueOf(text).Convert(v.Type()), true
}

// copyOf returns a shallow copy of v that can be set.
func copyOf(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	if v.Kind() == reflect.Slice {
		v = reflect.AppendSlice(c, v)
	}
	c.Set(v)
	return c
}

func (h *Hider) structure(v reflect.Value) (reflect.Value, bool) {
	copied := false
	for _, f := range fieldsOf(v.Type()) {
		hidden, changed := f.hide(h, v.Field(f.index))
		if !changed {
			continue
		}
		if !copied {
			v, copied = copyOf(v), true
		}
		v.Field(f.index).Set(hidden)
	}
	return v, copied
}

func (h *Hider) list(v reflect.Value) (reflect.Value, bool) {
	copied := false
	for i := range v.Len() {
		hidden, changed := h.value(v.Index(i))
		if !changed {
			continue
		}
		if !copied {
			v, copied = copyOf(v), true
		}
		v.Index(i).Set(hidden)
	}
	return v, copied
}

func (h *Hider) mapping(v reflect.Value) (reflect.Value, bool) {
	hidden, changed := reflect.MakeMap(v.Type()), false
	hide := func(part reflect.Value) reflect.Value {
		if without, ok := h.value(part); ok {
			part, changed = without, true
		}
		return part
	}
	for key, value := range v.Seq2() {
		hidden.SetMapIndex(hide(key), hide(value))
	}
	return hidden, changed
}

// field is a field of a struct that may hold text, and the way to hide that.
type field struct {
	index int
	hide  func(*Hider, reflect.Value) (reflect.Value, bool)
}

// fields holds a []field for each type, so that a record costs little more than
// the reading of its texts.
var fields sync.Map

func fieldsOf(t reflect.Type) []field {
	if known, ok := fields.Load(t); ok {
		list, _ := known.([]field)
		return list
	}
	var list []field
	for i := range t.NumField() {
		f := t.Field(i)
		path := t.Name() + "." + f.Name
		switch {
		case !f.IsExported() && !f.Anonymous, !holdsText(f.Type):
		case slices.Contains(kept, f.Name), slices.Contains(kept, path):
		case path == "Request.Headers" && f.Type == reflect.TypeFor[record.Headers]():
			list = append(list, field{i, (*Hider).requestHeaders})
		case f.Name == "URL" && f.Type.Kind() == reflect.String:
			list = append(list, field{i, (*Hider).address})
		default:
			list = append(list, field{i, (*Hider).value})
		}
	}
	fields.Store(t, list)
	return list
}

func holdsText(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return holdsText(t.Elem())
	case reflect.String, reflect.Struct, reflect.Map, reflect.Interface:
		return true
	default:
		return false
	}
}

func (h *Hider) address(v reflect.Value) (reflect.Value, bool) {
	return changedText(v, h.text(record.HideQuery(v.String())))
}

// requestHeaders hides those that the user added. The others are ours, and replay
// and verify need them whole.
func (h *Hider) requestHeaders(v reflect.Value) (reflect.Value, bool) {
	if len(h.headers) == 0 {
		return v, false
	}
	headers, _ := reflect.TypeAssert[record.Headers](v)
	var hidden record.Headers
	for i, header := range headers {
		if header.Value == "" || header.Value == record.Hidden || !h.hidesHeader(header.Name) {
			continue
		}
		if hidden == nil {
			hidden = slices.Clone(headers)
		}
		hidden[i].Value = record.Hidden
	}
	return reflect.ValueOf(hidden), hidden != nil
}
