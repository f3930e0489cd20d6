package detect

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// route has the path, and the rest of the line, in post "a", path("a", app.post("/a",
	// HandleFunc("POST /a" and @PostMapping("/a".
	route = regexp.MustCompile(`\b(?:[Pp]ost|POST|path|route|Handle|HandleFunc|PostMapping)[ (]\s*(?:(?:value|path)\s*=\s*)?["'](?:POST )?([\w/-]*)["'](.*)`)
	// forSursa fits a route for Sursa, and anyHook one for some sender of webhooks.
	forSursa = regexp.MustCompile(`(?i)sursa|(^|[^a-z])kb([^a-z]|$)`)
	anyHook  = regexp.MustCompile(`(?i)hooks?/?$`)
	slashes  = regexp.MustCompile(`/+`)
)

// findRoute sets Path, if only one route looks like that for Sursa.
func (a *app) findRoute() {
	paths := nextRoutes(a)
	for _, f := range a.code {
		for _, m := range route.FindAllStringSubmatchIndex(f.text, -1) {
			path, rest := f.text[m[2]:m[3]], f.text[m[4]:m[5]]
			if strings.Contains(rest, "include(") { // Django's prefix of other routes
				continue
			}
			if a.routePrefix != nil {
				path = a.routePrefix(f, m[0]) + path
			}
			paths = append(paths, slashes.ReplaceAllString("/"+path, "/"))
		}
	}
	slices.Sort(paths)
	for _, pattern := range []*regexp.Regexp{forSursa, anyHook} {
		fitting := slices.DeleteFunc(slices.Compact(slices.Clone(paths)), func(path string) bool { return !pattern.MatchString(path) })
		if len(fitting) == 1 {
			a.Path = fitting[0]
			return
		}
	}
}

// findPort sets Port for an app whose code does not read $PORT, by a pattern for its own.
func (a *app) findPort(pattern string) {
	if strings.Contains(a.Exec, "$PORT") || slices.ContainsFunc(a.code, func(f file) bool { return readsPort.MatchString(f.text) }) {
		return
	}
	for _, f := range a.code {
		if port := last(pattern, f.text); port != "" {
			a.Port = port
		}
	}
}

var (
	readsPort = regexp.MustCompile(`\bPORT\b`)
	eventType = regexp.MustCompile(`["']([a-z]+\.[a-z_]+)["']`)
)

func (a *app) findEvents() {
	for _, f := range a.code {
		if strings.Contains(f.text, "card.") {
			for _, m := range eventType.FindAllStringSubmatch(f.text, -1) {
				a.Events = append(a.Events, m[1])
			}
		}
	}
}
