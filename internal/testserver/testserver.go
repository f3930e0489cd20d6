// Package testserver starts throw-away database servers on loopback, and keeps ports, for tests.
// A test is skipped if its server is not installed.
package testserver

import (
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/port"
	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
)

// Each server has this login. Redis has only the password.
const (
	User     = "sursa"
	Password = "hunter2"
)

// Port returns a port of loopback that stays closed, and the test's own, until the test
// listens on it. One that Listen chose can go to any program as soon as it is closed.
func Port(t testing.TB) string {
	t.Helper()
	free, release, err := port.Tests.ClaimFree()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	return free
}

// Address returns a Port with its host.
func Address(t testing.TB) string {
	t.Helper()
	return net.JoinHostPort("127.0.0.1", Port(t))
}

// Postgres returns the address of a server that offers TLS, with the database
// postgres. A user called onlytls, if one is created, is let in only under TLS.
func Postgres(t testing.TB) string {
	s := prepare(t)
	initdb := find(t, "initdb", "/usr/lib/postgresql/*/bin")
	s.write("password", Password)
	s.run(initdb, "data", "--no-sync", "--encoding=UTF8", "--locale=C", "--auth=scram-sha-256", "--username="+User, "--pwfile=password")
	s.write("data/pg_hba.conf", "hostssl all onlytls 127.0.0.1/32 scram-sha-256\nhost all "+User+" 127.0.0.1/32 scram-sha-256\n")
	s.writeCertificate()
	return s.start("ready to accept connections", filepath.Join(filepath.Dir(initdb), "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", s.port,
		"-k", "", "--fsync=off", "--ssl=on", "--ssl_cert_file=../tls.pem", "--ssl_key_file=../tls.pem")
}

// MySQL returns the address of a MariaDB server that offers TLS, with the database app.
func MySQL(t testing.TB) string {
	s := prepare(t)
	server := find(t, "mariadbd", "/usr/sbin")
	options := []string{"--no-defaults", "--datadir=" + s.folder + "/data", "--innodb-log-file-size=8M", "--skip-name-resolve"}
	s.run(find(t, "mariadb-install-db", ""), append(options, "--skip-test-db")...)
	s.write("init.sql", "create database app;\ngrant all on *.* to "+User+"@'127.0.0.1' identified by '"+Password+"';\n")
	s.writeCertificate()
	return s.start("ready for connections", server, append(options, "--bind-address=127.0.0.1", "--port="+s.port, "--socket="+s.folder+"/socket",
		"--init-file="+s.folder+"/init.sql", "--ssl-cert="+s.folder+"/tls.pem", "--ssl-key="+s.folder+"/tls.pem", "--max-allowed-packet=64M")...)
}

// Redis returns the address of a server.
func Redis(t testing.TB) string {
	s := prepare(t)
	return s.start("Ready to accept", find(t, "redis-server", ""), "--bind", "127.0.0.1", "--port", s.port, "--save", "", "--requirepass", Password)
}

// find looks on the PATH, and then in the folders where Debian keeps a server's programs.
func find(t testing.TB, name, folders string) string {
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	found, _ := filepath.Glob(filepath.Join(folders, name))
	if len(found) == 0 {
		t.Skip(name, "is not installed")
	}
	return found[len(found)-1]
}

// server is one that is being set up.
type server struct {
	t            testing.TB
	folder, port string
	account      account
}

func prepare(t testing.TB) *server {
	s := &server{t: t, account: unprivileged(t), port: Port(t)}
	// The parent of t.TempDir is closed to other users.
	folder, err := os.MkdirTemp("", "sursa-sim-test-")
	s.check(err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	s.check(s.account.own(folder))
	s.folder = folder
	return s
}

func (s *server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *server) write(name, text string) {
	path := filepath.Join(s.folder, name)
	s.check(os.WriteFile(path, []byte(text), 0o600))
	s.check(s.account.own(path))
}

func (s *server) writeCertificate() {
	config, err := protocol.SelfSigned()
	s.check(err)
	key, err := x509.MarshalPKCS8PrivateKey(config.Certificates[0].PrivateKey)
	s.check(err)
	s.write("tls.pem", string(slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: config.Certificates[0].Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
	)))
}

func (s *server) command(program string, arguments []string) *exec.Cmd {
	cmd := exec.Command(program, arguments...)
	cmd.Dir, cmd.SysProcAttr = s.folder, s.account.attributes()
	return cmd
}

func (s *server) run(program string, arguments ...string) {
	if output, err := s.command(program, arguments).CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// start waits until the server's log says that it is ready.
func (s *server) start(ready, program string, arguments ...string) string {
	log, err := os.Create(filepath.Join(s.folder, "log"))
	s.check(err)
	defer log.Close()
	cmd := s.command(program, arguments)
	cmd.Stdout, cmd.Stderr = log, log
	s.check(cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the log says why
		close(ended)
	}()
	s.t.Cleanup(func() {
		stop(cmd)
		<-ended
	})
	said := func() string {
		text, err := os.ReadFile(log.Name())
		s.check(err)
		return string(text)
	}
	for limit := time.After(time.Minute); !strings.Contains(said(), ready); {
		select {
		case <-ended:
			s.t.Fatalf("%s ended with %s:\n%s", program, cmd.ProcessState, said())
		case <-limit:
			s.t.Fatalf("%s did not start:\n%s", program, said())
		case <-time.After(10 * time.Millisecond):
		}
	}
	return net.JoinHostPort("127.0.0.1", s.port)
}
