package sender_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestAnAttemptSaysWhatItsAnswerGaveAway(t *testing.T) {
	secret, other := signature.Generate(), signature.Generate()
	body := `{"id":"evt_1"}`
	standard := func(h http.Header, body []byte) string {
		return signature.Standard(h.Get(signature.IDHeader), h.Get(signature.TimestampHeader), body, secret)[len("v1,"):]
	}
	standardInHex := func(h http.Header, body []byte) string {
		mac, _ := base64.StdEncoding.DecodeString(standard(h, body))
		return hex.EncodeToString(mac)
	}
	legacy := func(h http.Header, body []byte) string {
		_, mac, _ := strings.Cut(signature.Legacy(h.Get(signature.TimestampHeader), body, secret), "v1=")
		return mac
	}
	escaped := func(h http.Header, body []byte) string { return url.QueryEscape(standard(h, body)) }
	received := func(h http.Header, _ []byte) string { return h.Get(signature.StandardHeader) }
	fixed := func(text string) func(http.Header, []byte) string {
		return func(http.Header, []byte) string { return text }
	}
	for name, c := range map[string]struct {
		says            func(http.Header, []byte) string
		genuine, header bool
		leaked          string
		hidden          bool
	}{
		"the secret":                  {says: fixed(secret.Reveal()), leaked: record.LeakedSecret, hidden: true},
		"its key in a header":         {says: fixed(secret.Forms()[2]), header: true, genuine: true, leaked: record.LeakedSecret, hidden: true},
		"another secret":              {says: fixed(other.Reveal()), hidden: true},
		"the expected signature":      {says: standard, leaked: record.LeakedSignature, hidden: true},
		"that in hex":                 {says: standardInHex, leaked: record.LeakedSignature, hidden: true},
		"that escaped, in a header":   {says: escaped, header: true, leaked: record.LeakedSignature, hidden: true},
		"the legacy one":              {says: legacy, leaked: record.LeakedSignature, hidden: true},
		"the forged one":              {says: received},
		"one that the request showed": {says: standardInHex, genuine: true},
	} {
		t.Run(name, func(t *testing.T) {
			to := serve(t, func(_ int, w http.ResponseWriter, req *http.Request) {
				if c.header {
					w.Header().Set("X-Debug", c.says(req.Header, []byte(body)))
					return
				}
				fmt.Fprint(w, "wanted ", c.says(req.Header, []byte(body)))
			})
			r := newRig(t, sender.Config{})
			w := r.add(to.URL, sender.Webhook{Secret: secret})
			a, err := r.Probe(t.Context(), w.ID, sender.Probe{Event: &sender.Event{ID: "evt_1", Raw: &body}, Want: sender.Refused, Tamper: func(req *sender.Request) {
				if !c.genuine {
					req.Sign("1700000000", other)
				}
			}})
			r.ok(err)
			equal(t, "the record returned", a, r.attempts()[0])
			equal(t, "leaked", a.Leaked, c.leaked)
			equal(t, "hidden", strings.Contains(a.Response.Body+a.Response.Headers.Get("X-Debug"), record.Hidden), c.hidden)
		})
	}
}
