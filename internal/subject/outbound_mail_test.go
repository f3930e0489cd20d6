package subject

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/smtp"
	"os"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/sender"
)

// mailWith returns the same mail each time, but for what a mailer makes up.
func mailWith(madeUp string) []byte {
	return []byte(strings.NewReplacer("\n", "\r\n", "*", madeUp).Replace(`Subject: =?utf-8?B?SMOpbGxv?=
Message-ID: <*@localhost>
Content-Type: multipart/mixed; boundary=*

--*
Content-Type: text/plain; charset=unknown
Content-Transfer-Encoding: quoted-printable

evt_01=
HZX
--*
Content-Type: text/html
Content-Transfer-Encoding: base64

PGI+aGk8L2I+
--*
Content-Type: application/pdf
Content-Disposition: attachment; filename=card.pdf

*
--*--
`))
}

// mailStandIn returns one, its address, and the TLS settings of a mailer that obeys its variables.
func mailStandIn(t *testing.T) (Outbound, string, *tls.Config) {
	t.Parallel()
	o := open(t, Config{Exec: "true", Outbound: []string{"smtp:SMTP_PORT"}, Set: []string{"SMTP_PORT=587"}})
	variables := o.environment.addresses("receiver")
	trusted, _ := os.ReadFile(variables["NODE_EXTRA_CA_CERTS"])
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: variables["SMTP_HOST"]}
	config.RootCAs.AppendCertsFromPEM(trusted)
	return o.Outbound[0], variables["SMTP_HOST"] + ":" + variables["SMTP_PORT"], config
}

func sendMail(address string, config *tls.Config, auth smtp.Auth, mail []byte) error {
	client, err := smtp.Dial(address)
	if err != nil {
		return err
	}
	defer client.Close()
	if offered, _ := client.Extension("STARTTLS"); offered {
		if err := client.StartTLS(config); err != nil {
			return err
		}
	}
	if err := client.Auth(auth); err != nil {
		return err
	}
	_, _, _ = client.Mail("a@example.com"), client.Rcpt("c@example.com"), client.Rcpt("b@example.com")
	w, err := client.Data()
	if err != nil {
		return err
	}
	_, _ = w.Write(mail)
	return w.Close()
}

func TestEachMailIsACall(t *testing.T) {
	outbound, address, config := mailStandIn(t)
	calls := make(chan Call, 1)
	for status, want := range map[int]string{200: "<nil>", 503: "451", 429: "451", 400: "554", 0: "reset"} {
		outbound.Serve(func(call Call) sender.Answer {
			calls <- call
			return sender.Answer{Status: status}
		})
		auth := []smtp.Auth{smtp.PlainAuth("", "me", "hunter2", loopback), smtp.CRAMMD5Auth("me", "hunter2")}[status%2]
		if err := sendMail(address, config, auth, mailWith(fmt.Sprint("x", status))); !strings.Contains(fmt.Sprint(err), want) {
			t.Fatalf("%d: %v", status, err)
		}
		if call := <-calls; call.Body != "Héllo\nevt_01HZX\n<b>hi</b>\ncard.pdf" || call.Address != "b@example.com, c@example.com" {
			t.Errorf("%+v", call)
		}
	}
}

func TestAMailerMayBeginWithTLS(t *testing.T) {
	_, address, config := mailStandIn(t)
	conn, err := tls.Dial("tcp", address, config)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := smtp.NewClient(conn, loopback); err != nil {
		t.Error(err)
	}
}

func TestAMailerThatDistrustsUsIsOfferedNoMoreTLS(t *testing.T) {
	_, address, _ := mailStandIn(t)
	send := func() error {
		return sendMail(address, &tls.Config{ServerName: loopback, RootCAs: x509.NewCertPool()}, smtp.CRAMMD5Auth("me", ""), mailWith("x"))
	}
	if send() == nil {
		t.Fatal("TLS was not offered")
	}
	eventually(t, "a mail is sent", func() bool { return send() == nil })
}

func TestTheVariablesOfAMailServer(t *testing.T) {
	for given, want := range map[string]string{
		"smtp:EMAIL_PORT":                                     "map[EMAIL_HOST:127.0.0.1 EMAIL_PORT:9]",
		"SMTP_PORT SMTP_PORT=25 SMTP_ADDRESS=far":             "map[SMTP_ADDRESS:127.0.0.1 SMTP_HOST:127.0.0.1 SMTP_PORT:9]",
		"smtp:MAIL_HOST MAIL_HOST=far MAIL_ADDRESS=a@example": "map[MAIL_HOST:127.0.0.1 MAIL_PORT:9]",
		"DSN DSN=smtp+tls://me@far:p/w@far:587/?a=b@c":        "map[DSN:smtp+tls://me@far:p/w@127.0.0.1:9/?a=b@c]",
		"smtp:SMTP_ADDR SMTP_ADDR=far:25":                     "map[SMTP_ADDR:127.0.0.1:9]",
		"smtp:MAIL_URL":                                       "map[MAIL_URL:smtp://127.0.0.1:9]",
	} {
		words := strings.Fields(given)
		o := open(t, Config{Exec: "true", Set: words[1:]})
		s, err := o.readService(words[0])
		if err != nil || !s.isMail {
			t.Fatal(given, err)
		}
		if variables, err := o.mailVariables(s); err != nil || fmt.Sprint(variables("9")) != want {
			t.Errorf("%s: %v, %v", given, variables("9"), err)
		}
	}
}
