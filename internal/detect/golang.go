package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	mainFunction = regexp.MustCompile(`(?m)^func main\(\)`)
	serverName   = regexp.MustCompile(`^(\.|app|([\w-]+-)?(server|api|web|receiver))$`)
)

// readGo takes the programs in the module's folder and in cmd/ by their names.
func readGo(a *app) {
	programs := slices.DeleteFunc(a.codeIn(`^(cmd/[\w-]+/)?[^/]+\.go$`), func(f file) bool { return !mainFunction.MatchString(f.text) })
	module := path.Base(last(`(?m)^module\s+(\S+)`, a.read("go.mod")))
	for _, f := range programs {
		name := path.Base(path.Dir(f.path))
		command := "go run " + strings.TrimSuffix("./"+path.Dir(f.path), "/.")
		switch {
		case serverName.MatchString(name), name == module, len(programs) == 1 && strings.Contains(f.text, "ListenAndServe"):
			a.serve(command)
		case workerName.MatchString(name):
			a.work(command)
		case mayBeWorker.MatchString(name):
			a.Workers.offer(command, "if this keeps running, and events need it")
		default:
			a.offerReconcile(f, command)
		}
	}
	// An address with no host is one to listen on.
	a.findPort(`(?:[(,=:]\s*"|(?:ListenAndServe|Run|Start|Listen)\("[\w.]+|Server\{\s*Addr:\s*"[\w.]+):(\d{2,5})"`)
}
