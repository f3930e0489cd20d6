package detect

import "regexp"

// readNext takes the server for development, since `next start` needs a build.
func readNext(a *app, m manifest, run string) {
	if a.Exec != "" {
		return
	}
	a.Exec = "npx next dev"
	if dev := m.script("dev"); dev != "" {
		a.Exec = run + "dev"
		if port := portOption.FindStringSubmatch(dev); port != nil {
			a.Port = port[2]
		}
	}
}

var (
	nextRoute  = regexp.MustCompile(`^(?:src/)?(?:app(/.*)/route|pages(/api/.*?)(?:/index)?)\.[jt]s$`)
	routeGroup = regexp.MustCompile(`/\([^/]*\)`)
)

// nextRoutes returns the routes that Next.js makes of the names of files.
func nextRoutes(a *app) []string {
	var paths []string
	for _, f := range a.code {
		if m := nextRoute.FindStringSubmatch(f.path); m != nil {
			paths = append(paths, routeGroup.ReplaceAllString(m[1]+m[2], ""))
		}
	}
	return paths
}
