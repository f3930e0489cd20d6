package scenarios

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sursa-sim/sursa-sim/internal/tree"
)

// faults are files with one mistake, each with the start of its error. The
// schema can see those that are marked too.
var faults = []struct {
	source, err string
	schema      bool
}{
	{"", `1: the file is empty`, true},
	{"nme: x", `1: in a scenario: unknown key "nme": did you mean "name"?`, true},
	{"name: x", `1: a scenario needs "steps"`, true},
	{"- send: card.published", `1: a scenario is a map`, true},
	{"steps: []", `1: steps is an empty list`, true},
	{"steps:\n  send: card.published", `2: steps takes a list, not a map`, true},
	{"steps:\n- card.published", `2: a step is a map`, true},
	{"steps:\n- sned: card.published", `2: in a step: unknown key "sned": did you mean "send"?`, true},
	{"steps:\n- send: card.publised", `2: unknown event "card.publised": did you mean "card.published"?`, false},
	{"steps:\n- send:", `2: send takes text, not nothing`, true},
	{"steps:\n- send: card.published\n  advance: 1h", `3: a step does one thing`, false},
	{"steps:\n- send: card.published\n  signature: forged", `3: "signature" goes with request`, false},
	{"steps:\n- send: card.published\n  expect:\n    atempts: 1", `4: in expect: unknown key "atempts": did you mean "attempts"?`, true},
	{"steps:\n- send: card.published\n  expect: {attempts: many}", `3: attempts takes a whole number from 0 to 9, not "many"`, true},
	{"steps:\n- send: card.published\n  expect: {delivery: sucseeded}", `3: unknown delivery "sucseeded": did you mean "succeeded"?`, true},
	{"steps:\n- send: card.published\n  expect: {status: 20}", `3: unknown status "20"`, true},
	{"steps:\n- send: card.published\n  expect: {}", `3: expect expects nothing`, true},
	{"steps:\n- send: card.published\n  expect: {waits: 2h..1h}", `3: waits takes a range`, false},
	{"steps:\n- send: card.published\n  inject: [duplicat]", `3: unknown injection "duplicat": did you mean "duplicate"?`, true},
	{"steps:\n- send: card.published\n  inject: reorder", `3: reorder needs two events`, false},
	{"steps:\n- send: card.published\n  set:\n    data.a: 1\n    orgid: 7", `5: cannot set orgid: unknown field "orgid": did you mean "org_id"?`, false},
	{"steps:\n- send: card.published\n  to: other", `3: unknown webhook "other"`, false},
	{"steps:\n- {send: card.published, as: first}\n- redeliver: frist", `3: unknown name "frist": did you mean "first"?`, false},
	{"steps:\n- {send: card.published, as: a}\n- {send: card.published, as: a}", `3: the name "a" is taken by the step at line 2`, false},
	{"steps:\n- {request: card.published, as: a}\n- redeliver: a", `3: only what a send has queued`, false},
	{"steps:\n- {request: card.published, expect: {attempts: 1}}", `2: a request makes no delivery`, false},
	{"steps:\n- expect: {handled: 1}", `2: no event has been sent yet`, false},
	{"steps:\n- advance: 1h", `2: no step sends anything`, false},
	{"steps:\n- advance: 4", `2: "4" is not a duration`, true},
	{"steps:\n- resume: false", `2: resume takes true, not "false"`, true},
	{"steps:\n- rotate: 8d", `2: an overlap is at most 168 hours`, false},
	{"steps:\n- {request: default, timestamp: 6m}", `2: timestamp takes a shift`, true},
	{"steps:\n- {request: default, headers: {A: \"b\\r\\nC: d\"}}", `2: the value of the header A holds a line break`, false},
	{"webhooks: [{path: \"http://example.com/\"}]", `1: the path`, true},
	{"steps:\n- send: [a\n- b: {", `3: not valid YAML`, false},
	{"steps:\n\t- send: card.published", `2: not valid YAML`, false},
	{"name: a\nname: b", `2: the key "name" is given twice`, false},
	{"steps: *nowhere", `1: not valid YAML: unknown anchor 'nowhere'`, false},
	{"steps: &a [*a]", `1: the alias *a has no anchor`, false},
	{"steps:\n- {send:[default]}", `2: not valid YAML: put a space`, false},
	{"steps:\n- {send:'a, b'}", `2: not valid YAML: put a space`, false},
	{"name: a\nsteps\nstage: 1", `2: not valid YAML`, false},
	{"name: [" + strings.Repeat("a,", 1<<20), `1: the file is over the limit of 1000000 lines and commas`, false},
	{"name: a\n---\nname: b", `3: a second YAML document`, false},
	{"name: " + strings.Repeat("[", 1<<20), `1: the nesting is over the limit`, false},
	{"name:\n" + strings.Repeat("- ", 1<<19), `2: the nesting is over the limit`, false},
	{"a: &a [x,x,x,x,x,x,x,x,x]\n" + laughs(), `7: with its aliases written out`, false},
	{"needs: [databse]", `1: unknown needs "databse"`, true},
	{"stage: -1", `1: stage takes a whole number`, true},
	{"steps:\n- {send: default, order: every}", `2: "order" goes with request`, false},
	{"steps:\n- {request: default, order: random}", `2: unknown order "random"`, true},
	{"steps:\n- {send: default, as: a}\n- {request: a, count: 2}", `3: "count" is for a new event`, false},
	{"steps:\n- {send: default, after: every}", `2: after takes one event`, false},
	{"steps:\n- {send: default, after: card.publised}", `2: unknown event "card.publised"`, false},
	{"steps:\n- {send: default, after: default, card: a}", `2: "after" makes new cards`, false},
	{"steps:\n- {send: default, vary: [nul]}", `2: unknown vary "nul": did you mean "null"?`, true},
	{"steps:\n- {send: default, vary: empty, card: a}", `2: "vary" makes new cards`, false},
	{"steps:\n- {send: default, vary: [null, empty, absent], pad: 1MiB, count: 100}", `2: the scenario's events are over the limit`, false},
	{"steps:\n- {send: [default, default], count: 100001}", `2: the scenario is over the limit of 200000 deliveries`, false},
	{"steps:\n- {request: default, fault: {do: cut}}", `2: "fault" goes with send`, false},
	{"steps:\n- {send: every, fault: {do: cut}}", `2: a fault goes with a send of one event`, false},
	{"steps:\n- {send: default, fault: {do: cut}, wait: false}", `2: a fault makes its own cards`, false},
	{"steps:\n- {send: default, fault: {do: cut}, card: new}", `2: a fault makes its own cards`, false},
	{"steps:\n- {send: default, fault: {at: 2}}", `2: a fault needs "do"`, true},
	{"steps:\n- {send: default, fault: {do: kil}}", `2: unknown do "kil": did you mean "kill"?`, true},
	{"steps:\n- {send: default, fault: {do: 99}}", `2: "99" is not an answer`, true},
	{"steps:\n- {send: default, fault: {do: [cut, 503]}}", `2: cut and 503 come at different points`, false},
	{"steps:\n- {send: default, fault: {do: 503, at: start}}", `2: 503 cannot be "at: start"`, false},
	{"steps:\n- {send: default, fault: {do: [cut, kill]}}", `2: cut and kill come at different points`, false},
	{"steps:\n- {send: default, fault: {do: kill, at: start}}", `2: kill cannot be "at: start"`, false},
	{"steps:\n- {send: default, fault: {do: cut, at: answer}}", `2: cut cannot be "at: answer"`, false},
	{"steps:\n- {send: default, fault: {do: down, at: 2ms}}", `2: down cannot be "at: 2ms"`, false},
	{"steps:\n- {send: default, fault: {do: cut, meanwhile: copy}}", `2: "meanwhile" goes only with hold`, false},
	{"steps:\n- {send: default, fault: {do: hold, meanwhile: older}}", `2: unknown meanwhile "older"`, true},
	{"steps:\n- {send: default, fault: {do: cut, at: 0}}", `2: at takes a whole number from 1`, false},
	{"steps:\n- {send: default, fault: {do: cut, in: hooks}}", `2: hooks can only take a dependency down`, false},
	{"steps:\n- sleep: 61m", `2: a sleep is at most 1h`, false},
	{"steps:\n- hook: ''", `2: hook takes a name`, false},
	{"steps:\n- delete: a", `2: unknown name "a"`, false},
	{"steps:\n- api: {page: 0}", `2: page takes a whole number`, true},
	{"steps:\n- restart: false", `2: restart takes true, not "false"`, true},
	{"steps:\n- restart: hup", `2: restart takes true, term, rolling, worker, or a map`, true},
	{"steps:\n- restart: {signal: hup}", `2: unknown signal "hup"`, true},
	{"steps:\n- restart: {worker: 0}", `2: worker takes a whole number`, true},
	{"steps:\n- resume: no", `2: resume takes true, not "no"`, true},
	{"steps:\n- expect: {calls: 1}", `2: no event has been sent yet`, false},
	{"steps:\n- expect: {state: none}", `2: no event has been sent yet`, false},
	{"steps:\n- expect: {whole_run: fine}", `2: unknown whole_run "fine"`, true},
	{manyKeys(), `1001: a map is over the limit of 1000 keys`, false},
}

func laughs() (s string) {
	for c := 'b'; c <= 'z'; c++ {
		s += fmt.Sprintf("%c: &%c [%s*%c]\n", c, c, strings.Repeat(fmt.Sprintf("*%c,", c-1), 8), c-1)
	}
	return s
}

func manyKeys() string {
	var b strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&b, "k%d: v\n", i)
	}
	return b.String()
}

func TestFaultsNameTheirLine(t *testing.T) {
	for _, c := range faults {
		if _, err := (Library{}).Parse("f.yaml", []byte(c.source)); err == nil || !strings.HasPrefix(err.Error(), "f.yaml:"+c.err) {
			t.Errorf("%.80q\n got %v\nwant f.yaml:%s", c.source, err, c.err)
		}
	}
}

func TestValuesKeepTheirOrderAndDigits(t *testing.T) {
	sc := parse(t, `
steps:
- &first
  send: Card.Published
  set: { data.x: { z: 1.50, a: 12345678901234567890123, b: 007, c: "1", d: [~, TRUE] } }
- <<: *first
  send: card.updated`)
	for i, eventType := range []string{"card.published", "card.updated"} {
		e := sc.Steps[i].Stories[0][0].Template.New()
		if e.Type != eventType || !strings.Contains(e.Data, `"x":{"z":1.50,"a":12345678901234567890123,"b":"007","c":"1","d":[null,true]}`) {
			t.Error(e.Type, e.Data)
		}
	}
}

func parse(t *testing.T, source string) *Scenario {
	t.Helper()
	sc, err := Library{}.Parse("f.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return sc
}

func TestLoad(t *testing.T) {
	const clean = "name: Возврат\n\nsteps:\n  - send: card.published\n"
	utf16 := []byte{0xff, 0xfe}
	for _, c := range clean {
		utf16 = append(utf16, byte(c), byte(c>>8))
	}
	dir := t.TempDir()
	for name, source := range map[string]string{
		"bom.yaml": "\ufeff" + clean, "sub/crlf.YML": strings.ReplaceAll(clean, "\n", "\r\n"), "utf16.yaml": string(utf16),
		"node_modules/x.yaml": "[", ".github/ci.yml": "[", "notes.txt": "[",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(source), 0o600) != nil {
			t.Fatal(name, err)
		}
	}
	all, err := Library{}.Load(dir, filepath.Join(dir, "bom.yaml"))
	var got []string
	for _, sc := range all {
		got = append(got, fmt.Sprint(sc.ID, " ", sc.Name, " ", sc.Steps[0].Line))
	}
	if want := []string{"bom Возврат 4", "sub/crlf Возврат 4", "utf16 Возврат 4"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("%q, %v", got, err)
	}
	if _, err := (Library{}).Load(t.TempDir()); err == nil || !strings.Contains(err.Error(), "no scenario found") {
		t.Errorf("an empty folder: %v", err)
	}
}

// shipped returns every scenario in the project.
func shipped(tb testing.TB) map[string][]byte {
	sources := map[string][]byte{}
	for root, pattern := range map[fs.FS][]string{builtin: {"builtin/*/*.yaml", "builtin/*/*/*.yaml"}, os.DirFS(".."): {"examples/scenarios/*.yaml", "scenarios/testdata/*.yaml"}} {
		for _, pattern := range pattern {
			files, _ := fs.Glob(root, pattern)
			if len(files) == 0 {
				tb.Fatal("no files in", pattern)
			}
			for _, file := range files {
				sources[file], _ = fs.ReadFile(root, file)
			}
		}
	}
	return sources
}

// testdata/v1.yaml uses every key of the first release, and is never edited.
func TestAFileOfTheFirstReleaseStillOpens(t *testing.T) {
	sc := parse(t, string(shipped(t)["scenarios/testdata/v1.yaml"]))
	if want := []Need{NeedHandled, NeedState, NeedExec, NeedReconcile}; len(sc.Steps) != 21 || !slices.Equal(sc.Uses(), want) {
		t.Errorf("%d steps, which use %v", len(sc.Steps), sc.Uses())
	}
}

func TestSchemaAgreesWithTheParser(t *testing.T) {
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(Schema()))
	compiler := jsonschema.NewCompiler()
	if err != nil || compiler.AddResource("schema.json", doc) != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("schema.json")
	validate := func(source []byte) error {
		root, err := tree.Parse(string(source))
		if err != nil {
			t.Fatal(err)
		}
		value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(root.AppendJSON(nil)))
		return schema.Validate(value)
	}
	for file, source := range shipped(t) {
		if _, err := (Library{}).Parse(file, source); err != nil || validate(source) != nil {
			t.Errorf("%s: parser: %v; schema: %v", file, err, validate(source))
		}
	}
	for _, c := range faults {
		if c.schema && validate([]byte(c.source)) == nil {
			t.Errorf("the schema accepts %q", c.source)
		}
	}
	for _, step := range []string{
		"resume: yes", "resume: 'True'", "rotate: Yes", "restart: yes", "restart: {worker: yes}", "restart: SIGTERM",
		"send: default, lost: no", "send: default, wait: NO", "expect: {handled: yes, serving: yes}", "answers: 429:30",
		"send: default, vary: null", "send: default, expect: {waits: 0}",
	} {
		source := "plain: yes\nsteps:\n- test: true\n- {" + step + "}"
		parse(t, source)
		if err := validate([]byte(source)); err != nil {
			t.Errorf("%s: %v", step, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, source := range shipped(f) {
		f.Add(source)
	}
	for _, c := range faults {
		if len(c.source) < 1000 {
			f.Add([]byte(c.source))
		}
	}
	located := regexp.MustCompile(`^f\.yaml:\d+: \S`)
	f.Fuzz(func(t *testing.T, source []byte) {
		sc, err := Library{}.Parse("f.yaml", source)
		if err != nil {
			if !located.MatchString(err.Error()) {
				t.Fatal(err)
			}
			return
		}
		if _, err := (Library{}).Parse("written.yaml", sc.YAML()); err != nil {
			t.Fatalf("%v in\n%s", err, sc.YAML())
		}
	})
}
