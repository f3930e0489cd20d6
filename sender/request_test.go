package sender_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	guideID   = "evt_0123456789abcdef0123456789abcdef"
	guideBody = `{"id":"` + guideID + `","type":"card.verified","created_at":"2026-10-05T10:00:00Z","org_id":1,"api_version":"1.60.0","sequence":1042,"object":{"type":"card","id":"c1"},"payload":"full","data":{"card":{"id":"c1"}},"test":false}`
)

func guideEvent() *sender.Event {
	e := event()
	e.ID, e.CreatedAt = guideID, time.Unix(1791194400, 999).In(time.FixedZone("east", 3*3600))
	return e
}

func mac(key []byte, message string) []byte {
	h := hmac.New(sha256.New, key)
	h.Write([]byte(message))
	return h.Sum(nil)
}

// signatures computes both headers afresh, without the signature package.
func signatures(a arrival, secrets ...*signature.Secret) (standard, legacy string) {
	stamp := a.Get("webhook-timestamp")
	legacy = "t=" + stamp
	for _, s := range secrets {
		key, _ := base64.RawURLEncoding.DecodeString(s.Reveal()[len("whsec_"):])
		standard += " v1," + base64.StdEncoding.EncodeToString(mac(key, a.Get("webhook-id")+"."+stamp+"."+a.body))
		legacy += ",v1=" + hex.EncodeToString(mac([]byte(s.Reveal()), stamp+"."+a.body))
	}
	return standard[1:], legacy
}

func signedWith(t *testing.T, a arrival, secrets ...*signature.Secret) {
	t.Helper()
	standard, legacy := signatures(a, secrets...)
	equal(t, "webhook-signature", a.Get("webhook-signature"), standard)
	equal(t, "X-KB-Signature", a.Get("X-KB-Signature"), legacy)
}

func TestG1TheGuidesExampleGoesOnTheWireByteForByte(t *testing.T) {
	url, got := capture(t)
	target, _ := wire.ParseTarget(url)
	secret := signature.Generate()
	req := sender.NewRequest(target, &sender.Delivery{ID: 99812, Event: guideEvent(), Sequence: 1042}, 1791194400,
		[]*signature.Secret{secret}, record.Headers{{Name: "Host", Value: "hooks.example.com"}})
	if _, err := (&wire.Client{Config: &wire.Config{}}).Do(t.Context(), &req.Request); err != nil {
		t.Fatal(err)
	}
	standard, legacy := signatures(arrival{http.Header{"Webhook-Id": {guideID}, "Webhook-Timestamp": {"1791194400"}}, guideBody}, secret)
	equal(t, "request", strings.Split(<-got, "\r\n"), []string{
		"POST /sursa HTTP/1.1", "Host: hooks.example.com", "Content-Type: application/json",
		"webhook-id: " + guideID, "webhook-timestamp: 1791194400", "webhook-signature: " + standard, "X-KB-Signature: " + legacy,
		"X-KB-Event-Id: " + guideID, "X-KB-Event: card.verified", "X-KB-Delivery: 99812", "X-KB-Attempt: 1", "X-KB-Sequence: 1042",
		fmt.Sprint("Content-Length: ", len(guideBody)), "Connection: close", "", guideBody,
	})
}

func TestG1AttemptsCountFromOneUnderOneDeliveryID(t *testing.T) {
	r := newRig(t, sender.Config{})
	_, to := r.hook("500", "500", "204")
	d := r.send(2, nil)
	var got []string
	for _, a := range to.arrivals() {
		got = append(got, a.Get("X-KB-Delivery")+"/"+a.Get("X-KB-Attempt"))
	}
	first, second := fmt.Sprint(d[0].ID), fmt.Sprint(d[0].ID+1)
	equal(t, "headers", got, []string{first + "/1", first + "/2", first + "/3", second + "/1"})
}

func TestG2BodyIsCompactAndOrderedAndThinHasNoData(t *testing.T) {
	r := newRig(t, sender.Config{})
	full, thin := answering(t, "204"), answering(t, "204")
	r.add(full.URL, sender.Webhook{NextSequence: 1042})
	r.add(thin.URL, sender.Webhook{NextSequence: 1042, Thin: true})
	_, err := r.Publish([]*sender.Event{guideEvent()}, nil)
	r.ok(err)
	r.ok(r.Drain(r.ctx))
	equal(t, "full", full.arrivals()[0].body, guideBody)
	equal(t, "thin", thin.arrivals()[0].body, strings.Replace(guideBody, `"full","data":{"card":{"id":"c1"}}`, `"thin"`, 1))
	equal(t, "form of an id", regexp.MustCompile(`^evt_[0-9a-f]{32}$`).MatchString(sender.NewEventID()), true)
}

// delivered returns one event as it arrived, signed with secret.
func delivered(t *testing.T, secret *signature.Secret) arrival {
	r, to := newRig(t, sender.Config{}), answering(t, "204")
	r.add(to.URL, sender.Webhook{Secret: secret})
	r.send(1, nil)
	return to.arrivals()[0]
}

func TestG3TheStandardWebhooksLibraryAcceptsADelivery(t *testing.T) {
	secret := signature.Generate()
	a := delivered(t, secret)
	library, err := standardwebhooks.NewWebhook(secret.Standard())
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "verdict", library.Verify([]byte(a.body), a.Header), nil)
	equal(t, "a changed body passes", library.Verify([]byte(a.body+" "), a.Header) == nil, false)
}

func TestG4LegacySignatureIsKeyedWithTheWholeSecret(t *testing.T) {
	secret := signature.Generate()
	signedWith(t, delivered(t, secret), secret)
}

func TestG5RotationSignsWithEachLiveSecret(t *testing.T) {
	r, to := newRig(t, sender.Config{}), answering(t, "204")
	w, next := r.add(to.URL, sender.Webhook{}), signature.Generate()
	r.ok(r.Rotate(w.ID, next, time.Hour))
	r.send(1, nil)
	signedWith(t, to.arrivals()[0], next, w.Secret)
}

func TestG6A1EveryFixtureIsDeliveredAsItsType(t *testing.T) {
	r := newRig(t, sender.Config{})
	_, to := r.hook("204")
	names := []string{"card.published", "card.updated", "card.verified", "card.archived", "question.unanswered"}
	for i, name := range names {
		template, err := fixtures.Builtin().Get(name)
		r.ok(err)
		_, err = r.Publish([]*sender.Event{template.New()}, nil)
		r.ok(err)
		r.ok(r.Drain(r.ctx))
		var body struct {
			Type   string
			Object struct{ Type, ID string }
			Data   map[string]json.RawMessage
		}
		var inner struct{ ID string }
		a := to.arrivals()[i]
		r.ok(json.Unmarshal([]byte(a.body), &body))
		r.ok(json.Unmarshal(body.Data[body.Object.Type], &inner))
		equal(t, "type and id", []string{body.Type, a.Get("X-KB-Event"), inner.ID}, []string{name, name, body.Object.ID})
	}
}

func TestA1AnyWellFormedTypeMayBeSubscribedTo(t *testing.T) {
	r, to := newRig(t, sender.Config{}), answering(t, "204")
	r.add(to.URL, sender.Webhook{Events: []string{"space.created"}})
	ours := event()
	ours.Type = "space.created"
	_, err := r.Publish([]*sender.Event{event(), ours}, nil)
	r.ok(err)
	r.ok(r.Drain(r.ctx))
	equal(t, "deliveries", len(to.arrivals()), 1)
	equal(t, "event", to.arrivals()[0].Get("webhook-id"), ours.ID)
	for name, valid := range map[string]bool{"space.created": true, "a.b_2.c": true, "card": false, "Card.x": false, "card.*": false, "a.b\n": false} {
		equal(t, name, sender.CheckType(name) == nil, valid)
	}
	for pattern, fits := range map[string]bool{"*": true, "card.*": true, "*.verified": true, "c*d.*d": true, "card": false, "card.verified*d": false, "question.*": false} {
		equal(t, pattern, sender.Match(pattern, "card.verified"), fits)
	}
}

func TestA2TheBodyIsFixedAndEachAttemptIsSignedWithTheSecretsLiveThen(t *testing.T) {
	r, to := newRig(t, sender.Config{}), answering(t, "500", "500", "204")
	w, next := r.add(to.URL, sender.Webhook{}), signature.Generate()
	r.publish(1, nil)
	r.ok(r.Settle(r.ctx))
	r.ok(r.Rotate(w.ID, next, 2*time.Minute))
	r.ok(r.Update(w.ID, func(w *sender.Webhook) { w.Thin = true }))
	r.ok(r.Drain(r.ctx))
	got := to.arrivals()
	signedWith(t, got[0], w.Secret)
	signedWith(t, got[1], next, w.Secret)
	signedWith(t, got[2], next)
	equal(t, "last body", got[2].body, got[0].body)
}

func TestG18AnOverlapEndsOnTimeOrOnRevocationAndHoldsTwoSecretsAtMost(t *testing.T) {
	r, to := newRig(t, sender.Config{}), answering(t, "204")
	w := r.add(to.URL, sender.Webhook{})
	signs := func(secrets ...*signature.Secret) {
		t.Helper()
		r.send(1, nil)
		signedWith(t, to.arrivals()[len(to.arrivals())-1], secrets...)
	}
	rotate := func(overlap time.Duration) *signature.Secret {
		s := signature.Generate()
		r.ok(r.Rotate(w.ID, s, overlap))
		return s
	}
	second := rotate(sender.DefaultOverlap)
	r.ok(r.Advance(r.ctx, 24*time.Hour-time.Second))
	signs(second, w.Secret)
	r.ok(r.Advance(r.ctx, time.Second))
	signs(second)
	third, fourth := rotate(168*time.Hour), rotate(time.Hour)
	signs(fourth, third)
	r.ok(r.Revoke(w.ID))
	signs(fourth)
	signs(rotate(0))
	equal(t, "169 hours accepted", r.Rotate(w.ID, second, 169*time.Hour) == nil, false)
}

func TestRecordsHoldNoSecretOrCredentialThatTheReceiverEchoes(t *testing.T) {
	secret, other := signature.Generate(), signature.Generate()
	const token, key = "a-bearer-token-value", "an-admin-key-value"
	leaks := append([]string{secret.Reveal(), secret.Standard(), other.Reveal(), other.Reveal()[:24], token, key}, secret.Forms()...)
	to := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Debug", strings.Join(leaks, " "))
		w.Header().Set("Set-Cookie", "session=a-cookie-value")
		http.Error(w, "expected "+strings.Join(leaks, " "), http.StatusUnauthorized)
	})
	r := newRig(t, sender.Config{Attempts: 1, Hide: []string{key}, Headers: record.Headers{{Name: "Authorization", Value: "Bearer " + token}}})
	r.add(to.URL, sender.Webhook{Secret: secret})
	r.send(1, sender.Injections{sender.Forged: 1})
	equal(t, "header sent", to.arrivals()[1].Get("Authorization"), "Bearer "+token)
	for _, a := range r.attempts() {
		line, err := record.AppendJSON(nil, a)
		r.ok(err)
		equal(t, "the rest of the body kept", strings.HasPrefix(a.Response.Body, "expected "), true)
		for _, leak := range append(leaks, "a-cookie-value") {
			if strings.Contains(string(line), strings.TrimPrefix(leak, "whsec_")) {
				t.Errorf("%s is in %s", leak, line)
			}
		}
	}
}

func TestATokenInAWebhooksQueryStaysOutOfRecords(t *testing.T) {
	to := serve(t, func(_ int, w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, "/login?"+req.URL.RawQuery, http.StatusFound)
	})
	r := newRig(t, sender.Config{Attempts: 1})
	r.add(to.URL+"?Token=a-token-value&key=&page=2", sender.Webhook{})
	r.send(1, nil)
	a := r.attempts()[0]
	equal(t, "request", a.Request.URL, to.URL+"/?Token=[hidden]&key=&page=[hidden]")
	equal(t, "answer", a.Response.Headers.Get("Location"), "/login?Token=[hidden]&key=&page=2")
}
