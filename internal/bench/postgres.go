package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

const (
	// inboxCheck is for a plain inbox receiver: a web process, a worker and a database.
	inboxCheck = "check|--exec|node node/main.js|--worker|node node/main.js worker|--env|KIND=inbox|--dependency|DATABASE_URL" +
		`|--handled|cmd:psql -X "$DATABASE_URL" -Atc "SELECT event_id FROM effects"` +
		`|--state|cmd:psql -X "$DATABASE_URL" -Atc "SELECT * FROM newest_effects"`
	// exampleCheck is the command in the README of examples/receivers/postgres.
	exampleCheck = "check|--exec|node server.js|--worker|node worker.js|--reconcile|node reconcile.js" +
		`|--dependency|DATABASE_URL|--outbound|CHAT_URL|--state|cmd:psql -X "$DATABASE_URL" -Atc "SELECT id, card FROM cards"`
	// serveTables loads the tables in $1, prints the URL, and waits for the end of its input.
	serveTables = `psql -Xq "$DATABASE_URL" -v ON_ERROR_STOP=1 -f "$1" && echo "$DATABASE_URL" && cat`
)

func havePostgres() bool {
	return have("node", "npm", "python3", "psql", "pg_ctlcluster", "redis-server")
}

// onPostgres moves a command to the Node.js receiver in a folder, on a new server.
func onPostgres(folder string) func(*exec.Cmd) (func() error, error) {
	return func(cmd *exec.Cmd) (func() error, error) {
		if err := install(folder); err != nil {
			return nil, err
		}
		url, stop, err := startPostgres(folder + "/schema.sql")
		cmd.Dir = folder
		cmd.Env = append(cmd.Env, "DATABASE_URL="+url)
		return stop, err
	}
}

func install(folder string) error {
	npm := exec.Command("npm", "install", "--no-save", "--no-audit", "--no-fund")
	npm.Dir = folder
	if said, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("npm: %w: %s", err, said)
	}
	return nil
}

func startPostgres(schema string) (url string, stop func() error, err error) {
	servers := exec.Command("python3", "interop/faults/servers.py", "sh", "-c", serveTables, "sh", schema)
	servers.Stderr = os.Stderr
	input, inputErr := servers.StdinPipe()
	output, outputErr := servers.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return "", nil, err
	}
	if err := servers.Start(); err != nil {
		return "", nil, err
	}
	stop = func() error { return errors.Join(input.Close(), servers.Wait()) }
	url, err = bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return "", nil, errors.Join(errors.New("PostgreSQL did not start"), stop())
	}
	return strings.TrimSpace(url), stop, nil
}
