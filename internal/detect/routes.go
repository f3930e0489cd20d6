package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// route has the router, the path and the rest of the line, in post "a", resource :a, path("a",
	// app.post("/a", HandleFunc("POST /a" and @PostMapping("/a"), whose path may be left out.
	route = regexp.MustCompile(`(?:(\w+)\.)?\b(?:(?:[Pp]ost|POST|path|route|resources?|Handle|HandleFunc|PostMapping)[ (]\s*(?:(?:value|path)\s*=\s*)?` +
		`(?:["'](?:POST )?([\w/-]*)["']|:(\w+))|PostMapping\b)(.*)`)
	// routeBlock has the prefix in namespace :a, scope path: "a", Route::prefix("a") and r.Route("/a".
	routeBlock = regexp.MustCompile(`(?:^\s*(?:namespace|scope)[ (]+(?:.*\bpath: )?[:"']|\b(?:prefix|Route)\(["'])([\w/-]+)`)
	// likelyRoutes fit a route for Sursa, the surest first.
	likelyRoutes = []*regexp.Regexp{
		regexp.MustCompile(`(?i)sursa`),
		regexp.MustCompile(`(?i)(sursa|\bkb).*hook|hook.*(sursa|kb\b)`),
		regexp.MustCompile(`(?i)(hooks?|/kb)/?$`),
	}
)

// findRoute sets Path, if only one route looks like that for Sursa.
func (a *app) findRoute() {
	paths := nextRoutes(a)
	for _, f := range a.code {
		paths = append(paths, a.routesIn(f)...)
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	for _, pattern := range likelyRoutes {
		fitting := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !pattern.MatchString(path) })
		if len(fitting) == 1 {
			a.Path = fitting[0]
			return
		}
	}
}

// routesIn returns the whole path of each route that a file declares.
func (a *app) routesIn(f file) []string {
	var paths []string
	mount := sync.OnceValue(func() string { return a.mountOf(f) })
	for _, at := range route.FindAllStringIndex(f.text, -1) {
		m := route.FindStringSubmatch(f.text[at[0]:at[1]])
		router, own, rest := m[1], m[2]+m[3], m[4]
		if strings.Contains(rest, "include(") { // Django's prefix of other routes
			continue
		}
		parts := slices.Concat([]string{"/", mount(), groupPrefix(f.text[:at[0]], router)}, enclosing(f.text, at[0], routeBlock), []string{own})
		whole := path.Join(parts...)
		if strings.HasSuffix(mount()+own, "/") && own != "/" { // Django tells a/ from a
			whole += "/"
		}
		paths = append(paths, whole)
	}
	return paths
}

// groupPrefix returns the prefix of a router that the code before has made, as in
// v1 := api.Group("/v1") or router = APIRouter(prefix="/v1").
func groupPrefix(before, router string) string {
	if router == "" {
		return ""
	}
	made := regexp.MustCompile(`\b` + router + `\s*:?=\s*(?:(\w+)\.Group\(|[\w.]+\(.*prefix=)["']([\w/-]+)`)
	places := made.FindAllStringIndex(before, -1)
	if places == nil {
		return ""
	}
	at := places[len(places)-1][0]
	m := made.FindStringSubmatch(before[at:])
	return path.Join(groupPrefix(before[:at], m[1]), m[2])
}

// enclosing returns the names of the blocks around a place, the outermost first.
// It goes by indentation.
func enclosing(text string, at int, opener *regexp.Regexp) []string {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	start := strings.LastIndexByte(text[:at], '\n') + 1
	depth := indent(text[start:])
	var names []string
	for depth > 0 && start > 0 {
		end := start - 1
		start = strings.LastIndexByte(text[:end], '\n') + 1
		line := text[start:end]
		if strings.TrimSpace(line) == "" || indent(line) >= depth {
			continue
		}
		depth = indent(line)
		if m := opener.FindStringSubmatch(line); m != nil {
			names = slices.Insert(names, 0, m[1])
		}
	}
	return names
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
