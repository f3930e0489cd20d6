// Package diagnosis says why a receiver refused a genuine delivery.
package diagnosis

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/simtime"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Diagnosis is a likely cause, and what to do about it.
type Diagnosis struct {
	Cause, Fix string
	// Open is set when the answer leaves room for a mistake in verifying, which
	// experiments could find.
	Open bool
	// pointed is set when the answer points elsewhere than at the secret, so
	// that experiments which find nothing do not make the secret the likely cause.
	pointed bool
}

// ConvertSecret is the fix for a stock library that cannot read Sursa's secrets.
const ConvertSecret = "Stock Standard Webhooks libraries (npm standardwebhooks, svix, and those for Go, Java, Python, Ruby and PHP) " +
	"expect padded standard base64, and Sursa's secrets are unpadded base64url. Before you give the secret to the library, " +
	"replace - with + and _ with / after whsec_, and pad with =. `sursa-sim secret --standard` prints the result."

// statusCloudflareTimeout is Cloudflare's own 504.
const statusCloudflareTimeout = 524

// parsedBody is what a verifier throws when it is given an object in place of
// bytes, or a body that was read already.
var parsedBody = regexp.MustCompile(`(?i)` + strings.Join([]string{
	// JavaScript
	`Received an instance of Object`, `payload to be of type string`, `must be provided as a string or a Buffer`, `Body is unusable`,
	// Ruby
	`no implicit conversion of (ActionController::Parameters|ActiveSupport::HashWithIndifferentAccess|Hash) into String`,
	// PHP
	`hash_hmac\(\): Argument #2 \(\$data\) must be of type string`,
	// Python
	`can't concat dict to bytes`, `'dict' object has no attribute '(en|de)code'`, `RawPostDataException`, `RuntimeError: Stream consumed`,
	// Java
	`getInputStream\(\) has already been called`,
}, "|"))

var (
	base64Error = regexp.MustCompile(`(?i)Base64Coder|illegal base64|incorrect padding|invalid base64|binascii\.Error`)
	loginPage   = regexp.MustCompile(`(?i)log.?in\b|sign.?in\b|type="password"|/oauth|/sso\b`)
	wantsTLS    = regexp.MustCompile(`(?i)HTTP request (was sent )?to (an )?HTTPS (server|port)|speaking plain HTTP to an SSL`)
	exception   = regexp.MustCompile(`(?m)^[\w.]*(Error|Exception)\b.*`)
	aboutFields = regexp.MustCompile(`(?i)\bdata\b|\bcard\b|\bfields?\b|required|schema|validation|propert(y|ies)`)
	aboutSigns  = regexp.MustCompile(`(?i)signature|hmac|verif|secret|timestamp|webhook-|x-kb-`)
)

// RefusedBase64 reports whether a receiver's text shows a library refusing a
// base64url secret.
func RefusedBase64(output string) bool { return base64Error.MatchString(output) }

// OfAnswer explains a failed attempt from its answer alone.
func OfAnswer(a *record.Attempt) Diagnosis {
	if a.Error != "" || a.Response == nil {
		return ofError(a)
	}
	answer, body, headers := a.Answer(), a.Response.Body, a.Response.Headers
	page := strings.Contains(headers.Get("Content-Type"), "html")
	// A debug page goes on to quote source code and settings, in which any word can be found.
	opening := text.Clip(Gist(a.Response), 600)
	status := a.Status
	hostList := adviceFor(hostHints, opening)
	csrf, isCSRF := ofCSRF(a, opening)
	switch {
	case status/100 == 3 && loginPage.MatchString(headers.Get("Location")), headers.Get("WWW-Authenticate") != "" && !aboutSigns.MatchString(body),
		page && status/100 == 4 && status < http.StatusNotFound && loginPage.MatchString(body) && !isCSRF && hostList == "":
		return Diagnosis{Cause: "The route is behind a login: it answered " + answer + locatedAt(headers) + ".",
			Fix: "Take the webhook route out of authentication. Sursa has no session or password; its signature is the proof."}
	case status/100 == 3:
		return Diagnosis{Cause: "The receiver redirects (" + answer + locatedAt(headers) + "), and Sursa follows no redirect.",
			Fix: "Register the final address. Look for a missing or extra trailing slash, or a redirect to https."}
	case status == http.StatusNotFound:
		return Diagnosis{Cause: "There is no POST route at " + a.Request.URL + " (404).", Fix: "Check the path in --to, and its trailing slash."}
	case status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented:
		return Diagnosis{Cause: "The route at " + a.Request.URL + " does not take POST (" + answer + ").", Fix: "Allow POST on it, or check the path in --to."}
	case status == http.StatusGone:
		return Diagnosis{Cause: "The receiver answered 410 Gone, which tells Sursa to disable the webhook.", Fix: "Answer 410 only to stop deliveries for good."}
	case status == http.StatusRequestEntityTooLarge:
		return Diagnosis{Cause: fmt.Sprintf("The receiver or its proxy refuses a body of %d bytes as too large (413).", len(a.Request.Bytes())),
			Fix: "Raise the body limit on this route: Express allows 100 KiB by default, nginx 1 MiB."}
	case status == http.StatusUnsupportedMediaType:
		return Diagnosis{Cause: "The route does not take application/json (415).", Fix: "Accept that type, and read the body as raw bytes."}
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable && headers.Get("Retry-After") != "":
		return ofAskingForTime(a)
	case wantsTLS.MatchString(opening):
		return Diagnosis{Cause: "The port speaks TLS, not plain HTTP.", Fix: "Use https:// in --to."}
	case strings.Contains(opening, "APPEND_SLASH"):
		return Diagnosis{Cause: "The route ends in a slash, and the address does not. Outside debugging Django redirects, and Sursa follows no redirect.", Fix: "Add the trailing slash to --to, and to the address that you register."}
	case status/100 == 4 && hostList != "":
		return Diagnosis{Cause: "The receiver does not allow this Host header.",
			Fix: "Add the host to its list (" + hostList + "), or send one that it allows, as with -H 'Host: localhost'."}
	case status/100 == 4 && isCSRF:
		return csrf
	case base64Error.MatchString(opening):
		return Diagnosis{Cause: "The receiver's library refused the secret, which is base64url.", Fix: ConvertSecret}
	case parsedBody.MatchString(opening):
		return Diagnosis{Cause: "The body was probably parsed as JSON before its signature was verified: the answer says \"" + parsedBody.FindString(opening) + "\".",
			Fix: RawBodyFix(a), Open: true, pointed: true}
	case skew(a).Abs() > 4*time.Minute:
		return Diagnosis{Cause: "The receiver's clock is " + simtime.Format(skew(a).Abs()) + " away from this machine's, going by its Date header, so every timestamp looks stale.",
			Fix: "Set the clock of whichever side is wrong. A container's or VM's clock drifts after the host sleeps.", Open: true, pointed: true}
	case (status == http.StatusBadRequest || status == http.StatusUnprocessableEntity) && aboutFields.MatchString(Gist(a.Response)) && !aboutSigns.MatchString(body):
		return Diagnosis{Cause: "The receiver refuses the event's fields (" + answer + "). Sursa's guide gives only data.card.id, so the other fields of our fixtures are assumed.",
			Fix: "Put real events in a folder, as TYPE.json, and pass it with --fixtures. Ignore fields that you do not know.", Open: true, pointed: true}
	case status == http.StatusGatewayTimeout, status == statusCloudflareTimeout:
		return Diagnosis{Cause: "A proxy gave up waiting for the receiver (" + answer + ", after " + record.Latency(a.DurationMS) + "): the handler is slower than the proxy's timeout, or never answers.",
			Fix: "Answer as soon as the event is stored, and do the work later. If the handler never ran, check that the proxy can reach its upstream."}
	case status == http.StatusBadGateway, status == http.StatusServiceUnavailable:
		return Diagnosis{Cause: "The receiver is unavailable, or a proxy cannot reach it (" + answer + ").",
			Fix: "Look in its output for a store that it cannot use. Behind a proxy, start the service and check the upstream."}
	case status/100 == 5:
		if named := exception.FindString(opening); named != "" {
			answer += ": " + text.Excerpt(named, 120)
		}
		return Diagnosis{Cause: "The receiver's handler failed (" + answer + ").", Fix: "Look in its log for the exception. A verifier that throws on a mismatch gives this answer too.", Open: true, pointed: true}
	}
	return Diagnosis{Cause: "The receiver refused a correctly signed delivery (" + answer + ").",
		Fix: "Make sure that both sides hold the same secret, and that the receiver verifies the raw bytes. A stock Standard Webhooks library needs the secret as `sursa-sim secret --standard` prints it.", Open: true}
}

func ofError(a *record.Attempt) Diagnosis {
	target, _ := wire.ParseTarget(a.Request.URL) // a bad one only loses its hints
	switch a.Error {
	case record.ErrRefused:
		d := Diagnosis{Cause: "Nothing is listening at " + a.Request.URL + " (" + a.Detail + ").", Fix: "Start the receiver, and check the port in --to."}
		if target.Localhost() || strings.HasPrefix(target.Hostname, "127.") {
			d.Fix += " In a container, localhost is that container: use the service's name or host.docker.internal, and have a receiver in a container listen on 0.0.0.0."
		}
		return d
	case record.ErrDNS:
		return Diagnosis{Cause: "The host's name is unknown (" + a.Detail + ").", Fix: "Check its spelling. A container's name resolves only from the same network."}
	case record.ErrTLS:
		if strings.Contains(a.Detail, "does not look like a TLS handshake") {
			return Diagnosis{Cause: "The port speaks plain HTTP, not TLS.", Fix: "Use http:// in --to."}
		}
		return Diagnosis{Cause: "TLS failed (" + a.Detail + ").", Fix: "For a local certificate use --cacert FILE, or -k. In production it must be one that the public trusts."}
	case record.ErrTimeout:
		return Diagnosis{Cause: "The receiver took the connection and gave " + a.Detail + ".",
			Fix: "Answer on every path, once the event is stored, and do the work later. In Express, a handler that waits for the body after express.json() has read it hangs. For a breakpoint use --timeout 0."}
	case record.ErrProtocol:
		return Diagnosis{Cause: "The answer is not valid HTTP/1.1 (" + a.Detail + ").", Fix: "Check the port in --to, and whether it needs https://."}
	}
	if a.Detail == wire.ClosedOnReuse {
		return Diagnosis{Cause: "The receiver closed a reused connection, which may be no fault of its own.", Fix: "Run this again without --keep-alive."}
	}
	return Diagnosis{Cause: "The receiver closed the connection without answering. It may have crashed, or it may refuse requests in this way.",
		Fix: "Look in its log for an uncaught exception, and refuse with 400 or 401. If the port speaks TLS, use https://; if it is a container's, have the receiver listen on 0.0.0.0."}
}

func locatedAt(headers record.Headers) string {
	if location := headers.Get("Location"); location != "" {
		return ", Location: " + text.Clip(location, 200)
	}
	return ""
}

// skew returns how far the receiver's clock is from the request's timestamp.
func skew(a *record.Attempt) time.Duration {
	date, err := http.ParseTime(a.Response.Headers.Get("Date"))
	sent, notANumber := strconv.ParseInt(a.Request.Headers.Get(signature.TimestampHeader), 10, 64)
	if err != nil || notANumber != nil {
		return 0
	}
	return date.Sub(time.Unix(sent, 0))
}

var (
	unseen = regexp.MustCompile(`(?is)<style.*?</style>|<script.*?</script>|<!--.*?-->`)
	breaks = regexp.MustCompile(`(?i)<br ?/?>|</(p|h\d|title|li|div|tr)>`)
	tags   = regexp.MustCompile(`<[^>]*>`)
)

// Gist returns the body of a response, or the words of it if it is a web page.
func Gist(resp *record.Response) string {
	if resp == nil {
		return ""
	}
	body := resp.Body
	if start := strings.ToLower(strings.TrimSpace(text.Clip(body, 100))); !strings.HasPrefix(start, "<!doctype html") && !strings.HasPrefix(start, "<html") {
		return body
	}
	body = tags.ReplaceAllString(breaks.ReplaceAllString(unseen.ReplaceAllString(body, ""), "\n"), "")
	var lines []string
	for line := range strings.Lines(html.UnescapeString(body)) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(lines, "\n")
}
