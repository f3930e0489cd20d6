package subject

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sursa-sim/sursa-sim/internal/testserver"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// farAway resolves every name to an address that is reserved for documentation.
type farAway struct{}

func (farAway) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("192.0.2.1")}, nil
}

func (farAway) LookupCNAME(context.Context, string) (string, error) { return "", nil }

// The remote values are only read, so nothing is dialled even if the guard breaks.
func TestARemoteDependencyNeedsLeave(t *testing.T) {
	o := open(t, Config{Exec: "true", Resolver: farAway{}, Set: []string{"DB=postgres://me:hunter2@db.invalid/app"}})
	_, err := o.readDependency(t.Context(), "DB")
	if err == nil || !strings.Contains(err.Error(), "db.invalid:5432") || !strings.Contains(err.Error(), "--allow-remote DB") || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
	o.config.AllowRemote = []string{"DB"}
	if w, err := o.readDependency(t.Context(), "DB"); err != nil || !w.Remote {
		t.Errorf("%+v, %v", w, err)
	}
	if _, err := o.readDependency(t.Context(), "15432=db.invalid:5432"); err == nil {
		t.Error("the leave for one served another")
	}
}

func TestNothingIsDialledIfADependencyIsRefused(t *testing.T) {
	server := listen(t, anyLoopbackPort).(*net.TCPListener)
	if _, err := tryOpen(t, Config{Exec: "true", Dependencies: []string{"A=redis://" + server.Addr().String(), "UNSET"}}); err == nil {
		t.Fatal("it was not refused")
	}
	_ = server.SetDeadline(time.Now().Add(20 * time.Millisecond))
	if _, err := server.Accept(); err == nil {
		t.Error("the first was dialled")
	}
}

func TestAPortAndItsURLAreOneDependency(t *testing.T) {
	const login = "postgres://" + testserver.User + ":" + testserver.Password + "@127.0.0.1:"
	_, port, _ := net.SplitHostPort(testserver.Postgres(t))
	o := open(t, Config{
		Exec:         "true",
		Environment:  []string{"POSTGRES_PORT=" + port, "DATABASE_URL=" + login + port + "/postgres", "BUILT=" + port},
		Dependencies: []string{"POSTGRES_PORT", "DATABASE_URL"},
		Rebuild: func(changed map[string]string) map[string]string {
			return map[string]string{"BUILT": changed["POSTGRES_PORT"]}
		},
	})
	// It can be written only with the URL's login, which the port lacks.
	want := []record.Dependency{{Name: "POSTGRES_PORT", Type: "postgres", Server: "127.0.0.1:" + port, Database: "postgres", Written: true}}
	if diff := cmp.Diff(want, o.DependencyRecords()); diff != "" {
		t.Fatal(diff)
	}
	ours := o.Dependencies[0].(*proxy).portFor("receiver")
	got := strings.Join(o.environment.ofProcess(&program{name: "receiver"}, nil), " ") + " "
	for _, want := range []string{"BUILT=" + ours, "POSTGRES_PORT=" + ours, "DATABASE_URL=" + login + ours + "/postgres"} {
		if !strings.Contains(got, want+" ") {
			t.Errorf("no %s in %s", want, got)
		}
	}
}
