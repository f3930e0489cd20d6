package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/receiver/demodb"
)

const (
	receive     = "|--exec|sursa-sim receive --quiet"
	bothSources = "|--handled|http://127.0.0.1:$PORT/handled|--state|http://127.0.0.1:$PORT/state"
)

func (b *bench) checkCommands() error {
	observed := "check" + receive + " --store inbox" + bothSources
	commands := []timed{
		{name: "On status codes", args: "check" + receive},
		{name: "With `--exec`, `--handled` and `--state`", args: observed, prepare: b.freshInbox},
		{name: "the same with `--junit` and `--html`", args: observed + "|--junit|report.xml|--html|report.html", prepare: b.freshInbox},
		{name: "With a `--handled` file of 100 MB", args: "check", prepare: b.loggingReceiver(time.Millisecond, 100e6)},
		{name: "With a worker that runs once a second", args: "check", prepare: b.loggingReceiver(time.Second, 0)},
		{name: "With the sweep, on the demo database", args: "check" + receive + bothSources, prepare: demoDatabase},
	}
	if havePostgres() {
		commands = append(commands,
			timed{name: "With the sweep, on a Node.js and PostgreSQL inbox", args: inboxCheck, prepare: onPostgres("interop/faults")},
			timed{name: "the PostgreSQL example, with `--outbound` and `--reconcile` too", args: exampleCheck, prepare: onPostgres("examples/receivers/postgres")},
		)
	}
	return b.table("`check`", commands)
}

func (b *bench) freshInbox(*exec.Cmd) (stop func() error, err error) {
	return func() error { return os.RemoveAll(filepath.Join(b.dir, "inbox")) }, nil
}

// demoDatabase gives the reference receiver a database and a service to be broken.
func demoDatabase(cmd *exec.Cmd) (stop func() error, err error) {
	db, err := demodb.Start()
	if err != nil {
		return nil, err
	}
	cmd.Args = append(cmd.Args, "--env", "SURSA_DEMO_DB="+db.Address(), "--dependency", "SURSA_DEMO_DB", "--outbound", "SURSA_DEMO_CHAT")
	return func() error {
		db.Close()
		return nil
	}, nil
}
