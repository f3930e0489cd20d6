package diagnosis

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

// hint is advice for the framework whose answers match a pattern.
type hint struct{ pattern, advice string }

// adviceFor returns the advice of the first hint that matches, or "". Patterns are
// compiled here, since few runs ever need them.
func adviceFor(hints []hint, answer string) string {
	for _, h := range hints {
		if regexp.MustCompile(`(?ims)` + h.pattern).MatchString(answer) {
			return h.advice
		}
	}
	return ""
}

// written returns a response's headers, one on a line, and then its body.
func written(resp *record.Response) string {
	if resp == nil {
		return ""
	}
	var b strings.Builder
	for _, h := range resp.Headers {
		b.WriteString(h.Name + ": " + h.Value + "\n")
	}
	return b.String() + "\n" + resp.Body
}

const (
	springError = `^\{"timestamp":[^{}]*"status":\d+,"error":|Whitelabel Error Page`
	// boomError is how both hapi and Fastify write an error.
	boomError = `^\{"statusCode":\d+,("code":"\w+",)?"error":`
)

// A framework stands before the one that it is built on, or whose server it shares.
var rawBodyHints = []hint{
	{`^X-Powered-By: Next\.js|^Vary: [^\n]*next-router`,
		"In Next.js, use await request.arrayBuffer(), not request.json(); on a pages route, turn bodyParser off."},
	{`^X-Powered-By: Express.*^\{[^{}]*"statusCode":\d+`,
		"In NestJS, create the app with rawBody: true, and use req.rawBody. In plain Express, put express.raw({type: 'application/json'}) on the route."},
	{`^X-Powered-By: Express`,
		"In Express, put express.raw({type: 'application/json'}) on the route, ahead of any express.json()."},
	{`^Cache-Control: no-cache$.*` + boomError,
		"In hapi, give the route payload: {parse: false}."},
	{`^Keep-Alive: timeout=72$|FST_ERR_|` + boomError,
		"In Fastify, add a content type parser for application/json with parseAs: 'buffer'."},
	{`^X-Runtime: |ActionController::`,
		"In Rails, use request.raw_post, not params."},
	{`^Cache-Control: no-cache, private$|laravel[_-]session|Illuminate\\`,
		"In Laravel or Symfony, use $request->getContent(), not the request's fields."},
	{`^X-Powered-By: PHP`,
		"In PHP, use file_get_contents('php://input')."},
	{`^Referrer-Policy: same-origin$.*^Cross-Origin-Opener-Policy: same-origin$|RawPostDataException|Django Version`,
		"In Django, use request.body, before anything reads request.data or request.POST."},
	{`^Server: Werkzeug`,
		"In Flask, use request.get_data(), not request.json."},
	{`^Server: uvicorn`,
		"In FastAPI, use await request.body(), not a body model or request.json()."},
	{springError + `|org\.springframework`,
		"In Spring, take the body as @RequestBody byte[], not as an object or a Map."},
}

// RawBodyFix says how to verify the body as it arrived, in the framework that
// gave the attempt's answer. The attempt may be nil.
func RawBodyFix(a *record.Attempt) string {
	const verify = "Verify the bytes as they arrived, before any JSON parsing. "
	if a != nil {
		if advice := adviceFor(rawBodyHints, written(a.Response)); advice != "" {
			return verify + advice
		}
	}
	return verify + `The table "By framework" in docs/troubleshooting.md shows how.`
}

// hostHints has the words in which servers refuse a Host header, and where each lists its hosts.
var hostHints = []hint{
	{`Blocked request\. This host`, "server.allowedHosts in Vite"},
	// The latter is all that Django says outside debugging.
	{`DisallowedHost|ALLOWED_HOSTS|HTTP_HOST|\ABad Request \(400\)`, "ALLOWED_HOSTS in Django"},
	{`Blocked hosts?:`, "config.hosts in Rails"},
	{`Host not permitted`, "host_authorization in Sinatra"},
	{`Invalid Hostname`, "AllowedHosts in ASP.NET Core, or the site's bindings in IIS"},
	{`Invalid Host header`, "allowedHosts in webpack's dev server, or allowed_hosts in FastAPI"},
	{`Host \S+ is not trusted`, "TRUSTED_HOSTS in Flask"},
	{`(invalid|blocked|untrusted|disallowed) host|host not allowed`, "its allowed or trusted hosts"},
}

var (
	csrfWords = regexp.MustCompile(`(?i)csrf|xsrf|authenticity.?token|page expired|anti-?forgery|cross-site \w+ form submissions`)
	// Outside debugging Rails says no more than this, as a page or as JSON.
	railsRejection = regexp.MustCompile(`The change you wanted was rejected|^\{"status":422,"error":"Unprocessable \w+"\}`)
	springPage     = regexp.MustCompile(springError)
)

const (
	// statusPageExpired is Laravel's own status for a missing CSRF token.
	statusPageExpired = 419
	// springSecurityCaching is what Spring Security puts on each answer.
	springSecurityCaching = "no-cache, no-store, max-age=0, must-revalidate"
)

// ofCSRF reports whether CSRF protection explains a 4xx answer that opens with these words.
func ofCSRF(a *record.Attempt, opening string) (Diagnosis, bool) {
	refuses := " refuses the request (" + a.Answer() + "): Sursa sends no CSRF token."
	saysNothing := strings.TrimSpace(opening) == "" || springPage.MatchString(opening)
	switch {
	case a.Status == statusPageExpired, csrfWords.MatchString(opening):
		return Diagnosis{
			Cause: "CSRF protection" + refuses,
			Fix:   "Exempt the webhook route: @csrf_exempt in Django, skip_forgery_protection in Rails, the except list in Laravel.",
		}, true
	case a.Status == http.StatusUnprocessableEntity && railsRejection.MatchString(opening):
		return Diagnosis{
			Cause: "Rails' CSRF protection probably" + refuses,
			Fix:   "Put skip_forgery_protection in the webhook's controller. If its log shows no InvalidAuthenticityToken, look there for a record that failed validation.",
		}, true
	case a.Status == http.StatusForbidden && saysNothing && a.Response.Headers.Get("Cache-Control") == springSecurityCaching:
		// The receiver's own refusal of a signature can look the same.
		return Diagnosis{
			Cause: "Spring Security's CSRF protection probably" + refuses,
			Fix:   "Exempt the webhook route with csrf.ignoringRequestMatchers, and let it through with permitAll.",
			Open:  true, pointed: true,
		}, true
	}
	return Diagnosis{}, false
}
