package detect

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// manifest is a package.json.
type manifest struct {
	Scripts        map[string]any
	Dependencies   map[string]any
	PackageManager string
}

func (m manifest) script(name string) string {
	command, _ := m.Scripts[name].(string)
	return command
}

var (
	plainScript = regexp.MustCompile(`^\w[\w:.-]*$`)
	mayBeWorker = regexp.MustCompile(`(^|[:_-])(workers?|consumers?|jobs|queue)($|[:_-])`)
)

func readNode(a *app) {
	var m manifest
	if err := json.Unmarshal([]byte(a.read("package.json")), &m); err != nil {
		a.skip("package.json", "it is not valid JSON")
		return
	}
	a.mountOf = a.expressMount
	manager := a.packageManager(m)
	run := manager + " run "
	switch {
	case m.Dependencies["next"] != nil:
		readNext(a, m, run)
	case m.script("start") != "":
		a.serve(manager + " start")
	case m.script("dev") != "":
		a.serve(run + "dev")
	}
	a.findPort(`\.listen\((\d{4,5})\b`)
	for _, name := range slices.Sorted(maps.Keys(m.Scripts)) {
		switch {
		case !plainScript.MatchString(name):
		case reconcileName.MatchString(name):
			a.Reconcile.add(run + name)
		case strings.Contains(name, "reconcile"):
			a.Reconcile.offer(run+name, "if this reads Sursa's event feed")
		case workerName.MatchString(name) && len(a.Workers.Certain()) == 0:
			a.Workers.add(run + name)
		case mayBeWorker.MatchString(name):
			a.Workers.offer(run+name, "if this keeps running, and events need it")
		}
	}
}

// expressMount returns the path at which another file uses the router that it imports from f.
func (a *app) expressMount(f file) string {
	module := path.Base(strings.TrimSuffix(strings.TrimSuffix(f.path, path.Ext(f.path)), "/index"))
	for _, other := range a.code {
		if !strings.Contains(other.text, ".use(") || !strings.Contains(other.text, module) {
			continue
		}
		imported := `["'][^"']*/` + regexp.QuoteMeta(module) + `(?:\.\w+)?["']`
		router := cmp.Or(last(`(\w+)[\s}]*(?:from|=\s*require\()\s*`+imported, other.text), `require\(`+imported)
		if prefix := last(`\.use\(\s*["']([\w/-]+)["'],.*\b`+router+`\W`, other.text); prefix != "" {
			return prefix
		}
	}
	return ""
}

var lockFiles = []struct{ name, manager string }{
	{"package-lock.json", "npm"}, {"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"},
}

// packageManager also looks two folders up, where a workspace keeps its lock file.
func (a *app) packageManager(m manifest) string {
	named := last(`^(npm|pnpm|yarn|bun)@`, m.PackageManager)
	for _, dir := range []string{".", "..", "../.."} {
		for _, lock := range lockFiles {
			if a.first(path.Join(dir, lock.name)) != "" {
				return cmp.Or(named, lock.manager)
			}
		}
	}
	return cmp.Or(named, "npm")
}

// judgePrismaFile adds the SQLite file of a file: URL, which Prisma looks for beside its schema.
func (a *app) judgePrismaFile(address string) {
	name, _, _ := strings.Cut(strings.TrimPrefix(address, "file:"), "?")
	if !path.IsAbs(name) {
		name = a.first(path.Join("prisma", name), path.Clean(name))
	}
	a.dependOnFile(name)
}
