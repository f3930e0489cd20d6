package subject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/subject/address"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/internal/wire"
)

const mailPrefix = "smtp:"

var (
	mailURL   = regexp.MustCompile(`(?i)^(smtp|submi)[\w+]*://`)
	mailName  = regexp.MustCompile(`(?i)(smtp|mail).*port$`)
	portAlone = regexp.MustCompile(`^\d+$`)
)

// service is one value of --outbound.
type service struct {
	name string
	// listen is empty unless the name is a port, and value is otherwise that of its variable.
	listen, value string
	isMail        bool
	// mock is what follows the =.
	mock string
}

func (o *Opened) openOutbound(ctx context.Context) error {
	for _, value := range o.config.Outbound {
		s, err := o.readService(strings.TrimSpace(value))
		switch {
		case err != nil:
		case s.isMail:
			err = o.openMail(s)
		default:
			err = o.openHTTP(ctx, s)
		}
		if err != nil {
			return fmt.Errorf("--outbound: %w", err)
		}
	}
	return nil
}

func (o *Opened) readService(flag string) (s service, err error) {
	flag, s.isMail = strings.CutPrefix(flag, mailPrefix)
	var hasMock, isListen bool
	s.name, s.mock, hasMock = strings.Cut(flag, "=")
	s.listen, isListen = listenAddress(s.name)
	switch {
	case isListen:
	case !variableName.MatchString(s.name):
		// The value is not quoted, since it may be the URL itself, whose path is a credential.
		return s, errors.New("give the name of a variable, as in SLACK_WEBHOOK_URL without a $; or smtp:NAME; or NAME=URL; or a port to listen on")
	case o.config.Exec == "":
		return s, fmt.Errorf("%s can be changed only for a receiver that --exec starts. For one started elsewhere, give a port to listen on, and point it there", s.name)
	default:
		s.value, err = o.variable(s.name)
		s.value = strings.TrimSpace(s.value)
	}
	s.isMail = s.isMail || mailURL.MatchString(s.value) || mailName.MatchString(s.name)
	switch {
	case hasMock && s.isMail:
		return s, fmt.Errorf("the mail of %s cannot be passed on: leave out the = and what follows it", s.name)
	case hasMock && s.mock == "":
		return s, fmt.Errorf("%s= needs the URL of your mock, as in %[1]s=http://localhost:9200", s.name)
	}
	if err == nil && !isListen && s.value == "" {
		err = o.checkSpelling(s.name)
	}
	return s, cmp.Or(err, o.checkNew(s.name))
}

// checkSpelling refuses an unset variable whose name is nearly that of a service with no
// stand-in. Otherwise the slip would show only after the first events had made real calls.
func (o *Opened) checkSpelling(name string) error {
	given := strings.FieldsFunc(strings.Join(o.config.Outbound, " "), func(r rune) bool { return strings.ContainsRune(" :=", r) })
	for _, other := range slices.Concat(o.config.Names, slices.Sorted(maps.Keys(o.environment.variables(nil, "")))) {
		if slices.Contains(given, other) || !text.Slip(name, []string{other}) {
			continue
		}
		if value, _ := o.variable(other); strings.HasPrefix(value, "http") || mailURL.MatchString(value) || mailName.MatchString(other) {
			return fmt.Errorf("%s is not set, and %s would be called for real. Did you mean that? If not, give %[1]s a value", name, other)
		}
	}
	return nil
}

func (o *Opened) addStandIn(name, listen string) (*standIn, error) {
	s, err := newStandIn(name, cmp.Or(listen, anyLoopbackPort))
	if err != nil {
		return nil, fmt.Errorf("cannot stand in for %s: %w", name, err)
	}
	o.Outbound, o.closers = append(o.Outbound, s), append(o.closers, s.close)
	return s, nil
}

// pointAt gives every command the variables that lead to a stand-in.
func (o *Opened) pointAt(s *standIn, variables func(port string) map[string]string) {
	o.environment.redirect(func(process string) map[string]string { return variables(s.portFor(process)) })
	maps.Copy(o.environment.forTools, variables(s.port()))
}

func (o *Opened) openHTTP(ctx context.Context, wanted service) error {
	var service httpService
	base, isURL := httpURL(wanted.value)
	switch {
	case portAlone.MatchString(wanted.value):
		return fmt.Errorf("%s holds only a port. Give the variable that holds the service's URL, or smtp:%[1]s for a mail server", wanted.name)
	case !isURL:
		return fmt.Errorf("%s holds no http, https or smtp URL. A server that speaks something else is a --dependency", wanted.name)
	case wanted.mock != "":
		mock, err := o.findMock(ctx, wanted)
		if err != nil {
			return err
		}
		// The mock's own path and login, if it has them, take the place of the service's.
		if strings.Trim(mock.Path, "/") != "" {
			base.Path, base.RawPath = mock.Path, mock.RawPath
		}
		base.User, base.RawQuery = cmp.Or(mock.User, base.User), cmp.Or(mock.RawQuery, base.RawQuery)
		service.mock = passOnTo(mock)
	}
	s, err := o.addStandIn(wanted.name, wanted.listen)
	if err != nil {
		return err
	}
	if wanted.listen == "" {
		service.base, s.unset = base, wanted.value == ""
		o.pointAt(s, func(port string) map[string]string {
			u := *base
			u.Scheme, u.Host = "http", net.JoinHostPort(loopback, port)
			return map[string]string{wanted.name: u.String()}
		})
	}
	s.serveHTTP(service)
	return nil
}

// httpURL reads one that may lack its scheme, or be empty.
func httpURL(value string) (u *url.URL, ok bool) {
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	u, err := url.Parse(value)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https")
}

// findMock checks that the user's mock is local, and that it listens.
func (o *Opened) findMock(ctx context.Context, s service) (*url.URL, error) {
	mock, isURL := httpURL(s.mock)
	if !isURL || mock.Hostname() == "" || portAlone.MatchString(mock.Host) {
		return nil, fmt.Errorf("what follows %s= is no http or https URL, such as http://localhost:9200", s.name)
	}
	server := address.Server{Host: mock.Hostname(), Port: cmp.Or(mock.Port(), map[string]string{"http": "80", "https": "443"}[mock.Scheme])}
	if err := server.Locate(ctx, cmp.Or[address.Resolver](o.config.Resolver, net.DefaultResolver)); err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	if server.Remote {
		return nil, fmt.Errorf("%s would pass made-up calls on to %s, on another machine. Give a local mock, or leave out the = and what follows it", s.name, server.Host)
	}
	conn, err := dial(ctx, wire.Target{Hostname: server.Host, Port: server.Port}, serverWithin)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("cannot reach the mock of %s at %s: %w", s.name, server.Address(), err))
	}
	_ = conn.Close() // nothing was sent
	return mock, nil
}
