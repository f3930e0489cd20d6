package api

import (
	_ "embed" // for the OpenAPI file
	"maps"
	"net/http"
	"slices"
	"strings"
)

//go:embed openapi.yaml
var openAPI string

// route is one operation. openapi.yaml is held to these by a test.
type route struct {
	method, path string
	needs        role
	handle       func(*Server, *call) (reply, error)
	// query lists the parameters that it takes.
	query []string
}

func routes() []route {
	const hook, get, post = "/v1/webhooks/{webhook_id}", http.MethodGet, http.MethodPost
	paged := func(filters ...string) []string { return append(filters, "limit", "cursor") }
	return []route{
		{post, "/v1/webhooks", admin, (*Server).postWebhook, nil},
		{get, "/v1/webhooks", admin, (*Server).listWebhooks, paged()},
		{get, hook, admin, (*Server).getWebhook, nil},
		{http.MethodPatch, hook, admin, (*Server).patchWebhook, nil},
		{http.MethodDelete, hook, admin, (*Server).deleteWebhook, nil},
		{post, hook + "/test", admin, (*Server).postTest, nil},
		{post, hook + "/resume", admin, (*Server).postResume, nil},
		{post, hook + "/rotate-secret", admin, (*Server).postRotate, nil},
		{post, hook + "/revoke-previous-secret", admin, (*Server).postRevoke, nil},
		{get, hook + "/deliveries", admin, (*Server).listDeliveries, paged("state", "event_id")},
		{get, hook + "/deliveries/{delivery_id}", admin, (*Server).getDelivery, nil},
		{post, hook + "/deliveries/{delivery_id}/redeliver", admin, (*Server).postRedeliver, nil},
		{get, "/v1/webhook-events", admin, (*Server).listEvents, paged("type", "created_since")},
		{get, "/v1/webhook-events/{event_id}", admin, (*Server).getEvent, nil},
		{get, "/v1/cards/{id}", reader, getObject("card"), nil},
		{get, "/v1/questions/{id}", reader, getObject("question"), nil},
		{post, "/sim/events", admin, (*Server).postEvents, nil},
		{get, "/sim/clock", admin, (*Server).getClock, nil},
		{post, "/sim/clock", admin, (*Server).postClock, nil},
		{get, "/sim/api", admin, (*Server).getScript, nil},
		{post, "/sim/api", admin, (*Server).postScript, nil},
		{http.MethodDelete, "/sim/cards/{id}", admin, deleteObject("card"), nil},
		{http.MethodDelete, "/sim/questions/{id}", admin, deleteObject("question"), nil},
		{post, "/sim/pause", admin, (*Server).postPauseAll, nil},
		{post, "/sim/resume", admin, (*Server).postResumeAll, nil},
		{post, "/sim/reset", admin, (*Server).postReset, nil},
		{get, "/sim/stream", admin, (*Server).getStream, nil},
		{get, "/openapi.yaml", reader, (*Server).getOpenAPI, nil},
		{get, "/healthz", anyone, (*Server).getHealth, nil},
	}
}

func (s *Server) handler() http.Handler {
	byPath := map[string]map[string]route{"/": nil}
	for _, r := range routes() {
		if byPath[r.path] == nil {
			byPath[r.path] = map[string]route{}
		}
		byPath[r.path][r.method] = r
	}
	mux := http.NewServeMux()
	for path, methods := range byPath {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			c := &call{Request: r, w: w}
			answer, err := s.dispatch(c, methods)
			if err != nil {
				answer = refuse(err)
			}
			if s.config.OnCall != nil && c.isSursaCall() {
				s.config.OnCall(r.Method, r.URL.Path, answer.status)
			}
			answer.write(w)
		})
	}
	return mux
}

func (s *Server) dispatch(c *call, methods map[string]route) (reply, error) {
	if c.isSursaCall() {
		if err := s.followScript(c); err != nil {
			return reply{}, err
		}
	}
	has := s.roleOf(c.Request)
	method := c.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	r, ok := methods[method]
	switch {
	case has == anyone && (!ok || r.needs > anyone):
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		return reply{}, unauthorized.errorf(`the API key is missing or wrong: send "Authorization: Bearer KEY"`)
	case methods == nil:
		return reply{}, notFound.errorf("there is nothing at %.200q: /openapi.yaml lists the paths", c.URL.Path)
	case !ok:
		allowed := strings.Join(slices.Sorted(maps.Keys(methods)), ", ")
		c.w.Header().Set("Allow", allowed)
		return reply{}, wrongMethod.errorf("this path takes %s, not %.20s", allowed, c.Method)
	case has < r.needs:
		return reply{}, forbidden.errorf("this needs a key with the role admin and the scope webhooks:manage, and yours is read-only")
	}
	if r.needs > anyone {
		if err := c.parseQuery(r.query); err != nil {
			return reply{}, err
		}
	}
	return r.handle(s, c)
}

func (*Server) getHealth(*call) (reply, error) {
	return reply{http.StatusOK, map[string]string{"status": "ok"}}, nil
}

func (*Server) getOpenAPI(c *call) (reply, error) {
	c.w.Header().Set("Content-Type", "application/yaml")
	return reply{http.StatusOK, verbatim(openAPI)}, nil
}
