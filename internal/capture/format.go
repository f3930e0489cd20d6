package capture

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// tolerance is how many seconds a timestamp may be from the clock, either way.
const tolerance = 300

// Fresh reports whether a receiver whose clock says now accepts a timestamp.
func Fresh(seconds int64, now time.Time) bool {
	return seconds >= now.Unix()-tolerance && seconds <= now.Unix()+tolerance
}

// Age says how far a timestamp is from now, as in "3h5m old".
func Age(seconds int64, now time.Time) string {
	const century = 100 * 365 * 24 * 3600
	by, way := float64(now.Unix())-float64(seconds), " old"
	if by < 0 {
		by, way = -by, " ahead"
	}
	if by > century {
		return "over a century" + way
	}
	return record.Span(by) + way
}

// format is what a request says in one of the two signature formats.
type format struct {
	name, header  string
	id, timestamp string
	// given holds the signatures, without their labels.
	given  []string
	absent bool
	// fault says why the signatures cannot be checked, and faultIn in which header.
	fault, faultIn string
	seconds        int64
	dated          bool
	matched        *signature.Secret
}

func standardFormat(headers record.Headers) *format {
	f := &format{name: "standard", header: signature.StandardHeader, id: headers.Get(signature.IDHeader), timestamp: headers.Get(signature.TimestampHeader)}
	for item := range strings.FieldsSeq(headers.Get(f.header)) {
		if value, ok := strings.CutPrefix(item, "v1,"); ok {
			f.given = append(f.given, value)
		}
	}
	f.check(headers, signature.TimestampHeader, "v1,", signature.TimestampHeader)
	if !f.absent && f.id == "" {
		f.fault, f.faultIn = signature.IDHeader+" is missing", signature.IDHeader
	}
	return f
}

func legacyFormat(headers record.Headers) *format {
	f := &format{name: "legacy", header: signature.LegacyHeader}
	for item := range strings.SplitSeq(headers.Get(f.header), ",") {
		switch key, value, _ := strings.Cut(strings.TrimSpace(item), "="); key {
		case "t":
			f.timestamp = value
		case "v1":
			f.given = append(f.given, value)
		}
	}
	f.check(headers, "the t= of "+f.header, "v1=", f.header)
	return f
}

func (f *format) check(headers record.Headers, timestampName, label, timestampIn string) {
	seconds, err := strconv.ParseUint(f.timestamp, 10, 63)
	f.seconds, f.dated = int64(seconds), err == nil
	switch f.absent = headers.Index(f.header) < 0; {
	case f.absent:
	case len(f.given) == 0:
		f.fault, f.faultIn = f.header+` has no signature that starts with "`+label+`"`, f.header
	case f.timestamp == "":
		f.fault, f.faultIn = timestampName+" is missing", timestampIn
	case !f.dated:
		f.fault, f.faultIn = timestampName+" is not a whole number of Unix seconds", timestampIn
	}
}

// bare returns the one signature in a header's value, without its label.
func (f *format) bare(value string) string {
	return strings.TrimPrefix(strings.TrimPrefix(value, "t="+f.timestamp+",v1="), "v1,")
}

func (f *format) compute(body string, secret *signature.Secret) string {
	if f.header == signature.LegacyHeader {
		return f.bare(signature.Legacy(f.timestamp, []byte(body), secret))
	}
	return f.bare(signature.Standard(f.id, f.timestamp, []byte(body), secret))
}

func (f *format) checkable() bool { return !f.absent && f.fault == "" }

// match returns the first of secrets that has signed body, and the place of its
// signature in the header.
func (f *format) match(body string, secrets []*signature.Secret) (*signature.Secret, int) {
	if f.checkable() {
		for _, secret := range secrets {
			if i := slices.Index(f.given, f.compute(body, secret)); i >= 0 {
				return secret, i
			}
		}
	}
	return nil, 0
}
