package detect

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// judgeStore adds or offers a variable that holds the address of a store.
func (a *app) judgeStore(v *variable, value string) {
	name := strings.ToUpper(v.name)
	address, err := url.Parse(strings.TrimPrefix(value, "jdbc:"))
	isLocalURL := err == nil && address.Scheme != "" && isLocal(address.Hostname())
	switch {
	case strings.HasPrefix(value, "file:"):
		a.judgePrismaFile(value)
	case notDevelopment.MatchString(name):
		a.Dependencies.offer(v.name, "its name is not that of a store for development")
	case !usualStoreName.MatchString(name) && !isLocalURL:
		a.Dependencies.offer(v.name, "if the app uses it, and it is on this machine")
	case v.value == "" && v.fallback == "" && !v.isListed:
		a.Dependencies.offer(v.name, "the code reads it, but it has no value")
	case strings.HasSuffix(name, "PORT"):
		a.judgePort(v, value)
	default:
		// One on another machine is added too: a check refuses it, where it would otherwise write to it.
		a.dependOn(v.name, v.fallback)
		if v.value == "" && v.fallback == "" {
			a.Steps = append(a.Steps, "Give a value to "+v.name+", in .env or the environment.")
		}
	}
}

// judgePort adds a server whose host, port and login have a variable each.
func (a *app) judgePort(v *variable, port string) {
	for _, dependency := range a.Dependencies.Certain() {
		name, address, _ := strings.Cut(dependency, "=")
		if parsed, err := url.Parse(cmp.Or(a.dotenv.Lookup(name).Value, address)); err == nil && cmp.Or(parsed.Port(), usualPorts[schemeOf(parsed.Scheme)]) == port {
			return // that URL names the same server
		}
	}
	prefix := strings.TrimSuffix(v.name, "PORT")
	part := func(endings ...string) setting {
		for i := range endings {
			endings[i] = prefix + endings[i]
		}
		return a.setting(endings...)
	}
	s := server{
		scheme: cmp.Or(schemeOf(prefix), schemeOf(a.valueOf(part("CONNECTION", "DRIVER", "DIALECT", "TYPE", "ENGINE"))), schemeOf(port), a.driverScheme(prefix)),
		user:   part("USER", "USERNAME"), password: part("PASSWORD", "PASS"),
		host: part("HOST"), port: part("PORT"), database: part("NAME", "DATABASE", "DB"),
	}
	switch {
	case s.scheme != "":
		a.Dependencies.add(v.name + "=" + a.urlOf(v.name, s))
	case v.value == "" && v.fallback != "":
		a.Env.add(v.name + "=" + v.fallback)
		fallthrough
	default:
		a.Dependencies.add(v.name)
	}
}

var sqlDriver = regexp.MustCompile(`"(pg|postgres|mysql2?|mariadb)"\s*:|jackc/pgx|lib/pq|go-sql-driver/mysql|psycopg|asyncpg|(?i:pymysql)|mysqlclient`)

// driverScheme returns the kind of database behind DB_PORT, if the app has a driver for only one.
func (a *app) driverScheme(prefix string) string {
	var schemes []string
	for _, driver := range sqlDriver.FindAllString(a.read("package.json", "go.mod", "requirements.txt", "pyproject.toml"), -1) {
		schemes = append(schemes, cmp.Or(schemeOf(driver), "postgres"))
	}
	if schemes = slices.Compact(schemes); len(schemes) != 1 || prefix != "DB_" && prefix != "DATABASE_" {
		return ""
	}
	return schemes[0]
}

// schemeOf returns the kind of store that a name, an adapter or a usual port stands for, or "".
func schemeOf(word string) string {
	word = strings.ToLower(word)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(word, part) })
	}
	switch {
	case has("postg", "pg"), word == "5432":
		return "postgres"
	case has("mysql", "mariadb", "trilogy"), word == "3306":
		return "mysql"
	case has("redis", "valkey"), word == "6379":
		return "redis"
	}
	return ""
}
