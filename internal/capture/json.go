package capture

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Tools save requests in much the same way: an object with the headers and the
// body, somewhere in a wrapper of their own. These are the keys that they use,
// the most exact first.
var (
	headerKeys = []string{"multiValueHeaders", "headers"}
	bodyKeys   = []string{"body_base64", "rawBody", "raw_body", "body", "postData", "content"}
)

// maxDepth is how deep in a JSON value requests are looked for.
const maxDepth = 16

// member returns the first of keys, in any letter case, that an object has and
// that is not null.
func member(object gjson.Result, keys ...string) gjson.Result {
	var found gjson.Result
	best := len(keys)
	object.ForEach(func(key, value gjson.Result) bool {
		i := slices.IndexFunc(keys, func(k string) bool { return strings.EqualFold(k, key.Str) })
		if i >= 0 && i < best && value.Type != gjson.Null {
			found, best = value, i
		}
		return true
	})
	return found
}

// search emits the requests in a JSON value. Inside a wrapper it takes only those
// with a header of Sursa's, since a log of traffic holds others too.
func (s *Scanner) search(value gjson.Result, where string, path []string) error {
	if value.Type != gjson.JSON || len(path) > maxDepth {
		return nil
	}
	headers := jsonHeaders(member(value, headerKeys...))
	fromSursa := slices.ContainsFunc(headers, func(h record.Header) bool { return isSursaHeader(h.Name) })
	standsAlone := len(path) == 0 && member(value, "headers").Exists() && member(value, "body").Exists()
	if fromSursa || standsAlone {
		if len(path) > 0 {
			where += ", at " + strings.Join(path, ".")
		}
		return s.jsonRequest(value, headers, where)
	}
	var err error
	value.ForEach(func(key, inner gjson.Result) bool {
		// An answer may echo the headers of its request.
		if !strings.EqualFold(key.Str, "response") {
			err = s.search(inner, where, append(path, text.Clip(key.String(), 40)))
		}
		return err == nil
	})
	return err
}

func (s *Scanner) jsonRequest(value gjson.Result, headers record.Headers, where string) error {
	if len(headers) > maxHeaders {
		return fmt.Errorf("%s: %w", where, errManyHeaders)
	}
	// ngrok keeps the whole request as it came, in base64.
	if raw := member(value, "raw"); raw.Type == gjson.String && !member(value, bodyKeys...).Exists() {
		request, err := fromBase64(raw.Str)
		if err != nil {
			return fmt.Errorf("%s: %w", where, err)
		}
		return s.http(request, where)
	}
	body, err := jsonBody(value)
	if err != nil {
		return fmt.Errorf("%s: %w", where, err)
	}
	return s.emitParts(where, headers, body)
}

// jsonHeaders reads an object of values or of lists of them, or a list of pairs
// or of objects with a name and a value.
func jsonHeaders(all gjson.Result) record.Headers {
	var headers record.Headers
	add := func(name string, values gjson.Result) {
		if name == "" || name[0] == ':' { // HTTP/2's pseudo-headers stand for the request line
			return
		}
		for _, value := range values.Array() {
			if value.IsObject() {
				value = member(value, "value")
			}
			headers = append(headers, record.Header{Name: name, Value: value.String()})
		}
	}
	all.ForEach(func(key, item gjson.Result) bool {
		switch {
		case all.IsObject():
			add(key.Str, item)
		case item.IsArray():
			add(item.Get("0").Str, item.Get("1"))
		default:
			add(member(item, "name", "key").Str, member(item, "value"))
		}
		return true
	})
	return headers
}

// jsonBody returns the exact bytes of a request's body.
func jsonBody(request gjson.Result) (string, error) {
	body := member(request, bodyKeys...)
	encoded := member(request, "isBase64Encoded").Bool() || member(request, "body_base64").Exists()
	// HAR and CloudFront wrap the body. A parsed event has "data" too, but not a string.
	if inner := member(body, "text", "data"); inner.Type == gjson.String {
		body, encoded = inner, member(body, "encoding").Str == "base64"
	}
	switch {
	case !body.Exists():
		return "", errors.New(`the request was saved without its body: save it again with the body, or put that in "body"`)
	case body.Type != gjson.String:
		return "", errors.New(`"body" must be a string of the exact bytes: once it is parsed, what was signed is lost`)
	case encoded:
		return fromBase64(body.Str)
	}
	return body.Str, nil
}

func fromBase64(s string) (string, error) {
	decoded, err := base64.StdEncoding.DecodeString(s)
	if err != nil {
		return "", fmt.Errorf("its body should be in base64, but is cut short or changed: %w", err)
	}
	return string(decoded), nil
}
