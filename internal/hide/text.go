package hide

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// maxEscapes is how many layers of escaping are undone: enough for an address in
// a redirect's query, quoted in JSON.
const maxEscapes = 3

var (
	// A receiver with the wrong secret is the likeliest to print it, so one that
	// we do not hold is hidden too.
	anySecret   = regexp.MustCompile(signature.Prefix + `([\w+/-]{8,}=*)`)
	urlPassword = regexp.MustCompile(`://(?:\$\{[^}]*\}|[^/:@\s"{])*:([^/\s"]+)@`)
	// dsnPassword is that of Go's MySQL driver.
	dsnPassword = regexp.MustCompile(`\w:([^\s:/]+)@(?:tcp|unix)\(`)
	urlQuery    = regexp.MustCompile(`\?[^\s'"]*=[^\s'"]*`)
)

// span is a part of a text that is to be hidden.
type span struct {
	start, end int
	// added is set for a text that was added, and not just recognised by its shape.
	added bool
	// secret is the signing secret that stands there, if one does.
	secret string
}

// Text returns s without what is hidden, any whsec_ secret, or the password of any URL.
func (h *Hider) Text(s string) string {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.text(s)
}

func (h *Hider) text(s string) string { return blank(s, h.find(s, maxEscapes)) }

// Error is Text for a message of our own. That may quote an address which was
// refused before it could be added, so every query in it is hidden too.
func (h *Hider) Error(err error) string {
	return urlQuery.ReplaceAllStringFunc(h.Text(err.Error()), record.HideQuery)
}

// Holds reports whether s holds a text that was added.
func (h *Hider) Holds(s string) bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.ContainsFunc(h.find(s, maxEscapes), func(found span) bool { return found.added })
}

// HoldsSecret reports whether s holds, in any form, one of the given secrets,
// which must have been added.
func (h *Hider) HoldsSecret(s string, secrets []*signature.Secret) bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, found := range h.find(s, maxEscapes) {
		for _, secret := range secrets {
			if found.secret == secret.Reveal() {
				return true
			}
		}
	}
	return false
}

// find returns what is to be hidden in s, as it stands and under layers of escapes.
func (h *Hider) find(s string, layers int) []span {
	if len(s) < minNamed {
		return nil
	}
	spans := h.findNeedles(s)
	if strings.Contains(s, signature.Prefix) {
		spans = append(spans, findGroup(anySecret, s)...)
	}
	spans = append(spans, findLogins(s)...)
	if layers == 0 {
		return spans
	}
	plain, shifts := unescape(s)
	if len(shifts) == 0 {
		return spans
	}
	for _, found := range h.find(plain, layers-1) {
		found.start, found.end = shifts.original(found.start), shifts.original(found.end)
		spans = append(spans, found)
	}
	return spans
}

func (h *Hider) findNeedles(s string) []span {
	var spans []span
	for end := minNamed; end <= len(s); end++ {
		key := indexKey(s[:end])
		if h.ends[key/64]&(1<<(key%64)) == 0 {
			continue
		}
		for _, n := range h.needles[key] {
			if !n.endsAt(s, end) {
				continue
			}
			if _, isAccount := h.accounts.Load(n.text); !n.isWord || !isAccount {
				spans = append(spans, span{start: end - len(n.text), end: end, added: true, secret: n.secret})
			}
		}
	}
	return spans
}

func (n needle) endsAt(s string, end int) bool {
	before, found := strings.CutSuffix(s[:end], n.text)
	if !found || n.name == "" && len(n.text) >= minAlone {
		return found
	}
	if end < len(s) && isAlphanumeric(s[end]) {
		return false
	}
	if n.name == "" {
		return before == "" || !isAlphanumeric(before[len(before)-1])
	}
	before = strings.TrimRight(before, `"':=> `)
	start := len(before) - len(n.name)
	if start < 0 {
		return false
	}
	// CGI and its heirs write the header X-Api-Key as HTTP_X_API_KEY.
	return strings.EqualFold(strings.ReplaceAll(before[start:], "_", "-"), strings.ReplaceAll(n.name, "_", "-"))
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// findLogins returns the passwords in addresses. A $VARIABLE in their place is none.
func findLogins(s string) []span {
	if !strings.Contains(s, "@") {
		return nil
	}
	spans := append(findGroup(urlPassword, s), findGroup(dsnPassword, s)...)
	return slices.DeleteFunc(spans, func(found span) bool { return loginReference.MatchString(s[found.start:found.end]) })
}

// loginReference is narrower than reference, since a real password may start with a $.
var loginReference = regexp.MustCompile(`^(\$[A-Z_][A-Z\d_]*|\$\{\w+\})$`)

// findGroup returns where the first group of a pattern matches.
func findGroup(pattern *regexp.Regexp, s string) []span {
	var spans []span
	for _, match := range pattern.FindAllStringSubmatchIndex(s, -1) {
		spans = append(spans, span{start: match[2], end: match[3]})
	}
	return spans
}

// blank puts record.Hidden in place of each span, and of those that overlap, once.
func blank(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i, found := range spans {
		if i == 0 || found.start > done {
			out.WriteString(s[done:found.start])
			out.WriteString(record.Hidden)
		}
		done = max(done, found.end)
	}
	return out.String() + s[done:]
}
