package detect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

func readLaravel(a *app) {
	a.mountOf = func(f file) string {
		if f.path == "routes/api.php" {
			return "/api"
		}
		return ""
	}
	a.serve(forArtisan("php artisan serve --port=$PORT"))
	// The stock files of config/ and .env name every driver's variables, used or not.
	for _, v := range a.variables {
		isStock := slices.ContainsFunc(stockPrefixes, func(prefix string) bool { return strings.HasPrefix(v.name, prefix) })
		v.isClaimed = isStock && (v.value == "" || !strings.HasPrefix(v.name, "AWS_"))
	}
	get := func(name string) setting {
		if a.dotenv.Lookup(name).Value == "null" { // which Laravel takes for no value
			return setting{}
		}
		return a.setting(name).named(name)
	}
	// config/database.php has a default for each driver, so only the chosen one's counts.
	driver := cmp.Or(a.valueOf(get("DB_CONNECTION")), "sqlite")
	own := func(name string) setting {
		return settingOf(last(`(?s)'`+regexp.QuoteMeta(driver)+`'\s*=>\s*\[.*?(env\('`+name+`'.*)`, a.read("config/database.php"))).named(name)
	}
	switch address := a.valueOf(get("DB_URL")); {
	case address != "":
		a.dependOn("DB_URL", "")
	case a.valueOf(get("DATABASE_URL")) != "":
		a.dependOn("DATABASE_URL", "")
	case driver == "sqlite":
		a.dependOnFile(cmp.Or(a.dotenv.Lookup("DB_DATABASE").Value, "database/database.sqlite"))
	case schemeOf(driver) != "":
		s := server{schemeOf(driver), own("DB_USERNAME"), own("DB_PASSWORD"), own("DB_HOST"), own("DB_PORT"), own("DB_DATABASE")}
		a.Dependencies.add("DB_PORT=" + a.urlOf("DB_PORT", s))
	}

	queue := a.valueOf(get("QUEUE_CONNECTION"))
	if queue == "database" || queue == "redis" {
		a.work("php artisan queue:work")
	} else if queue != "" && queue != "sync" {
		a.Real = append(a.Real, "the queue "+queue)
	}
	switch {
	case !slices.Contains([]string{queue, a.valueOf(get("CACHE_STORE")), a.valueOf(get("CACHE_DRIVER"))}, "redis"):
	case a.valueOf(get("REDIS_URL")) != "":
		a.dependOn("REDIS_URL", "")
	default:
		s := server{scheme: "redis", password: get("REDIS_PASSWORD"), host: get("REDIS_HOST"), port: get("REDIS_PORT")}
		a.Dependencies.add("REDIS_PORT=" + a.urlOf("REDIS_PORT", s))
	}

	switch mailer := a.valueOf(get("MAIL_MAILER")); mailer {
	case "smtp":
		a.mailBy(get("MAIL_HOST"), get("MAIL_PORT"), "")
	case "", "log", "array":
	default:
		a.Real = append(a.Real, "mail, through "+mailer)
	}
	for _, f := range a.codeIn(`^app/Console/Commands/`) {
		if name := last(`\$signature\s*=\s*["']([\w:-]+)`, f.text); name != "" {
			a.offerReconcile(f, "php artisan "+name)
		}
	}
}

var stockPrefixes = []string{"DB_", "DATABASE_", "REDIS_", "MAIL_", "MAILGUN_", "AWS_", "SQS_", "DYNAMODB_", "MEMCACHED_", "LOG_", "PAPERTRAIL_", "PUSHER_"}

// named returns a setting as the default of a variable.
func (s setting) named(variable string) setting { return setting{variable, s.value} }

// forArtisan stops `artisan serve` from dropping the environment, which it does so that it can reload .env.
func forArtisan(command string) string {
	if strings.Contains(command, "--no-reload") {
		return command
	}
	return strings.Replace(command, "artisan serve", "artisan serve --no-reload", 1)
}
