package wire

import (
	"crypto/x509"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestParseTarget(t *testing.T) {
	for given, want := range map[string]string{
		"3000":                       "http://localhost:3000/",
		":3000/sursa\n":              "http://localhost:3000/sursa",
		"localhost:3000/a?b=http://": "http://localhost:3000/a?b=http://",
		"HTTPS://example.com/a/#x":   "https://example.com/a/",
		"[::1]:80/хук":               "http://[::1]:80/%D1%85%D1%83%D0%BA",
	} {
		if got, err := ParseTarget(given); err != nil || got.URL != want {
			t.Errorf("%q gives %q, %v; want %q", given, got.URL, err, want)
		}
	}
	for given, want := range map[string]string{
		"": "no host", "70000": "65535", "0": "65535", "ftp://x": "scheme", "http:/localhost:1": "should start", "http//localhost": "should start",
		"http://me:hunter2@x": "password", "localhost:abc": "not a URL", "x/?a b": "space", "пример.рф": "punycode", "x/a\r\nb": "not a URL",
	} {
		if _, err := ParseTarget(given); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v, want an error about %q", given, err, want)
		}
	}
}

// The addresses here are judged as text. Nothing is dialled.
func TestG19OnlyHTTPSOnPublicAddressesPasses(t *testing.T) {
	for public, hosts := range map[bool]string{
		true: "example.com 93.184.216.34 172.32.0.1 [2a00:1450::1]",
		false: "localhost a.LOCALHOST. 127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 198.18.0.1 203.0.113.1 224.0.0.1 255.255.255.255 " +
			"[::] [::1] [fe80::1] [fd00::1] [ff02::1] [::ffff:10.0.0.1] [64:ff9b::a00:1] [2002:a00:1::] [2001:db8::1]",
	} {
		for host := range strings.FieldsSeq(hosts) {
			secure, err := ParseTarget("https://" + host)
			plain, _ := ParseTarget("http://" + host)
			if err != nil || (secure.CheckPublic() == nil) != public || plain.CheckPublic() == nil {
				t.Errorf("%s: %v; https: %v; http: %v", host, err, secure.CheckPublic(), plain.CheckPublic())
			}
		}
	}
}

func TestThisMachinesTroubleIsToldFromTheReceivers(t *testing.T) {
	dial := func(errno syscall.Errno) error {
		return &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", errno)}
	}
	for err, want := range map[error]string{
		dial(syscall.EMFILE):                             "ulimit -n",
		dial(syscall.EADDRNOTAVAIL):                      "--keep-alive",
		dial(syscall.ENOBUFS):                            "memory",
		&net.DNSError{Err: dial(syscall.EMFILE).Error()}: "ulimit -n",
		x509.SystemRootsError{Err: syscall.EMFILE}:       "ulimit -n",
		dial(syscall.ECONNREFUSED):                       "",
		&net.DNSError{Err: "no such host"}:               "",
	} {
		if got := ours(err); (got == nil) != (want == "") || got != nil && !strings.Contains(got.Error(), want) {
			t.Errorf("%v gives %v, want %q", err, got, want)
		}
	}
}
