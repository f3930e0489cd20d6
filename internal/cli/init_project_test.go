package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

var commentOrBlank = regexp.MustCompile(`(?m)^(#.*)?\n`)

func TestInitWritesWhatTheFolderSays(t *testing.T) {
	const to = "to: http://localhost:3000/sursa\n"
	const variables = "DATABASE_URL=postgres://me:hunter2@db/app\nTEST_DATABASE_URL=postgres://db/test\nCACHE=redis://db\n" +
		"SLACK_WEBHOOK_URL=https://chat.example/hunter2\nBILLING_URL=https://pay.example\nAPP_URL=http://localhost\nKB_WEBHOOK_SECRET=hunter2\nSTRIPE_WEBHOOK_SECRET=hunter2\n"
	for name, tc := range map[string]struct {
		files      map[string]string
		want, says string
	}{
		"nothing":   {nil, to, `Give it "exec"`},
		"no starts": {map[string]string{".env": variables}, to, `Give it "exec"`},
		"node": {map[string]string{
			"package.json": `{"scripts": {"start": "touch ran", "worker": "a", "worker:purge": "b", "reconcile": "d"}}`,
			".env":         variables, ".env.example": "DATABASE_URL=\r\nQUEUE_URL=\r\n",
		}, to + "exec: npm start\nworker:\n  - npm run worker\nenv:\n  KB_WEBHOOK_SECRET: $SURSA_WEBHOOK_SECRET\n" +
			"dependency:\n  - DATABASE_URL\n  - QUEUE_URL\noutbound:\n  - SLACK_WEBHOOK_URL\nreconcile: npm run reconcile\n",
			"calls to them are real: BILLING_URL Give a value to QUEUE_URL,"},
		"procfile": {map[string]string{
			"Procfile": "web: java -XX:MaxRAMPercentage=75 -jar w.jar\nworker2: celery -Q a,b # all\nworker: TOKEN=hunter2 send\n",
		}, to + "exec: java -XX:MaxRAMPercentage=75 -jar w.jar\nworker:\n  - \"celery -Q a,b # all\"\n", "holds a credential"},
		"password in the code": {map[string]string{
			"Procfile": "web: node a.js", "a.js": `post("/kb", process.env.DATABASE_URL || "postgres://me:hunter2@localhost/a")`,
		}, "to: http://localhost:3000/kb\nexec: node a.js\ndependency:\n  - DATABASE_URL=postgres://me:${SURSA_DATABASE_PASSWORD}@localhost/a\n",
			"Added SURSA_DATABASE_PASSWORD to .env"},
		"events in the code": {map[string]string{"Procfile": "web: node a.js", "a.js": `on("card.updated"); on("card.published")`},
			to + "exec: node a.js\n", `/sursa is a guess: give "to" the path of your receiver. Enable "events" if it must handle all of card.published, card.updated.`},
		"broken": {map[string]string{"package.json": "{", ".env": "SURSA_SIM_TO=1"}, to, "package.json: it is not valid JSON Remove SURSA_SIM_TO in .env"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			for file, content := range tc.files {
				d.write(file, content)
			}
			out := d.run(0, "", "init")
			written := d.read("sursa-sim.yaml")
			if got := commentOrBlank.ReplaceAllString(written, ""); got != tc.want || strings.Contains(out+written, "hunter2") {
				t.Errorf("init wrote\n%s\nand said\n%s", written, out)
			}
			d.says(strings.ReplaceAll(out, "Wrote    sursa/starter.yaml", ""), tc.says)
			d.run(0, "", "check", "--list")
			// Every commented line is ready for use.
			d.write("sursa-sim.yaml", regexp.MustCompile(`(?m)^# ([a-z]+:|  )`).ReplaceAllString(written, "$1"))
			d.run(0, "", "check", "--list")
		})
	}
}

func TestInitKeepsATokenOutOfTheProjectFile(t *testing.T) {
	for _, path := range []string{"/in?token=hunter2", "/in/hunter2c5b4a39281706"} {
		t.Run(path, func(t *testing.T) {
			d := newDesk(t)
			d.run(0, "", "init", "--to", "4000"+path)
			d.says(d.request(), "POST "+path+" ")
			if strings.Contains(d.read("sursa-sim.yaml"), "hunter2") {
				t.Error("the token was written to the project file")
			}
		})
	}
}

// The example's own shell gives CI a secret under each name, and only the variables that the project file names.
func TestTheExampleWorkflowFitsTheProjectFile(t *testing.T) {
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	source, err := os.ReadFile("../../examples/github-actions/sursa.yml")
	if err = errors.Join(err, yaml.Unmarshal(source, &workflow)); err != nil {
		t.Fatal(err)
	}
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	steps := workflow.Jobs["receiver"].Steps
	script := steps[slices.IndexFunc(steps, func(s struct{ Name, Run string }) bool { return s.Name == "Settings" })].Run
	names := []string{"DATABASE_URL", "DB_PORT", "POSTGRES_PORT"}
	for _, name := range names {
		dir := t.TempDir()
		project := "env:\n  KB_SECRET: $SURSA_WEBHOOK_SECRET\ndependency:\n  - " + name + "\n#   - DATABASE_URL\nhandled: cmd:psql $DATABASE_URL\n"
		if err := os.WriteFile(filepath.Join(dir, "sursa-sim.yaml"), []byte(project), 0o600); err != nil {
			t.Fatal(err)
		}
		step := exec.Command("bash", "-ec", "sursa-sim() { echo whsec_x; }; GITHUB_ENV=set\n"+script+"cat set")
		step.Dir = dir
		out, err := step.CombinedOutput()
		set := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !strings.Contains(string(out), "\n"+other+"=") })
		if err != nil || !slices.Equal(set, []string{name}) || !strings.Contains(string(out), "\nKB_SECRET=whsec_x\n") {
			t.Errorf("with %s: %v\n%s", name, err, out)
		}
	}
}
