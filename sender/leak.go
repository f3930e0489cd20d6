package sender

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/hide"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// shortestMAC is the length of a MAC in base64 without padding.
const shortestMAC = 43

// findLeak returns the Leaked of an attempt. It also hides a leaked signature,
// which only this request can tell from any other text.
func (e *Engine) findLeak(r *Request, live []*signature.Secret, answer *record.Response) string {
	var secretLeaked, signatureLeaked bool
	var unsent *hide.Hider
	search := func(text *string) {
		secretLeaked = secretLeaked || e.hider.HoldsSecret(*text, live)
		if !mayHoldMAC(*text) {
			return
		}
		if unsent == nil {
			unsent = unsentSignatures(r, live)
		}
		if unsent.Holds(*text) {
			*text, signatureLeaked = unsent.Text(*text), true
		}
	}
	search(&answer.Body)
	for i := range answer.Headers {
		search(&answer.Headers[i].Value)
	}
	switch {
	case secretLeaked:
		return record.LeakedSecret
	case signatureLeaked:
		return record.LeakedSignature
	}
	return ""
}

// mayHoldMAC spares nearly every answer the signing of its request a second time.
func mayHoldMAC(text string) bool {
	if len(text) < shortestMAC {
		return false
	}
	run := 0
	for _, c := range []byte(hide.Unescaped(text)) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '+' || c == '/' || c == '-' || c == '_' {
			run++
		} else {
			run = 0
		}
		if run == shortestMAC {
			return true
		}
	}
	return false
}

// unsentSignatures knows the signatures that are valid for r as it was sent, and
// that r did not carry: with one of those, its forger would be let in.
func unsentSignatures(r *Request, live []*signature.Secret) *hide.Hider {
	unsent := new(hide.Hider)
	for _, mac := range validMACs(r, live) {
		forms := hide.Encodings(mac)
		carried := slices.ContainsFunc(r.Headers, func(h record.Header) bool {
			return slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(h.Value, form) })
		})
		if !carried {
			unsent.Add(forms...)
		}
	}
	return unsent
}

func validMACs(r *Request, live []*signature.Secret) [][]byte {
	id, timestamp := r.Headers.Get(signature.IDHeader), r.Headers.Get(signature.TimestampHeader)
	// The legacy header has a timestamp of its own, which a forger may set apart.
	legacyTimestamp := timestamp
	for part := range strings.SplitSeq(r.Headers.Get(signature.LegacyHeader), ",") {
		if value, ok := strings.CutPrefix(strings.TrimSpace(part), "t="); ok {
			legacyTimestamp = value
		}
	}
	var macs [][]byte
	for _, secret := range live {
		standard := strings.TrimPrefix(signature.Standard(id, timestamp, r.bytes(), secret), "v1,")
		legacy := strings.TrimPrefix(signature.Legacy(legacyTimestamp, r.bytes(), secret), "t="+legacyTimestamp+",v1=")
		// Neither can fail: both were encoded just now.
		standardMAC, _ := base64.StdEncoding.DecodeString(standard)
		legacyMAC, _ := hex.DecodeString(legacy)
		macs = append(macs, standardMAC, legacyMAC)
	}
	return macs
}
