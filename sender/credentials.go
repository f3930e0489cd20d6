package sender

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/signature"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

var anySecret = regexp.MustCompile(signature.Prefix + `(?:[\w+/-]|\\/){8,}=*`)

// HideSecrets blanks whatever looks like a secret, even one that we do not hold
// or that was cut short: a receiver with the wrong one is the likeliest to print it.
func HideSecrets(text string) string {
	if !strings.Contains(text, signature.Prefix) {
		return text
	}
	return anySecret.ReplaceAllLiteralString(text, signature.Prefix+record.Hidden)
}

// credentials keeps secrets and keys out of records.
type credentials struct {
	headers []string // names of the extra headers to hide
	texts   []string
}

// minHidden keeps a short value from blanking ordinary words.
const minHidden = 8

func newCredentials(extra record.Headers, texts []string) credentials {
	c := credentials{texts: slices.Clone(texts)}
	for _, h := range extra {
		if record.IsCredential(h.Name) {
			c.headers = append(c.headers, h.Name)
			c.texts = append(c.texts, h.Value, h.Value[strings.LastIndexAny(h.Value, " ")+1:])
		}
	}
	return c
}

// hide blanks the credentials and the secrets in text that a receiver wrote.
func (c credentials) hide(text string, secrets []*signature.Secret) string {
	if len(text) < minHidden {
		return text
	}
	text = HideSecrets(text)
	for _, s := range secrets {
		text = hideAll(text, s.Forms())
	}
	return hideAll(text, c.texts)
}

func hideAll(text string, forms []string) string {
	for _, form := range forms {
		if len(form) >= minHidden {
			text = strings.ReplaceAll(text, form, record.Hidden)
		}
	}
	return text
}

// attempt returns the record of a request for d and its answer, short of the
// outcome. It takes over the request's headers and the answer's response.
func (c credentials) attempt(d *Delivery, r *Request, answer wire.Answer) *record.Attempt {
	if len(r.Target.Credentials) > 0 {
		c.texts = slices.Concat(c.texts, r.Target.Credentials)
	}
	a := &record.Attempt{
		WebhookID: d.WebhookID, DeliveryID: d.ID, EventID: d.Event.ID, EventType: d.Event.Type,
		Sequence: d.Sequence, Attempt: d.Attempts + 1,
		Error: answer.Error, Detail: c.hide(answer.Detail, r.Secrets), DurationMS: float64(answer.Duration.Microseconds()) / 1000,
		Request: r.Record(), Response: answer.Response,
	}
	a.Request.URL = r.Target.Shown
	for _, name := range c.headers {
		for i, h := range a.Request.Headers { // a replayed request may have several
			if strings.EqualFold(h.Name, name) {
				a.Request.Headers[i].Value = record.Hidden
			}
		}
	}
	if resp := a.Response; resp != nil {
		a.Status, resp.Body = resp.Status, c.hide(resp.Body, r.Secrets)
		for i, h := range resp.Headers {
			if resp.Headers[i].Value = c.hide(h.Value, r.Secrets); h.Name == "Set-Cookie" {
				resp.Headers[i].Value = record.Hidden
			}
		}
	}
	return a
}
