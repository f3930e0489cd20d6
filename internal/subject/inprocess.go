package subject

import (
	"context"
	"net"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// InProcess is the Supervisor of a receiver inside our own process, such as the
// demo's. Nothing can kill that, so a restart only gives it its new secrets.
type InProcess func(secrets []string) error

// Start implements Supervisor.
func (deploy InProcess) Start(_ context.Context, l Launch) (bool, error) {
	return deploy(l.Secrets) == nil, nil
}

// StartBeside implements Supervisor.
func (deploy InProcess) StartBeside(ctx context.Context, l Launch) (bool, error) {
	return deploy.Start(ctx, l)
}

// RetireOld implements Supervisor.
func (InProcess) RetireOld() {}

// Watch implements Supervisor.
func (InProcess) Watch(func(*record.Process)) {}

// Strike implements Supervisor.
func (InProcess) Strike(string) {}

// Stop implements Supervisor.
func (InProcess) Stop(string, bool) bool { return true }

// Running implements Supervisor.
func (InProcess) Running() bool { return true }

// Workers implements Supervisor.
func (InProcess) Workers() int { return 0 }

// Output implements Supervisor.
func (InProcess) Output(_, _ time.Time) string { return "" }

// Instances implements Supervisor.
func (InProcess) Instances() int { return 1 }

// AddDependency stands in front of a server for a receiver inside our own process,
// and returns the address to give it.
func (o *Opened) AddDependency(name, server string) (address string, err error) {
	host, port, err := net.SplitHostPort(server)
	if err != nil {
		return "", err
	}
	p, err := newProxy(name, anyLoopbackPort, wire.Target{Hostname: host, Port: port}, nil)
	if err != nil {
		return "", err
	}
	o.Dependencies, o.closers = append(o.Dependencies, p), append(o.closers, p.close)
	return net.JoinHostPort(loopback, p.port()), nil
}

// AddOutbound does the same for a service that it calls, and returns the URL.
func (o *Opened) AddOutbound(name string) (url string, err error) {
	s, err := o.addStandIn(name, anyLoopbackPort)
	if err != nil {
		return "", err
	}
	s.serveHTTP(httpService{})
	return "http://" + net.JoinHostPort(loopback, s.port()) + "/", nil
}
