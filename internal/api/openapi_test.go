package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sursa-sim/sursa-sim/internal/tree"
)

type operation struct {
	Source      string `json:"x-source"`
	Security    *[]map[string]any
	Parameters  []parameter
	RequestBody *struct{}
	Responses   map[string]struct {
		Ref     string `json:"$ref"`
		Content map[string]any
	}
	pointer string
}

type parameter struct {
	Ref      string `json:"$ref"`
	Name, In string
}

type specification struct {
	operations map[string]*operation // by pattern, such as "GET /healthz"
	parameters map[string]parameter
	mux        *http.ServeMux
	mu         sync.Mutex
	compiler   *jsonschema.Compiler
}

func openAPIAsJSON() []byte { return must(tree.Parse(openAPI)).AppendJSON(nil) }

var spec = sync.OnceValue(func() *specification {
	source := openAPIAsJSON()
	var file struct {
		Paths      map[string]map[string]json.RawMessage
		Components struct{ Parameters map[string]parameter }
	}
	must(0, json.Unmarshal(source, &file))
	s := &specification{operations: map[string]*operation{}, parameters: file.Components.Parameters, mux: http.NewServeMux(), compiler: jsonschema.NewCompiler()}
	s.compiler.AssertFormat()
	must(0, s.compiler.AddResource("urn:api", must(jsonschema.UnmarshalJSON(bytes.NewReader(source)))))
	for path, item := range file.Paths {
		delete(item, "parameters")
		for method, raw := range item {
			op := &operation{pointer: "#/paths/" + strings.ReplaceAll(path, "/", "~1") + "/" + method}
			must(0, json.Unmarshal(raw, op))
			s.operations[strings.ToUpper(method)+" "+path] = op
			s.mux.Handle(strings.ToUpper(method)+" "+path, http.NotFoundHandler())
		}
	}
	return s
})

func (s *specification) validate(pointer, body string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(body))
	if err != nil {
		return err
	}
	return must(s.compiler.Compile("urn:api" + pointer + "/content/application~1json/schema")).Validate(value)
}

// conforms holds an answer, and the body that it accepted, to the OpenAPI file.
func conforms(call, sent string, a answer) error {
	s := spec()
	if a.status >= 400 {
		return s.validate("#/components/responses/Error", a.body)
	}
	method, path, _ := strings.Cut(call, " ")
	_, pattern := s.mux.Handler(must(http.NewRequest(method, path, nil)))
	op, status := s.operations[pattern], strconv.Itoa(a.status)
	response, ok := op.Responses[status]
	if !ok {
		return fmt.Errorf("%s does not list %s", pattern, status)
	}
	if op.RequestBody != nil && json.Valid([]byte(sent)) {
		if err := s.validate(op.pointer+"/requestBody", sent); err != nil {
			return err
		}
	}
	switch mediaType := a.header.Get("Content-Type"); {
	case mediaType == "application/json":
		return s.validate(cmp.Or(response.Ref, op.pointer+"/responses/"+status), a.body)
	case response.Ref != "" || len(response.Content) > 0 && response.Content[mediaType] == nil:
		return fmt.Errorf("%s does not answer with %q", pattern, mediaType)
	}
	return nil
}

func TestTheOpenAPIFileListsExactlyTheRoutes(t *testing.T) {
	if listed := len(spec().operations); listed != len(routes()) {
		t.Errorf("%d operations for %d routes", listed, len(routes()))
	}
	for _, r := range routes() {
		op := spec().operations[r.method+" "+r.path]
		if op == nil {
			t.Fatalf("%s %s is not listed", r.method, r.path)
		}
		var query []string
		for _, p := range op.Parameters {
			if p.Ref != "" {
				p = spec().parameters[strings.TrimPrefix(p.Ref, "#/components/parameters/")]
			}
			if p.In == "query" {
				query = append(query, p.Name)
			}
		}
		needs := admin
		if op.Security != nil {
			needs = map[int]role{0: anyone, 2: reader}[len(*op.Security)]
		}
		sources := []string{"simulator"}
		if strings.HasPrefix(r.path, "/v1/") {
			sources = []string{"guide", "assumed"}
		}
		if !slices.Equal(query, r.query) || needs != r.needs || !slices.Contains(sources, op.Source) {
			t.Errorf("%s %s is listed with the query %v, the role %d and the source %q", r.method, r.path, query, needs, op.Source)
		}
	}
}

func TestTheOpenAPIFileIsServedAndCanFail(t *testing.T) {
	r := start(t, setup{})
	r.is(r.get("/openapi.yaml").body == openAPI, true)
	path, _ := r.register(newInbox(t).URL, "")
	a := r.get(path)
	a.body = strings.Replace(a.body, "{", `{"secret":"whsec_x",`, 1)
	if conforms("GET "+path, "", a) == nil {
		t.Error("a webhook that shows its secret conforms")
	}
}

// These forms are valid OpenAPI 3.1, but openapi-typescript makes wrong types of them.
func TestTheOpenAPIFileAvoidsWhatClientGeneratorsMisread(t *testing.T) {
	var visit func(path string, node any)
	visit = func(path string, node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				visit(path, item)
			}
		case map[string]any:
			switch {
			case node["$ref"] != nil && len(node) > 1:
				t.Errorf("%s: what stands beside a $ref is dropped: use allOf", path)
			case node["default"] != nil && strings.Contains(path, "/properties/"):
				t.Errorf("%s: a member with a default becomes required: describe the default", path)
			case node["type"] == "object" && node["properties"] == nil && node["additionalProperties"] == nil:
				t.Errorf("%s: an object with no members must be empty: add additionalProperties", path)
			}
			for key, value := range node {
				visit(path+"/"+key, value)
			}
		}
	}
	var file any
	must(0, json.Unmarshal(openAPIAsJSON(), &file))
	visit("#", file)
}
