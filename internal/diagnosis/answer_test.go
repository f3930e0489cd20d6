package diagnosis

import (
	"net/http"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestTheCauseOfAnAnswerWhenNoExperimentIsAccepted(t *testing.T) {
	page := func(title, rest string) string { return "<!doctype html><title>" + title + "</title>" + rest }
	debugging := strings.Repeat("<p>a line of the traceback</p>", 40) + "<p>except binascii.Error:</p><p>ALLOWED_HOSTS HTTP_HOST APPEND_SLASH CSRF_COOKIE_NAME</p>"
	const secrets = "different secrets"
	for _, c := range []struct {
		status      int
		body, cause string
	}{
		{500, page("KeyError at /sursa", debugging), "handler failed (500 Internal Server Error: KeyError at /sursa)"},
		{500, page("RuntimeError at /sursa", "<p>you have APPEND_SLASH set</p>"+debugging), "ends in a slash"},
		{500, "Error: Base64Coder: incorrect characters for decoding", "base64url"},
		{400, page("DisallowedHost at /sursa", debugging), "Host header"},
		{400, page("Bad Request (400)", ""), "Host header"},
		{400, "Client sent an HTTP request to an HTTPS server.", "speaks TLS"},
		{400, "Expected payload to be of type string", "parsed as JSON"},
		{422, `{"loc":["body","data","card","slug"],"msg":"field required"}`, "event's fields"},
		{403, page("Forbidden", "<p>CSRF verification failed</p>"), "CSRF"},
		{403, page("Log in", `<input type="password">`), "login"},
		{400, "No signatures found. Are you passing the raw request body?", secrets},
		{401, "", secrets},
	} {
		a := &record.Attempt{Status: c.status, Response: &record.Response{Status: c.status, Body: c.body}}
		a.Response.Headers.Set("Content-Type", http.DetectContentType([]byte(c.body)))
		d := OfAnswer(a)
		if d.Open {
			d = Unexplained(d, signature.Generate())
		}
		if !strings.Contains(d.Cause, c.cause) || c.cause != secrets && strings.Contains(d.Cause, secrets) {
			t.Errorf("%d %.60q: got %q, want %q", c.status, c.body, d.Cause, c.cause)
		}
	}
}
