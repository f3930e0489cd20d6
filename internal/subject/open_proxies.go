package subject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/subject/address"
	"github.com/sursa-sim/sursa-sim/internal/subject/traffic"
	"github.com/sursa-sim/sursa-sim/internal/wire"
)

const (
	loopback        = "127.0.0.1"
	anyLoopbackPort = loopback + ":0"
)

var listenForm = regexp.MustCompile(`^(?:([\w.-]*|\[[^\]]+\]):)?([1-9]\d*)$`)

// listenAddress reads a port or an address, which is on loopback unless it says otherwise.
func listenAddress(text string) (string, bool) {
	match := listenForm.FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	return cmp.Or(match[1], loopback) + ":" + match[2], true
}

// variable returns the value that the receiver would have had without us.
func (o *Opened) variable(name string) (string, error) {
	_, isSet := o.environment.set[name]
	if isSet || o.config.Variable == nil {
		return o.environment.variables(o.secrets())[name], nil
	}
	return o.config.Variable(name)
}

// checkNew refuses a name that a dependency or an outbound service has already.
func (o *Opened) checkNew(name string) error {
	_, redirected := o.environment.forReceiver[name]
	if redirected || slices.ContainsFunc(o.Dependencies, func(d Dependency) bool { return d.Name() == name }) {
		return fmt.Errorf("%s is given twice, or goes with another variable that is given", name)
	}
	return nil
}

func (o *Opened) openDependencies(ctx context.Context) error {
	for _, value := range o.config.Dependencies {
		if err := o.openDependency(ctx, strings.TrimSpace(value)); err != nil {
			return fmt.Errorf("--dependency: %w", err)
		}
	}
	return nil
}

func (o *Opened) openDependency(ctx context.Context, value string) error {
	name, fixed, isFixed := strings.Cut(value, "=")
	listen, isListen := listenAddress(name)
	var server address.Server
	var err error
	switch {
	case isFixed && isListen:
		const label = "what follows the ="
		server, err = address.Find(label, func(name string) (string, error) { return map[string]string{label: cmp.Or(fixed, "?")}[name], nil })
	case isFixed || !variableName.MatchString(name):
		// The value is not quoted, since it may be the URL itself, with its password.
		return errors.New("give the name of a variable, as in DATABASE_URL without a $, or LISTEN=HOST:PORT, as in 15432=localhost:5432")
	case o.config.Exec == "":
		return fmt.Errorf("%s can be changed only for a receiver that --exec starts. For one started elsewhere, give LISTEN=HOST:PORT, as in 15432=localhost:5432, and point it at that port", name)
	default:
		listen = anyLoopbackPort
		server, err = address.Find(name, o.variable)
	}
	if err = cmp.Or(err, o.checkNew(name)); err != nil {
		return err
	}
	o.credentials = append(o.credentials, server.Passwords...)

	target := wire.Target{Hostname: server.Host, Port: server.Port}
	conn, err := dial(ctx, target, serverWithin)
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("cannot reach the server of %s at %s: %w", name, net.JoinHostPort(server.Host, server.Port), err))
	}
	_ = conn.Close() // nothing was sent
	p, err := newProxy(name, listen, target, traffic.NewReader)
	if err != nil {
		return fmt.Errorf("cannot stand in for %s: %w", name, err)
	}
	o.Dependencies = append(o.Dependencies, p)
	o.closers = append(o.closers, p.close)
	if !isFixed {
		maps.Copy(o.environment.forTools, server.Variables)
		maps.Copy(o.environment.forReceiver, server.Redirect(p.port()))
	}
	return nil
}
