package subject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// shortestToken keeps plain parts of a URL, such as "api", from being hidden everywhere.
const shortestToken = 12

func (o *Opened) openOutbound(context.Context) error {
	for _, value := range o.config.Outbound {
		if err := o.openStandIn(strings.TrimSpace(value)); err != nil {
			return fmt.Errorf("--outbound: %w", err)
		}
	}
	return nil
}

func (o *Opened) openStandIn(name string) error {
	listen, isListen := listenAddress(name)
	var original *url.URL
	var err error
	switch {
	case isListen:
	case !variableName.MatchString(name):
		// The value is not quoted, since it may be the URL itself, whose path is a credential.
		return errors.New("give the name of a variable, as in SLACK_WEBHOOK_URL without a $, or a port to listen on")
	case o.config.Exec == "":
		return fmt.Errorf("%s can be changed only for a receiver that --exec starts. For one started elsewhere, give a port to listen on, and point it there", name)
	default:
		listen = anyLoopbackPort
		original, err = o.serviceURL(name)
	}
	if err = cmp.Or(err, o.checkNew(name)); err != nil {
		return err
	}
	s, err := newStandIn(name, listen)
	if err != nil {
		return fmt.Errorf("cannot stand in for %s: %w", name, err)
	}
	o.Outbound = append(o.Outbound, s)
	o.closers = append(o.closers, s.close)
	if !isListen {
		o.credentials = append(o.credentials, credentialsOf(original)...)
		urlFor := func(process string) string {
			u := *original
			u.Scheme, u.Host = "http", loopback+":"+s.portFor(process)
			return u.String()
		}
		o.environment.redirect(func(process string) map[string]string { return map[string]string{name: urlFor(process)} })
		o.environment.forTools[name] = urlFor("")
	}
	return nil
}

// serviceURL returns the URL in a variable, which is empty if that is unset.
func (o *Opened) serviceURL(name string) (*url.URL, error) {
	value, err := o.variable(name)
	if err != nil {
		return nil, err
	}
	value = strings.TrimSpace(value)
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	u, err := url.Parse(value)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%s holds no http or https URL. A server that speaks something else is a --dependency", name)
	}
	return u, nil
}

// credentialsOf returns the parts of a service's URL that may be secret, each as
// written and decoded.
func credentialsOf(u *url.URL) []string {
	password, _ := u.User.Password()
	texts := []string{password, u.Path, u.EscapedPath(), u.RawQuery}
	tokens := append(strings.Split(u.Path, "/"), u.User.Username())
	for _, values := range u.Query() {
		tokens = append(tokens, values...)
	}
	for _, token := range tokens {
		if len(token) >= shortestToken {
			texts = append(texts, token)
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" || text == "/" })
}
