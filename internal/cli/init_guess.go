package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/dotenv"
	"github.com/sursa-sim/sursa-sim/internal/text"
)

// guess is what the files of a folder say of its receiver. It holds the names of
// variables, and never their values.
type guess struct {
	exec, reconcile string
	// from names the file that gave exec.
	from                   string
	workers                []string
	dependencies, outbound []string
	// services are HTTP services that an event may or may not reach.
	services []string
	// aliases holds "NAME: $OURS" for each of the app's names for our variables.
	aliases []string
	// unread says which files were passed over, and why.
	unread []string
}

// guessProject reads the working folder, and runs nothing.
func guessProject(envPath string) guess {
	var g guess
	g.read("Procfile", g.readProcfile)
	g.read("package.json", g.readPackage)
	if _, err := os.Stat("manage.py"); err == nil && g.exec == "" {
		g.exec, g.from = "python3 manage.py runserver --noreload $PORT", "manage.py"
		if runtime.GOOS == "windows" {
			g.exec = "python manage.py runserver --noreload %PORT%"
		}
	}
	var seen []string
	for _, path := range []string{envPath, ".env.example", ".env.sample"} {
		g.read(path, func(source string) error {
			for _, line := range dotenv.Assignments(source) {
				if name := line.Name; !slices.Contains(seen, name) {
					seen = append(seen, name)
					g.noteVariable(name, strings.Trim(line.Written, " \t'\""))
				}
			}
			return nil
		})
	}
	return g
}

func (g *guess) read(path string, use func(source string) error) {
	source, err := text.ReadFile(path, dotenv.MaxSize)
	if err == nil {
		err = use(string(source))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		g.unread = append(g.unread, fmt.Sprintf("%s: %v", path, err))
	}
}

var procfileLine = regexp.MustCompile(`(?m)^[ \t]*([\w-]+)[ \t]*:[ \t]*(\S[^\r\n]*)`)

func (g *guess) readProcfile(source string) error {
	for _, line := range procfileLine.FindAllStringSubmatch(source, -1) {
		name, command := strings.ToLower(line[1]), strings.TrimSpace(line[2])
		switch {
		case name == "web":
			g.exec, g.from = command, "Procfile"
		case reconcileName.MatchString(name):
			g.reconcile = command
		case !oneOffName.MatchString(name):
			g.workers = append(g.workers, command)
		}
	}
	return nil
}

// What the names of processes and scripts say of their jobs.
var (
	reconcileName = regexp.MustCompile(`(^|[:_-])reconcile$`)
	workerName    = regexp.MustCompile(`(^|[:_-])(workers?|consumers?)($|[:_-])`)
	oneOffName    = regexp.MustCompile(`(^|[:_-])(release|postdeploy|migrate|seed|console|build|test|lint|dev|debug|watch|stop|deploy)($|[:_-])`)
	plainName     = regexp.MustCompile(`^\w[\w:.-]*$`)
)

// readPackage fills in what a Procfile has not said.
func (g *guess) readPackage(source string) error {
	var manifest struct{ Scripts map[string]any }
	if err := json.Unmarshal([]byte(source), &manifest); err != nil {
		return errors.New("it is not valid JSON")
	}
	if g.exec == "" && manifest.Scripts["start"] != nil {
		g.exec, g.from = "npm start", "package.json"
	}
	wantsWorkers := g.from != "Procfile" && len(g.workers) == 0
	for _, name := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		switch {
		case !plainName.MatchString(name), oneOffName.MatchString(name):
		case reconcileName.MatchString(name) && g.reconcile == "":
			g.reconcile = "npm run " + name
		case workerName.MatchString(name) && wantsWorkers:
			g.workers = append(g.workers, "npm run "+name)
		}
	}
	return nil
}

// What the names of variables, and the starts of their values, say of them.
var (
	storeName   = regexp.MustCompile(`(^|_)(DATABASE|DB|PG|POSTGRES|POSTGRESQL|MYSQL|MARIADB|REDIS|VALKEY|MONGO|MONGODB|AMQP|RABBITMQ|BROKER|QUEUE|NATS)_?(URL|URI|DSN|ADDR|PORT)$`)
	storeValue  = regexp.MustCompile(`^(postgres(ql)?|mysql|mariadb|rediss?|valkey|mongodb|amqps?|nats)(\+\w+)?://`)
	fileValue   = regexp.MustCompile(`^(sqlite\w*(\+\w+)?:|file:|[./])`)
	serviceName = regexp.MustCompile(`_(URL|URI|ENDPOINT|WEBHOOK)$`)
	// notifyName is that of a service which is told of events. Those of others
	// may be asked for answers, which a stand-in cannot give.
	notifyName  = regexp.MustCompile(`(^|_)(SLACK|DISCORD|TEAMS|MATTERMOST|TELEGRAM|CHAT|E?MAIL|MAILER|NOTIF[A-Z]+)_`)
	unusedName  = regexp.MustCompile(`(^|_)(TEST|SHADOW|PUBLIC|SENTRY|OTEL|PREVIOUS|OLD)(_|$)|^(APP|BASE|SITE|FRONTEND)_(BASE_)?URL$`)
	sursaName   = regexp.MustCompile(`^(SURSA|KB)_|^WEBHOOK_SECRET$`)
	sursaSuffix = []struct{ suffix, ours string }{
		{"_SECRET", envSecret}, {"_API_URL", "SURSA_API_URL"}, {"_API_KEY", "SURSA_API_KEY"}, {"_API_TOKEN", "SURSA_API_KEY"},
	}
)

func (g *guess) noteVariable(name, value string) {
	upper := strings.ToUpper(name)
	isHTTP := strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "https://")
	switch {
	case unusedName.MatchString(upper), fileValue.MatchString(value):
	case storeValue.MatchString(value), storeName.MatchString(upper) && !isHTTP:
		g.dependencies = append(g.dependencies, name)
	case sursaName.MatchString(upper):
		for _, s := range sursaSuffix {
			if strings.HasSuffix(upper, s.suffix) && name != s.ours {
				g.aliases = append(g.aliases, name+": $"+s.ours)
			}
		}
	case !serviceName.MatchString(upper), strings.Contains(value, "://") && !isHTTP:
	case notifyName.MatchString(upper):
		g.outbound = append(g.outbound, name)
	default:
		g.services = append(g.services, name)
	}
}
