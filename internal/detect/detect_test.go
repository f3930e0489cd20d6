package detect_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sursa-sim/sursa-sim/internal/detect"
	"github.com/sursa-sim/sursa-sim/internal/dotenv"
)

// Each archive in testdata is an app's folder, under a list of what is to be found
// in it. A ? marks an entry that is only offered.
func TestFolders(t *testing.T) {
	for _, variable := range os.Environ() { // a developer's own DATABASE_URL must not count
		if name, _, _ := strings.Cut(variable, "="); name != "" && !strings.Contains(name, "TMP") && name != "TEMP" {
			t.Setenv(name, "")
		}
	}
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no archives: ", err)
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []struct{ start, newline string }{{"", "\n"}, {"\ufeff", "\r\n"}} {
			dir := filepath.Join(t.TempDir(), "apps", "one")
			for _, f := range archive.Files {
				name := filepath.Join(dir, f.Name)
				if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(name, []byte(saved.start+strings.ReplaceAll(string(f.Data), "\n", saved.newline)), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			variables, err := dotenv.Read(dotenv.Options{}, dotenv.Layers(dir)...)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(archive.Comment), describe(detect.Folder(dir, variables))); diff != "" {
				t.Errorf("%s with %q:\n%s", path, saved.newline, diff)
				break
			}
		}
	}
}

func describe(p detect.Project) string {
	var b strings.Builder
	say := func(key string, values ...string) {
		for _, value := range values {
			if value != "" {
				fmt.Fprintln(&b, key, value)
			}
		}
	}
	list := func(key string, entries detect.Entries) {
		for _, entry := range entries {
			if entry.Doubt == "" {
				say(key, entry.Value)
			} else {
				say(key+"?", entry.Value)
			}
		}
	}
	say("exec", p.Exec)
	say("port", p.Port)
	say("path", p.Path)
	list("worker", p.Workers)
	list("env", p.Env)
	list("dependency", p.Dependencies)
	list("outbound", p.Outbound)
	list("reconcile", p.Reconcile)
	for _, name := range slices.Sorted(maps.Keys(p.Passwords)) {
		say("password", name+"="+p.Passwords[name])
	}
	for _, service := range p.Real {
		name, _, _ := strings.Cut(service, " (")
		say("real", name)
	}
	say("compose", p.Compose...)
	say("unread", p.Unread...)
	return b.String()
}
