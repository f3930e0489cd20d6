package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"

	"github.com/sursa-sim/sursa-sim/internal/tree"
)

func newProject(t *testing.T, content string) desk {
	d := newDesk(t)
	d.Setenv("SURSA_WEBHOOK_SECRET", deskSecret)
	d.write("sursa-sim.yaml", content)
	return d
}

// request returns what send would put on the wire.
func (d desk) request(flags ...string) string {
	d.Helper()
	return d.run(0, "", append([]string{"send", "card.published", "--print", "http"}, flags...)...)
}

func TestTheProjectFileLiesUnderEverythingElse(t *testing.T) {
	d := newProject(t, "to: 1/file\nexec: not a key of send\n")
	d.says(d.request(), "POST /file ")
	d.says(d.request("--config", ""), "POST /sursa ")
	d.write(".env", "SURSA_SIM_TO=1/dotenv")
	d.says(d.request(), "POST /dotenv ")
	d.Setenv("SURSA_SIM_TO", "1/environment")
	d.says(d.request(), "POST /environment ")
	d.says(d.request("--to", "1/flag"), "POST /flag ")
}

func TestAFlagReplacesAListButOnlyItsEntryOfAMap(t *testing.T) {
	d := newProject(t, "header:\n  X-One: file\n  X-Two: file\nonly: timestamp/stale, timestamp/future\n")
	if got := d.request("-H", "x-one: flag"); !strings.Contains(got, "X-Two: file") || !strings.Contains(got, "x-one: flag") || strings.Contains(got, "One: file") {
		t.Errorf("the headers are\n%s", got)
	}
	d.says(d.run(0, "", "check", "--list"), "timestamp/stale", "timestamp/future")
	if got := d.run(0, "", "check", "--list", "--only", "rotation"); strings.Contains(got, "timestamp/") {
		t.Errorf("the file's list is still there:\n%s", got)
	}
}

func TestTheProjectFileIsReadAsPeopleSaveIt(t *testing.T) {
	const plain = "to: 1/file\nheader:\n  X-One: я\npayload: thin\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, "\n", "\r\n"))
	for _, saved := range []string{plain, "\ufeff" + plain, wide, "---\n\nTO: 1/file # here\nHeader: ['X-One: я']\nworker:\nstrict: Yes\npayload: Thin"} {
		d := newProject(t, saved)
		got := d.request()
		if d.says(got, "POST /file ", "X-One: я"); strings.Contains(got, `"data"`) {
			t.Errorf("%q gave a full body", saved)
		}
	}
	d := newDesk(t)
	d.write("sursa-sim.yml", plain)
	d.says(d.request("--secret", deskSecret), "POST /file ")
}

func TestAWrongProjectFileIsRefusedAtItsLine(t *testing.T) {
	for content, want := range map[string]string{
		"to: 1\nworkers: [a]":               `sursa-sim.yaml:2: unknown key "workers": did you mean "worker"?`,
		"config: other.yaml":                `sursa-sim.yaml:1: unknown key "config"`,
		"to: 1\nTo: 2":                      `sursa-sim.yaml:2: the key "to" is given twice`,
		"\nsecret: " + deskSecret:           "sursa-sim.yaml:2: secret: this file is shared",
		"api-key: hunter2hunter2":           "sursa-sim.yaml:1: api-key: this file is shared",
		"env: {KB: " + deskSecret + "}":     "sursa-sim.yaml:1: env: this file is shared",
		"exec: [node, server.js]":           "sursa-sim.yaml:1: exec: write one value",
		"worker:\n  - echo a: hunter2":      "sursa-sim.yaml:1: worker: write text here",
		"strict: maybe":                     "sursa-sim.yaml:1: strict: write true or false",
		"to: 1\nsettle: soon":               "sursa-sim.yaml:2: settle:",
		"to: 1\nenv: [a":                    "sursa-sim.yaml:2: not valid YAML",
		"env:\n\tA: b":                      "sursa-sim.yaml:2: not valid YAML: indent with spaces",
		"to:\u00a0a\nexec: b":               "no-break space",
		"npm start":                         "sursa-sim.yaml:1: write a key and its value",
		"steps: []":                         "it is a scenario",
		"to: ftp://a":                       "--to is set at sursa-sim.yaml:1",
		"to: 1\nskip: timestamp/stael":      "--skip is set at sursa-sim.yaml:2",
		"to: 1\njunit: sursa-sim.yaml":      "the project file and --junit name the same file",
		"to: 1\nheader: 'X-Key: [hidden]'":  "put the real value",
		strings.Repeat("# a line\n", 1<<17): "limit",
	} {
		d := newProject(t, content)
		got := d.run(2, "", "check")
		if d.says(got, want); strings.Contains(got, "hunter2") || strings.Contains(got, deskSecret) || d.read("sursa-sim.yaml") != content {
			t.Errorf("%.80q was changed, or shown in\n%s", content, got)
		}
	}
	d := newDesk(t)
	d.says(d.run(2, "", "check", "--config", "missing.yaml"), "missing.yaml")
}

func TestARunNamesItsProjectFileAndRepeatsOnlyWhatWasTyped(t *testing.T) {
	d := newProject(t, "")
	url, _ := d.inbox(takeAll)
	d.write("sursa-sim.yaml", "to: "+url+"\nstrict: true\njournal: run.jsonl\nheader: {Authorization: Bearer hunter2hunter2}\n")
	got := d.run(1, "", "check", "--only", "timestamp/stale", "--seed", "7", "--strict=false", "-H", "Accept: a")
	d.says(got, "with sursa-sim.yaml", "sursa-sim check --only timestamp/stale --strict=false --header 'Accept: a' --seed 7")
	if d.says(d.read("run.jsonl"), `"config":"sursa-sim.yaml"`); strings.Contains(got+d.read("run.jsonl"), "hunter2") {
		t.Error("the file's credential was shown")
	}
}

func TestRunTakesNoProjectFileForAScenario(t *testing.T) {
	d := newProject(t, "skip: [dependency/repeat, of-another-folder]\nonly: signature\n")
	d.says(d.run(2, "", "run", ".", "--dry-run"), "is no scenario")
	d.write("first.yaml", "steps:\n  - send: card.published\n")
	d.says(d.run(0, "", "run", "first.yaml", "sursa-sim.yaml", "--dry-run"), "1 scenario is valid")
	d.write("ci.yaml", "strict: true\n")
	d.says(d.run(0, "", "run", ".", "--dry-run", "--config", filepath.FromSlash("./ci.yaml")), "1 scenario is valid")
}

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	d := newProject(t, "")
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(d.run(0, "", "init", "--schema")))
	if _, wrote := os.Stat(".env"); err != nil || wrote == nil {
		t.Fatalf("the schema is not JSON (%v), or .env was written", err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("project.json", document); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("project.json")
	for content, code := range map[string]int{
		"": 0, "to: 3000": 0, "worker: a": 0, "worker: [a, b]": 0, "env: {A: 1, B: }": 0, "env: [A=1]": 0, "hook: {hurry: a}": 0,
		"strict: yes": 0, "db: a.db": 0, "events:": 0,
		"secret: a": 2, "read-key: a": 2, "flaw: a": 2, "exec: [a]": 2, "worker: {a: b}": 2, "env: {A: [1]}": 2, "strict: 2": 2, "[a]": 2,
	} {
		d.write("sursa-sim.yaml", content)
		d.run(code, "", "check", "--list")
		root, _ := tree.Parse(content)
		value, _ := jsonschema.UnmarshalJSON(strings.NewReader(string(root.AppendJSON(nil))))
		if err := schema.Validate(value); (err == nil) != (code == 0) {
			t.Errorf("%q is exit %d, and the schema says %v", content, code, err)
		}
	}
}
