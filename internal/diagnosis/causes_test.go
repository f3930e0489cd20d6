package diagnosis

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func answered(status int, body string, headers ...string) *record.Attempt {
	a := &record.Attempt{Status: status, Response: &record.Response{Status: status, Body: body}}
	for _, h := range headers {
		name, value, _ := strings.Cut(h, ": ")
		a.Response.Headers.Set(name, value)
	}
	return a
}

func answeredPage(status int, title, rest string) *record.Attempt {
	return answered(status, "<!DOCTYPE html><html><head><title>"+title+"</title></head><body>"+rest, "Content-Type: text/html")
}

const (
	springForbidden = `{"timestamp":"2026-10-05T10:00:00.000+00:00","status":403,"error":"Forbidden","path":"/hook"}`
	notBytes        = `The "data" argument must be of type string or an instance of Buffer, TypedArray, or DataView. Received an instance of Object`
)

func TestRefusalsInFrameworksOwnWords(t *testing.T) {
	const secrets = "different secrets"
	for name, c := range map[string]struct {
		a          *record.Attempt
		cause, fix string
	}{
		"Rails' page":     {answeredPage(422, "The change you wanted was rejected (422)", "<p>Maybe you tried to change something you didn't have access to.</p>"), "CSRF", "skip_forgery_protection"},
		"Rails' JSON":     {answered(422, `{"status":422,"error":"Unprocessable Content"}`), "CSRF", "skip_forgery_protection"},
		"Rails debugging": {answeredPage(422, "Action Controller: Exception caught", "<h1>ActionController::InvalidAuthenticityToken in HooksController#create</h1>"), "CSRF", "Rails"},
		"Laravel":         {answered(419, ""), "CSRF", "Laravel"},
		"ASP.NET":         {answered(400, "The required antiforgery cookie is not present."), "CSRF", "Exempt"},
		"SvelteKit":       {answered(403, "Cross-site POST form submissions are forbidden"), "CSRF", "Exempt"},
		"Spring Security": {answered(403, springForbidden, "Cache-Control: no-cache, no-store, max-age=0, must-revalidate"), "CSRF", "ignoringRequestMatchers"},

		"Spring alone":           {answered(403, springForbidden), secrets, "--env"},
		"a token in the markup":  {answeredPage(401, "Bad signature", `<meta name="csrf-token" content="x">`), secrets, "SURSA_WEBHOOK_SECRET"},
		"a login with its token": {answeredPage(403, "Log in", `<input name="csrfmiddlewaretoken"><input type="password">`), "login", "authentication"},

		"Vite":    {answered(403, "Blocked request. This host (\"app\") is not allowed.\nTo allow this host, add \"app\" to `server.allowedHosts` in vite.config.js."), "Host header", "server.allowedHosts"},
		"webpack": {answered(403, "Invalid Host header"), "Host header", "webpack"},
		"Rails":   {answeredPage(403, "Action Controller: Exception caught", "<h1>Blocked hosts: app:3000</h1>"), "Host header", "config.hosts"},
		"Sinatra": {answered(403, "Host not permitted"), "Host header", "host_authorization"},
		"Kestrel": {answeredPage(400, "Bad Request", "<h2>Bad Request - Invalid Hostname</h2>"), "Host header", "AllowedHosts"},
		"Flask":   {answeredPage(400, "400 Bad Request", "<p>Host &#39;app:5000&#39; is not trusted.</p>"), "Host header", "TRUSTED_HOSTS"},

		"nginx 504": {answeredPage(504, "504 Gateway Time-out", "<hr><center>nginx</center>"), "slower than the proxy's timeout", "do the work later"},
		"nginx 502": {answeredPage(502, "502 Bad Gateway", "<hr><center>nginx</center>"), "cannot reach it", "start the service"},

		"Fastify's object": {answered(500, `{"statusCode":500,"code":"ERR_INVALID_ARG_TYPE","error":"Internal Server Error","message":"`+notBytes+`"}`), "parsed as JSON", "Fastify"},
		"Next's body":      {answered(500, "TypeError: Body is unusable: Body has already been read", "X-Powered-By: Next.js"), "parsed as JSON", "Next.js"},
		"Rails' params":    {answeredPage(500, "Action Controller: Exception caught", "<p>no implicit conversion of ActionController::Parameters into String</p>"), "parsed as JSON", "raw_post"},
		"Laravel's array":  {answered(500, `{"message":"hash_hmac(): Argument #2 ($data) must be of type string, array given"}`, "Cache-Control: no-cache, private"), "parsed as JSON", "getContent"},
		"Django's stream":  {answeredPage(500, "RawPostDataException at /hook", ""), "parsed as JSON", "In Django"},
		"unknown":          {answered(500, notBytes), "parsed as JSON", "docs/troubleshooting.md"},

		"a fraction": {answered(429, "", "Retry-After: 0.5"), "Retry-After: 0.5, which is neither whole seconds nor a date. That is invalid", "whole seconds"},
		"closed":     {&record.Attempt{Error: record.ErrClosed}, "may have crashed, or it may refuse", "400 or 401"},
	} {
		d := OfAnswer(c.a)
		if d.Open {
			d = Unexplained(d, signature.Generate())
		}
		if !strings.Contains(d.Cause, c.cause) || !strings.Contains(d.Fix, c.fix) || c.cause != secrets && strings.Contains(d.Cause, secrets) {
			t.Errorf("%s: got %+v", name, d)
		}
	}
}

func TestRawBodyFixKnowsTheFramework(t *testing.T) {
	const boom = `{"statusCode":401,"error":"Unauthorized","message":"bad signature"}`
	for want, a := range map[string]*record.Attempt{
		"In Express": answered(401, "bad signature", "X-Powered-By: Express"),
		"In NestJS":  answered(401, `{"message":"Unauthorized","statusCode":401}`, "X-Powered-By: Express"),
		"In Fastify": answered(401, "", "Keep-Alive: timeout=72"),
		"In hapi":    answered(401, boom, "cache-control: no-cache"),
		"In Next.js": answered(401, "", "vary: rsc, next-router-state-tree, next-router-prefetch"),
		"In Rails":   answered(401, "", "x-runtime: 0.004"),
		"In Laravel": answered(401, "", "X-Powered-By: PHP/8.3.6", "Cache-Control: no-cache, private"),
		"In PHP":     answered(401, "", "X-Powered-By: PHP/8.3.6"),
		"In Django":  answered(401, "", "server: uvicorn", "Referrer-Policy: same-origin", "Cross-Origin-Opener-Policy: same-origin"),
		"In FastAPI": answered(401, `{"detail":"bad signature"}`, "server: uvicorn"),
		"In Flask":   answered(401, "", "Server: Werkzeug/3.1.3 Python/3.13.5"),
		"In Spring":  answered(403, springForbidden),

		"By framework":            answered(401, "bad signature", "Server: nginx"),
		"docs/troubleshooting.md": {Error: record.ErrClosed},
	} {
		if got := RawBodyFix(a); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRetryAfterWords(t *testing.T) {
	for value, want := range map[string]string{
		"":       "no Retry-After",
		"0.5":    "Retry-After: 0.5, which is neither whole seconds nor a date",
		"-1":     "Retry-After: -1, which is neither whole seconds nor a date",
		"60000":  "Retry-After: 60000, which is 16h40m",
		"900000": "Retry-After: 900000, which Sursa takes for 24h, its longest wait",

		"Mon, 05 Oct 2026 10:05:00 GMT": "Retry-After: Mon, 05 Oct 2026 10:05:00 GMT, which is 5m",
	} {
		if got := RetryAfterWords(answered(429, "", "Retry-After: "+value, "Date: Mon, 05 Oct 2026 10:00:00 GMT")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// firstAccepted returns the first experiment that a receiver would accept which
// verifies one header with this key, over the body as read returns it.
func firstAccepted(t *testing.T, secret *signature.Secret, header string, key []byte, read func(string) string) Experiment {
	t.Helper()
	genuine := func() *sender.Request {
		r := &sender.Request{Timestamp: 17}
		r.Body = `{"a":1}`
		r.Headers.Set(signature.IDHeader, "evt_1")
		r.Sign("17", secret)
		return r
	}
	for _, x := range Experiments(secret, new(genuine().Record())) {
		r := genuine()
		x.Tamper(r)
		signed, encode := "17."+read(r.Body), hex.EncodeToString
		if header == signature.StandardHeader {
			signed, encode = "evt_1."+signed, base64.StdEncoding.EncodeToString
		}
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(signed))
		if strings.HasSuffix(r.Headers.Get(header), encode(mac.Sum(nil))) {
			return x
		}
	}
	t.Fatalf("no experiment is accepted with the key %q in %s", key, header)
	return Experiment{}
}

func TestAnUnsetSecretIsFound(t *testing.T) {
	for _, c := range []struct{ header, key, cause string }{
		{signature.StandardHeader, "", "an empty key"},
		{signature.LegacyHeader, "", "an empty key"},
		{signature.LegacyHeader, "undefined", `"undefined"`},
		{signature.StandardHeader, "None", `"None"`},
		{signature.StandardHeader, "\xba\x77\x5e\x7e\x29\xde", `"undefined"`}, // Node's Buffer.from("undefined", "base64")
		{signature.StandardHeader, "\x36\x89\xde", `"None"`},                  // Python's b64decode("None")
	} {
		x := firstAccepted(t, signature.Generate(), c.header, []byte(c.key), strings.Clone)
		if !strings.Contains(x.Cause, c.cause) || !strings.Contains(x.Cause, "SURSA_WEBHOOK_SECRET") || !strings.Contains(x.Fix, "--env") {
			t.Errorf("%+v: got %+v", c, x.Diagnosis)
		}
	}
	if d := OfStart("exit code 1", "KeyError: 'KB_SIGNING'"); !strings.Contains(d.Fix, "--env 'NAME=$SURSA_WEBHOOK_SECRET'") {
		t.Error(d)
	}
}

func TestOnlyAMistakeInTheBodyGetsTheFrameworksFix(t *testing.T) {
	secret, rails := signature.Generate(), answered(401, "", "X-Runtime: 0.004")
	unread := firstAccepted(t, secret, signature.LegacyHeader, []byte(secret.Reveal()), func(string) string { return "" })
	untrimmed := firstAccepted(t, secret, signature.LegacyHeader, []byte(secret.Reveal()+"\n"), strings.Clone)
	if !strings.Contains(unread.Explain(rails).Fix, "raw_post") || !strings.Contains(untrimmed.Explain(rails).Fix, "Trim") {
		t.Error(unread.Explain(rails), untrimmed.Explain(rails))
	}
}
