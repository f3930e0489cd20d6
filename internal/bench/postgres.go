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
	postgresFolder = "examples/receivers/postgres"
	// postgresCheck is the command in that example's README.
	postgresCheck = "check|--exec|node server.js|--worker|node worker.js|--reconcile|node reconcile.js" +
		`|--dependency|DATABASE_URL|--outbound|CHAT_URL|--state|cmd:psql -X "$DATABASE_URL" -Atc "SELECT id, card FROM cards"`
	// serveExample loads the example's tables, prints the URL, and waits for the end of its input.
	serveExample = `psql -Xq "$DATABASE_URL" -v ON_ERROR_STOP=1 -f ` + postgresFolder + `/schema.sql && echo "$DATABASE_URL" && cat`
)

func havePostgres() bool {
	return have("node", "npm", "python3", "psql", "pg_ctlcluster", "redis-server")
}

// postgresExample moves a command to the example receiver, on a new server.
func postgresExample(cmd *exec.Cmd) (stop func() error, err error) {
	install := exec.Command("npm", "install", "--no-save", "--omit=dev", "--no-audit", "--no-fund")
	install.Dir = postgresFolder
	if said, err := install.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("npm: %w: %s", err, said)
	}
	servers := exec.Command("python3", "interop/faults/servers.py", "sh", "-c", serveExample)
	servers.Stderr = os.Stderr
	input, inputErr := servers.StdinPipe()
	output, outputErr := servers.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := servers.Start(); err != nil {
		return nil, err
	}
	stop = func() error { return errors.Join(input.Close(), servers.Wait()) }
	url, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return nil, errors.Join(errors.New("PostgreSQL did not start"), stop())
	}
	cmd.Dir = postgresFolder
	cmd.Env = append(cmd.Env, "DATABASE_URL="+strings.TrimSpace(url))
	return stop, nil
}
