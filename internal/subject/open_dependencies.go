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
		return o.environment.variables(o.secrets(), "")[name], nil
	}
	return o.config.Variable(name)
}

// checkNew refuses a name that a dependency or an outbound service has already.
func (o *Opened) checkNew(name string) error {
	_, redirected := o.environment.addresses("")[name]
	if redirected || slices.ContainsFunc(o.Dependencies, func(d Dependency) bool { return d.Name() == name }) {
		return fmt.Errorf("%s is given twice, or goes with another variable that is given", name)
	}
	return nil
}

// wanted is one value of --dependency, read but not yet dialled.
type wanted struct {
	Server
	// listen is the address of a LISTEN=HOST:PORT, and empty for a variable.
	listen string
}

// openDependencies reads all the values first, so that nothing is dialled if one is refused.
func (o *Opened) openDependencies(ctx context.Context) error {
	o.TLSFellBack = o.tlsFellBack
	var all []wanted
	for _, value := range o.config.Dependencies {
		w, err := o.readDependency(ctx, strings.TrimSpace(value))
		if err == nil && slices.ContainsFunc(all, func(other wanted) bool { return other.Name == w.Name }) {
			err = fmt.Errorf("%s is given twice", w.Name)
		}
		if err != nil {
			return fmt.Errorf("--dependency: %w", err)
		}
		all = append(all, w)
	}
	for _, name := range o.config.AllowRemote {
		if !slices.ContainsFunc(all, func(w wanted) bool { return w.Name == strings.TrimSpace(name) }) {
			return errors.New("--allow-remote takes the name of a --dependency, as in --allow-remote DATABASE_URL")
		}
	}
	for _, same := range groupByServer(all) {
		if err := o.openDependency(ctx, same); err != nil {
			return fmt.Errorf("--dependency: %w", err)
		}
	}
	return nil
}

func (o *Opened) readDependency(ctx context.Context, value string) (w wanted, err error) {
	name, url, hasURL := strings.Cut(value, "=")
	listen, isListen := listenAddress(name)
	w.Name = name
	switch {
	case hasURL && isListen:
		const label = "what follows the ="
		w.listen = listen
		w.Server.Server, err = address.Find(label, func(name string) (string, error) { return map[string]string{label: cmp.Or(url, "?")}[name], nil })
	case !variableName.MatchString(name):
		// The value is not quoted, since it may be the URL itself, with its password.
		err = errors.New("give the name of a variable, as in DATABASE_URL without a $; or NAME=URL; or sqlite:PATH; or LISTEN=HOST:PORT, as in 15432=localhost:5432")
	case o.config.Exec == "":
		err = fmt.Errorf("%s can be changed only for a receiver that --exec starts. For one started elsewhere, give LISTEN=HOST:PORT, as in 15432=localhost:5432, and point it at that port", name)
	default:
		w.Server.Server, err = address.FindOr(name, url, o.variable)
	}
	if err != nil {
		return w, err
	}
	o.credentials = append(o.credentials, w.Passwords...)
	if err := w.Locate(ctx, cmp.Or[address.Resolver](o.config.Resolver, net.DefaultResolver)); err != nil {
		return w, cmp.Or(context.Cause(ctx), fmt.Errorf("%s: %w", name, err))
	}
	if w.Remote && !slices.ContainsFunc(o.config.AllowRemote, func(allowed string) bool { return strings.TrimSpace(allowed) == name }) {
		return w, fmt.Errorf("%s is at %s, on another machine, and a run has the receiver write made-up events there. Point it at a local server, or give --allow-remote %[1]s", name, w.Address())
	}
	return w, nil
}

// groupByServer puts together the variables that spell one dependency, such as
// POSTGRES_PORT and a DATABASE_URL that is built from it. The app may read only one.
func groupByServer(all []wanted) [][]wanted {
	var groups [][]wanted
	for _, w := range all {
		i := slices.IndexFunc(groups, func(group []wanted) bool {
			return w.listen == "" && group[0].listen == "" && w.SameAs(group[0].Server.Server)
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], w)
	}
	return groups
}

// openDependency opens one proxy for all the variables of a server, under the first one's name.
func (o *Opened) openDependency(ctx context.Context, same []wanted) error {
	server := same[0].Server
	// A URL knows more of the login than a port does.
	if i := slices.IndexFunc(same, func(w wanted) bool { return !w.PortOnly }); i > 0 {
		server.Server = same[i].Server.Server
	}
	name, listen := server.Name, cmp.Or(same[0].listen, anyLoopbackPort)
	target := wire.Target{Hostname: server.Host, Port: server.Port}
	conn, err := dial(ctx, target, serverWithin)
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("cannot reach the server of %s at %s: %w", name, server.Address(), err))
	}
	_ = conn.Close() // nothing was sent
	p, err := newProxy(name, listen, target, o.readableTLS(server.Server))
	if err != nil {
		return fmt.Errorf("cannot stand in for %s: %w", name, err)
	}
	o.Dependencies, o.Servers = append(o.Dependencies, p), append(o.Servers, server)
	o.closers = append(o.closers, p.close)
	for _, w := range same {
		if w.listen == "" {
			maps.Copy(o.environment.forTools, w.Variables)
			o.environment.redirect(func(process string) map[string]string { return w.Redirect(p.portFor(process)) })
		}
	}
	return nil
}
