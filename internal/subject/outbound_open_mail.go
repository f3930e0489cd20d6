package subject

import (
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
)

var (
	// A password in a URL is often not encoded, which net/url refuses.
	urlAroundHost = regexp.MustCompile(`^([\w+]+://(?:[^?]*@)?)[^/?]*(.*)$`)
	hostWithPort  = regexp.MustCompile(`:\d+$`)
	mailSetting   = regexp.MustCompile(`^(.*?)(?i:(PORT|HOST|HOSTNAME|ADDRESS|SERVER))$`)
)

func (o *Opened) openMail(wanted service) error {
	config, err := protocol.SelfSigned()
	if err != nil {
		return err
	}
	s, err := o.addStandIn(wanted.name, wanted.listen)
	if err != nil {
		return err
	}
	if wanted.listen != "" {
		// We cannot make a receiver that was started elsewhere trust our certificate.
		s.serveMail(config, false)
		return nil
	}
	variables, err := o.mailVariables(wanted)
	if err != nil {
		return err
	}
	trust, err := o.trust(wanted.name, config.Certificates[0].Certificate[0])
	if err != nil {
		return fmt.Errorf("cannot write the certificate of %s: %w", wanted.name, err)
	}
	s.unset = wanted.value == ""
	o.pointAt(s, func(port string) map[string]string {
		all := variables(port)
		maps.Copy(all, trust)
		return all
	})
	// On other systems Go and .NET read no variable for trust, so there the offer is made only where TLS is usual.
	s.serveMail(config, runtime.GOOS == "linux" || strings.Contains(wanted.value, "587"))
	return nil
}

// mailVariables returns what leads a mailer to a port on loopback.
func (o *Opened) mailVariables(s service) (func(port string) map[string]string, error) {
	around := func(before, after string) func(string) map[string]string {
		return func(port string) map[string]string {
			return map[string]string{s.name: before + net.JoinHostPort(loopback, port) + after}
		}
	}
	setting := mailSetting.FindStringSubmatch(s.name)
	switch {
	case mailURL.MatchString(s.value):
		parts := urlAroundHost.FindStringSubmatch(strings.Join(strings.Fields(s.value), "%20"))
		return around(parts[1], parts[2]), nil
	case strings.Contains(s.value, "://"):
		return nil, fmt.Errorf("%s holds a URL that is not smtp://. Set it to one, as in --env %[1]s=smtp://localhost", s.name)
	case hostWithPort.MatchString(s.value):
		return around("", ""), nil
	case setting == nil && s.value == "":
		return around("smtp://", ""), nil
	case setting == nil && portAlone.MatchString(s.value):
		return func(port string) map[string]string { return map[string]string{s.name: port} }, nil
	case setting == nil:
		return nil, fmt.Errorf("%s holds no smtp:// URL and no port: give the variable that holds the mail server's port", s.name)
	}
	sibling := func(ending string) string {
		if setting[2] == strings.ToLower(setting[2]) {
			ending = strings.ToLower(ending)
		}
		return setting[1] + ending
	}
	// A mailer whose host we left alone would send real mail.
	hosts := map[string]string{s.name: loopback, sibling("HOST"): loopback}
	for _, ending := range []string{"HOSTNAME", "ADDRESS", "SERVER"} {
		value, err := o.variable(sibling(ending))
		if err != nil {
			return nil, err
		}
		// MAIL_ADDRESS may be the sender's.
		if value != "" && !strings.Contains(value, "@") {
			hosts[sibling(ending)] = loopback
		}
	}
	return func(port string) map[string]string {
		all := maps.Clone(hosts)
		all[sibling("PORT")] = port
		return all
	}, nil
}

// systemBundles are where systems keep the certificates that they trust.
var systemBundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

// trust returns the variables that make a mailer accept our certificate, beside
// those that it accepts now. It is good only for this machine, and its key ends with the run.
func (o *Opened) trust(name string, certificate []byte) (map[string]string, error) {
	folder, err := os.MkdirTemp("", "sursa-sim-mail-")
	if err != nil {
		return nil, err
	}
	o.closers = append(o.closers, func() { _ = os.RemoveAll(folder) }) // it is only a temporary folder
	variables := map[string]string{}
	// OpenSSL, and so Python, Ruby and PHP, read the first. So does Go.
	for variable, usual := range map[string][]string{"SSL_CERT_FILE": systemBundles, "NODE_EXTRA_CA_CERTS": nil} {
		own, err := o.variable(variable)
		if err != nil {
			return nil, err
		}
		if own != "" && !filepath.IsAbs(own) {
			own = filepath.Join(o.config.Dir, own)
		}
		ours := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
		variables[variable] = filepath.Join(folder, variable+".pem")
		if err := os.WriteFile(variables[variable], append(ours, firstFile(append([]string{own}, usual...))...), 0o600); err != nil {
			return nil, err
		}
	}
	if strings.HasPrefix(name, "SPRING_MAIL_") {
		variables["SPRING_MAIL_PROPERTIES_MAIL_SMTP_SSL_TRUST"] = loopback
	}
	return variables, nil
}

// firstFile returns the first that can be read, or nothing.
func firstFile(paths []string) []byte {
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil {
			return data
		}
	}
	return nil
}
