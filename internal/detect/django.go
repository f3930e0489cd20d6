package detect

import (
	"cmp"
	"path"
	"regexp"
	"runtime"
	"strings"
)

// djangoSettings is the text of a settings module.
type djangoSettings string

// code returns all that follows the last assignment of a name.
func (s djangoSettings) code(name string) string {
	places := regexp.MustCompile(`(?m)^\s*`+name+`\s*=\s*`).FindAllStringIndex(string(s), -1)
	if places == nil {
		return ""
	}
	code := string(s[places[len(places)-1][1]:])
	return nextAssignment.Split(code, 2)[0]
}

var nextAssignment = regexp.MustCompile(`\n[A-Z_]+\s*=`)

// get returns a setting, also one that is assigned the name of another.
func (s djangoSettings) get(name string) setting {
	code := s.code(name)
	if other := last(`^([A-Z_]+)\s*(\n|$)`, code); other != "" {
		code = s.code(other)
	}
	return settingOf(code)
}

func readDjango(a *app) {
	a.mountOf = a.djangoMount
	python := a.python()
	manage := python + " manage.py "
	a.serve(manage + "runserver --noreload $PORT")

	module := a.valueOf(setting{"DJANGO_SETTINGS_MODULE", last(`DJANGO_SETTINGS_MODULE["'],\s*["']([\w.]+)`, a.read("manage.py"))})
	file := strings.ReplaceAll(module, ".", "/")
	// A module for development starts from a shared one beside it.
	settings := djangoSettings(a.read(path.Dir(file)+"/base.py", path.Dir(file)+"/common.py", file+"/base.py", file+"/__init__.py", file+".py"))
	a.readDjangoDatabase(settings)
	a.readCelery(settings, python)
	if queues := rqQueue.FindAllStringSubmatch(settings.code("RQ_QUEUES"), -1); queues != nil {
		command := manage + "rqworker --with-scheduler"
		for _, queue := range queues {
			command += " " + queue[1]
		}
		a.work(command)
	}
	for _, queue := range [][2]string{{"django_q", "qcluster"}, {"huey.contrib.djhuey", "run_huey"}, {"django_dramatiq", "rundramatiq"}} {
		if strings.Contains(settings.code("INSTALLED_APPS"), queue[0]) {
			a.work(manage + queue[1])
		}
	}
	a.readDjangoMail(settings)
	for _, f := range a.codeIn(`/management/commands/\w+\.py$`) {
		a.offerReconcile(f, manage+strings.TrimSuffix(path.Base(f.path), ".py"))
	}
}

var rqQueue = regexp.MustCompile(`["']([a-z][\w-]*)["']\s*:\s*\{`)

// python returns how the app runs Python, with its own packages.
func (a *app) python() string {
	switch own := a.first(".venv/bin/python", "venv/bin/python"); {
	case a.first("uv.lock") != "":
		return "uv run python"
	case a.first("poetry.lock") != "":
		return "poetry run python"
	case own != "":
		return own
	case a.first("Pipfile") != "":
		return "pipenv run python"
	case runtime.GOOS == "windows":
		return "python"
	}
	return "python3"
}

func (a *app) readDjangoDatabase(settings djangoSettings) {
	code := settings.code("DATABASES")
	get := func(key string) setting { return settingOf(last(`(?s)^.*?["']`+key+`["']\s*:\s*(.*)`, code)) }
	engine := a.valueOf(get("ENGINE"))
	s := server{schemeOf(engine), get("USER"), get("PASSWORD"), get("HOST"), get("PORT"), get("NAME")}
	byURL := strings.Contains(string(settings), "dj_database_url.") || strings.Contains(code, "env.db")
	switch {
	case byURL && (engine == "" || a.dotenv.Lookup("DATABASE_URL").Value != ""):
		a.dependOn("DATABASE_URL", cmp.Or(last(`["'](\w+://[^"'{]*)["']`, code), a.variable("DATABASE_URL").fallback))
	case strings.HasSuffix(engine, "sqlite3"):
		a.dependOnFile(cmp.Or(a.dotenv.Lookup(s.database.variable).Value, last(`["']([^"']+\.(?:sqlite3?|db))["']`, code)))
	case s.scheme == "":
	case s.port.variable != "":
		a.Dependencies.add(s.port.variable + "=" + a.urlOf(s.port.variable, s))
	case s.scheme == "postgres" && s.port.value == "":
		// Django then leaves the port to PostgreSQL's client library.
		a.Dependencies.add("PGPORT=" + a.urlOf("PGPORT", a.withLibpq(s)))
	default:
		s.port = setting{"DB_PORT", cmp.Or(s.port.value, usualPorts[s.scheme])}
		advice := `DATABASES has "PORT": os.environ.get("DB_PORT", "` + s.port.value + `")`
		a.Dependencies.offer("DB_PORT="+a.urlOf("DB_PORT", s), "once "+advice)
		a.Steps = append(a.Steps, "The database's port is fixed, so its failures cannot be tested. Enable DB_PORT under dependency, once "+advice+".")
	}
}

func (a *app) readCelery(settings djangoSettings, python string) {
	apps := a.codeIn(`^\w+/celery(_app)?\.py$`)
	if len(apps) == 0 || strings.HasPrefix(settings.code("CELERY_TASK_ALWAYS_EAGER"), "True") {
		return
	}
	module := strings.TrimSuffix(strings.ReplaceAll(strings.TrimSuffix(apps[0].path, ".py"), "/", "."), ".celery")
	a.work(python + " -m celery -A " + module + " worker --loglevel INFO")
	if settings.code("CELERY_BEAT_SCHEDULE") != "" {
		a.Workers.offer(python+" -m celery -A "+module+" beat", "if events need its periodic tasks, and all of them may run here")
	}
	// Celery lets variables of these names win over its settings.
	for _, name := range []string{"CELERY_BROKER_URL", "CELERY_RESULT_BACKEND"} {
		s := settings.get(name)
		if s.variable == "" || a.dotenv.Lookup(name).Value != "" {
			s.variable = name
		}
		if storeValue.MatchString(a.valueOf(s)) {
			a.dependOn(s.variable, s.value)
		}
	}
}

func (a *app) readDjangoMail(settings djangoSettings) {
	host, port := settings.get("EMAIL_HOST"), settings.get("EMAIL_PORT")
	sendsMail := host != setting{} || port != setting{}
	for _, f := range a.code {
		sendsMail = sendsMail || strings.Contains(f.text, "django.core.mail import")
	}
	switch backend := a.valueOf(settings.get("EMAIL_BACKEND")); {
	case strings.HasPrefix(backend, "django.") && !strings.Contains(backend, ".smtp."):
		a.claim(host.variable, port.variable) // the console, a file or memory
	case backend != "" && !strings.Contains(backend, ".smtp."):
		a.Real = append(a.Real, "mail, through "+backend)
	case sendsMail && !strings.Contains(string(settings), "env.email"): // which reads EMAIL_URL
		a.mailBy(host, port, `set EMAIL_HOST = "localhost" and EMAIL_PORT = int(os.environ.get("EMAIL_PORT", `+cmp.Or(port.value, "25")+`)), and add smtp:EMAIL_PORT to outbound`)
	}
}

// djangoMount returns the path under which another urls.py includes a file.
func (a *app) djangoMount(f file) string {
	module := strings.ReplaceAll(strings.TrimSuffix(f.path, ".py"), "/", `.`)
	for _, other := range a.codeIn(`urls\.py$`) {
		if prefix := last(`path\(\s*["']([\w/-]+)["'],\s*include\(+["']`+regexp.QuoteMeta(module)+`["']`, other.text); prefix != "" {
			return prefix
		}
	}
	return ""
}
