package detect

import (
	"regexp"
	"slices"
	"strings"
)

// procfiles are in the order in which development uses them.
var procfiles = []string{"Procfile.dev", "Procfile"}

var (
	procfileLine = regexp.MustCompile(`(?m)^[ \t]*([\w-]+)[ \t]*:[ \t]*(\S.*)`)
	// workerName and workerCommand fit only what takes jobs from a queue. A script
	// named jobs or queue may as well list or empty it.
	workerName    = regexp.MustCompile(`^(start:)?(workers?|consumer)\d*(:start)?$`)
	workerCommand = regexp.MustCompile(`^(\w+=\S* )*([\w./-]+ (exec|run|-m) )?(\S*/)?(sidekiq( |$)|celery .*\bworker\b|rq worker|dramatiq |good_job start|jobs$|` +
		`(rails|rake) (jobs:work|resque:work|solid_queue:start)|python3? manage\.py (rqworker|qcluster|run_huey|rundramatiq)|php artisan (queue:work|queue:listen|horizon)( |$))`)
	reconcileName = regexp.MustCompile(`^((sursa|kb|webhooks?)[:_-])?reconcile$`)
	// portOption has the number in -p 3000, --port=3000, --bind :8000 and runserver 8000.
	portOption = regexp.MustCompile(`((?: -p| --port)[ =]|(?: -b| --bind|runserver)[ =](?:[\w.]*:)?|^(?:env )?PORT=)(\d+)\b`)
)

func (a *app) readProcfile() {
	name := a.first(procfiles...)
	if name == "" {
		return
	}
	a.hasProcfile = true
	for _, line := range procfileLine.FindAllStringSubmatch(a.read(name), -1) {
		process, command := strings.ToLower(line[1]), strings.TrimSpace(line[2])
		switch {
		case process == "web":
			a.Exec = onOurPort(command)
		case reconcileName.MatchString(process):
			a.Reconcile.add(command)
		case workerName.MatchString(process), workerCommand.MatchString(command):
			a.Workers.add(command)
		case process != "release":
			a.Workers.offer(command, "if "+process+" keeps running, and events need it")
		}
	}
}

// onOurPort makes a server's command listen on $PORT, so that two can run side by side.
func onOurPort(command string) string {
	if strings.Contains(command, "docker") { // whose -p is no port of the command
		return command
	}
	command = portOption.ReplaceAllString(command, "${1}$$PORT")
	return forArtisan(forRails(command))
}

// FromProcfile reports whether any of the commands is one of the Procfile in dir,
// and so counts on the variables that foreman would give it. One that names a
// dotenv file loads its own.
func FromProcfile(dir string, commands []string) bool {
	a := &app{dir: dir}
	for _, line := range procfileLine.FindAllStringSubmatch(a.read(procfiles...), -1) {
		listed := strings.TrimSpace(line[2])
		if slices.ContainsFunc(commands, func(command string) bool {
			return (strings.Contains(command, listed) || strings.Contains(command, onOurPort(listed))) && !namesDotenv.MatchString(command)
		}) {
			return true
		}
	}
	return false
}

var namesDotenv = regexp.MustCompile(`[ =/]\.env\b`)
