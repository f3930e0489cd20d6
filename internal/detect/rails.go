package detect

import (
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

func readRails(a *app) {
	rails := a.rubyCommand("rails")
	a.serve(forRails(rails + " server -p $PORT"))
	settings := a.read("config/application.rb", "config/environments/development.rb")
	for _, f := range a.codeIn(`^config/initializers/`) {
		settings += f.text
	}
	a.readDatabaseYAML()
	a.readRailsQueue(settings, rails)
	a.readRailsMail(settings)
	for _, f := range a.codeIn(`^lib/tasks/.*\.rake$`) {
		for _, m := range rakeTask.FindAllStringSubmatchIndex(f.text, -1) {
			task := append(enclosing(f.text, m[0], rakeNamespace), f.text[m[2]:m[3]])
			a.offerReconcile(f, rails+" "+strings.Join(task, ":"))
		}
	}
}

var railsServer = regexp.MustCompile(`\brails s(erver)?( [^;&|#]*)?$`)

// forRails gives each server its own pid file, since Rails refuses to start beside another.
func forRails(command string) string {
	if railsServer.MatchString(command) && !strings.Contains(command, " -P") && !strings.Contains(command, " --pid") {
		return command + " --pid tmp/pids/sursa-$PORT.pid"
	}
	return command
}

// rubyCommand returns how the app runs the program of a gem.
func (a *app) rubyCommand(name string) string {
	if stub := a.first("bin/" + name); stub != "" {
		return stub
	}
	if _, err := exec.LookPath("bundle"); err == nil && a.first("Gemfile") != "" {
		return "bundle exec " + name
	}
	return name
}

var (
	erbTag         = regexp.MustCompile(`(?s)<%(=?)(.*?)-?%>`)
	erbPlaceholder = regexp.MustCompile(`erb\d+erb`)
)

// readDatabaseYAML adds the databases for development. Rails lays DATABASE_URL
// over the first, and NAME_DATABASE_URL over each other one.
func (a *app) readDatabaseYAML() {
	const name = "config/database.yml"
	tags := map[string]setting{}
	source := erbTag.ReplaceAllStringFunc(a.read(name), func(tag string) string {
		m := erbTag.FindStringSubmatch(tag)
		if m[1] == "" {
			return ""
		}
		placeholder := fmt.Sprintf("erb%derb", len(tags))
		tags[placeholder] = settingOf(m[2])
		return placeholder
	})
	var environments struct{ Development map[string]any }
	if err := yaml.Unmarshal([]byte(source), &environments); err != nil {
		a.skip(name, "it is not YAML that we can read")
		return
	}
	read := func(variable string, database map[string]any) {
		a.readRailsDatabase(variable, func(key string) setting {
			if database[key] == nil {
				return setting{}
			}
			value := fmt.Sprint(database[key])
			if s, isTag := tags[value]; isTag {
				return s
			}
			return setting{value: erbPlaceholder.ReplaceAllStringFunc(value, func(tag string) string { return a.valueOf(tags[tag]) })}
		})
	}
	development := environments.Development
	if development["adapter"] != nil || development["url"] != nil {
		read("DATABASE_URL", development)
		return
	}
	for _, role := range slices.Sorted(maps.Keys(development)) {
		if database, ok := development[role].(map[string]any); ok && database["replica"] != true {
			read(strings.TrimPrefix(strings.ToUpper(role)+"_DATABASE_URL", "PRIMARY_"), database)
		}
	}
}

func (a *app) readRailsDatabase(variable string, get func(key string) setting) {
	adapter, address := a.valueOf(get("adapter")), get("url")
	s := server{schemeOf(adapter), get("username"), get("password"), get("host"), get("port"), get("database")}
	switch {
	case address.variable != "" && a.valueOf(address) != "":
		a.dependOn(address.variable, address.value)
	case address.variable == "" && address.value != "":
		a.Dependencies.offer(variable, "once config/database.yml takes its url from this variable")
	case a.dotenv.Lookup(variable).Value != "":
		a.claim(s.port.variable)
		a.dependOn(variable, "")
	case adapter == "sqlite3":
		a.claim(variable)
		a.dependOnFile(a.valueOf(s.database))
	case s.scheme != "":
		variable = cmp.Or(address.variable, variable)
		if s.scheme == "postgres" {
			s = a.withLibpq(s)
		}
		// Rails takes the adapter from the scheme.
		a.Dependencies.add(variable + "=" + adapter + strings.TrimPrefix(a.urlOf(variable, s), s.scheme))
	}
}

// withLibpq fills in what PostgreSQL's client library takes from the environment.
func (a *app) withLibpq(s server) server {
	for name, part := range map[string]*setting{"PGUSER": &s.user, "PGPASSWORD": &s.password, "PGHOST": &s.host, "PGPORT": &s.port} {
		if value := a.dotenv.Lookup(name).Value; *part == (setting{}) && value != "" && !strings.HasPrefix(value, "/") {
			part.variable = name
		}
	}
	return s
}

func (a *app) readRailsQueue(settings, rails string) {
	gems := a.read("Gemfile")
	adapter := last(`queue_adapter\s*=\s*:(\w+)`, settings)
	switch adapter {
	case "solid_queue":
		a.work(cmp.Or(a.first("bin/jobs"), rails+" solid_queue:start"))
	case "delayed_job":
		a.work(rails + " jobs:work")
	case "resque":
		a.work("QUEUE='*' " + rails + " resque:work")
		a.dependOn("REDIS_URL", cmp.Or(a.variable("REDIS_URL").fallback, "redis://localhost:6379/0"))
	}
	if adapter != "sidekiq" && last(`gem\s+["'](sidekiq)["']`, gems) == "" && a.first("config/sidekiq.yml") == "" {
		return
	}
	a.work(a.rubyCommand("sidekiq"))
	switch address := settingOf(last(`\.redis\s*=\s*\{[^}]*?url(?::|\s*=>)(.*)`, settings)); {
	case address.variable == "" && address.value != "":
		a.Dependencies.offer("REDIS_URL", "once Sidekiq's initializer takes its url from this variable")
	default:
		name := cmp.Or(address.variable, "REDIS_URL")
		a.dependOn(name, cmp.Or(address.value, a.variable(name).fallback, "redis://localhost:6379/0"))
	}
}

func (a *app) readRailsMail(settings string) {
	smtp := last(`(?s)smtp_settings\s*=\s*(\{.*)`, settings)
	host, port := settingOf(last(`(?s)^.*?\baddress(?::|\s*=>)(.*)`, smtp)), settingOf(last(`(?s)^.*?\bport(?::|\s*=>)(.*)`, smtp))
	hasMailer := slices.ContainsFunc(a.codeIn(`^app/mailers/`), func(f file) bool { return f.path != "app/mailers/application_mailer.rb" })
	switch method := last(`delivery_method\s*=\s*:(\w+)`, settings); {
	case method == "test", method == "file", strings.HasPrefix(method, "letter_opener"):
		a.claim(host.variable, port.variable)
	case method != "" && method != "smtp":
		a.Real = append(a.Real, "mail, through "+method)
	case smtp != "" || hasMailer:
		a.mailBy(host, port, `in smtp_settings, write address: "localhost", port: ENV.fetch("SMTP_PORT", `+cmp.Or(port.value, "25")+`), and add smtp:SMTP_PORT to outbound`)
	}
}

var (
	rakeTask      = regexp.MustCompile(`(?m)^[ \t]*task[ (]+:?["']?(\w+)`)
	rakeNamespace = regexp.MustCompile(`^\s*namespace[ (]+[:"'](\w+)`)
)
