package scenarios

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender"
)

// Standard Webhooks' own library says which of the requests are genuine.
func TestCounterfeitsAreThoseThatAVerifierRefuses(t *testing.T) {
	secret := signature.Generate()
	verifier, err := standard.NewWebhook(secret.Standard())
	if err != nil {
		t.Fatal(err)
	}
	settings := []string{"body: changed", "body: spaced", "timestamp: -4m", "timestamp: +6m", "timestamp: milliseconds", "timestamp: text:NaN", "header_case: upper"}
	for kind := range signatureKinds {
		settings = append(settings, "signature: "+kind)
	}
	for _, setting := range settings {
		s := lastStep(t, "{request: default, "+setting+"}")
		r := &sender.Request{Timestamp: time.Now().Unix(), Secrets: []*signature.Secret{secret}}
		r.Body = s.Stories[0][0].Template.New().Body(1, false)
		r.Headers.Set(signature.IDHeader, "evt_1")
		s.Tamper.Apply(r, "")
		headers := http.Header{}
		for _, h := range r.Headers {
			headers.Set(h.Name, h.Value)
		}
		err := verifier.Verify([]byte(r.Body), headers)
		if s.Tamper.Counterfeit() != (err != nil) || len(s.Tamper.Words()) != 1 {
			t.Errorf("%s: counterfeit is %t, in the words %q, and the verifier says %v", setting, s.Tamper.Counterfeit(), s.Tamper.Words(), err)
		}
	}
}

func TestHeadersAreFilledIn(t *testing.T) {
	tamper := lastStep(t, `{request: a, headers: {A: "x-{{new_id}}", B: "{{now}}", webhook-signature: null}}`).Tamper
	r := &sender.Request{Timestamp: 7, Secrets: []*signature.Secret{signature.Generate()}}
	tamper.Apply(r, "evt_2")
	got := strings.Join([]string{strconv.FormatBool(tamper.NeedsAlias()), r.Headers.Get("A"), r.Headers.Get("B"), r.Headers.Get(signature.StandardHeader)}, "|")
	if got != "true|x-evt_2|7|" {
		t.Error(got)
	}
}
