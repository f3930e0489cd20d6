// Package detect reads an app's folder, and says how to run the app and what is
// behind it. It runs nothing.
//
// A check runs these commands and writes to these stores, so only what a file or
// a framework's documented default says is certain. Anything less gets a Doubt.
//
// Each framework has a file and an entry in frameworks. It claims the variables
// that it understands, and variables.go judges the others by name and value.
package detect

import (
	"slices"

	"github.com/sursa-sim/sursa-sim/internal/dotenv"
)

// Project is what a folder says of its app. Its entries are values of the flags
// of the same names.
type Project struct {
	Exec string
	// Port is set for an app that does not listen on $PORT. Path is that of its
	// route for Sursa, if only one looks like it. Wait is set for a slow start.
	Port, Path, Wait                                string
	Workers, Env, Dependencies, Outbound, Reconcile Entries
	// Events are the texts in its code that look like types of events.
	Events []string
	// Passwords holds the variables that entries refer to in place of a password.
	Passwords map[string]string
	// Real names the services that a check would let it call.
	Real []string
	// Compose names the Compose services that hold its stores.
	Compose []string
	// Steps are what the user must do before a check, and Unread what was passed over.
	Steps, Unread []string
}

// Entry is one value for the project file.
type Entry struct {
	Value string
	// Doubt says why the entry is only offered. It is empty for a certain one.
	Doubt string
}

// Entries are in the order in which they were found.
type Entries []Entry

func (e *Entries) add(value string) { e.offer(value, "") }

func (e *Entries) offer(value, doubt string) {
	if !slices.ContainsFunc(*e, func(other Entry) bool { return other.Value == value }) {
		*e = append(*e, Entry{value, doubt})
	}
}

// Certain returns the values that have no doubt.
func (e Entries) Certain() []string {
	var values []string
	for _, entry := range e {
		if entry.Doubt == "" {
			values = append(values, entry.Value)
		}
	}
	return values
}

// framework is a way of laying out an app.
type framework struct {
	// marks are files, of which any one shows the framework.
	marks []string
	read  func(*app)
}

// Only the first that fits is read. Node is last, since others keep their assets in a package.json.
var frameworks = []framework{
	{[]string{"config/application.rb"}, readRails},
	{[]string{"manage.py"}, readDjango},
	{[]string{"artisan"}, readLaravel},
	{[]string{"pom.xml", "build.gradle", "build.gradle.kts"}, readSpring},
	{[]string{"go.mod"}, readGo},
	{[]string{"package.json"}, readNode},
}

// app is a folder that is being read.
type app struct {
	Project
	dir    string
	dotenv *dotenv.Variables
	code   []file
	// variables are those that any file names.
	variables []*variable
	byName    map[string]*variable
	// hasProcfile is set once a Procfile has said which processes there are.
	hasProcfile bool
	// mountOf returns what the framework puts before each route of a file.
	mountOf func(file) string
}

// Folder reads the app in dir, whose dotenv files hold those variables.
func Folder(dir string, variables *dotenv.Variables) Project {
	a := &app{dir: dir, dotenv: variables, byName: map[string]*variable{}}
	a.mountOf = func(file) string { return "" }
	a.Passwords = map[string]string{}
	a.readProcfile()
	at := slices.IndexFunc(frameworks, func(f framework) bool { return a.first(f.marks...) != "" })
	if at >= 0 || a.Exec != "" { // any other folder may be a whole home folder
		a.readCode()
	}
	a.collectVariables()
	a.readCompose()
	if at >= 0 {
		frameworks[at].read(a)
	}
	a.judgeVariables()
	a.findFixedServices()
	a.findRoute()
	a.findEvents()
	return a.Project
}

// serve sets the command of the web process, unless a Procfile has.
func (a *app) serve(command string) {
	if a.Exec == "" {
		a.Exec = command
	}
}

// work adds a worker that a framework's convention gives. A Procfile may have
// named the same one in other words.
func (a *app) work(command string) {
	if !a.hasProcfile || len(a.Workers.Certain()) == 0 {
		a.Workers.add(command)
	}
}
