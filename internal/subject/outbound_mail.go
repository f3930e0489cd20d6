package subject

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/emersion/go-message"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// mailMethod is a mail's Call.Method.
const mailMethod = "MAIL"

// mailSession takes the mails of one connection. It implements smtp.AuthSession.
type mailSession struct {
	standIn    *standIn
	from       *caller
	recipients []string
}

func (*mailSession) AuthMechanisms() []string {
	return []string{"PLAIN", "LOGIN", "CRAM-MD5", "XOAUTH2"}
}

func (*mailSession) Auth(mechanism string) (sasl.Server, error) {
	switch mechanism {
	case "LOGIN":
		return &anyLogin{"Username:", "Password:"}, nil
	case "CRAM-MD5":
		return &anyLogin{"<1@sursa-sim>"}, nil
	}
	return &anyLogin{""}, nil
}

// anyLogin is the questions that a login has left. It accepts any answers, and keeps none.
type anyLogin []string

func (questions *anyLogin) Next(answer []byte) (question []byte, done bool, err error) {
	if answer != nil {
		*questions = (*questions)[1:]
	}
	if len(*questions) == 0 {
		return nil, true, nil
	}
	return []byte((*questions)[0]), false, nil
}

func (*mailSession) Mail(string, *smtp.MailOptions) error { return nil }

func (m *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	m.recipients = append(m.recipients, to)
	return nil
}

func (m *mailSession) Reset() { m.recipients = nil }

func (*mailSession) Logout() error { return nil }

func (m *mailSession) Data(r io.Reader) error {
	raw, err := io.ReadAll(io.LimitReader(r, maxCallBody))
	if err == nil {
		_, err = io.Copy(io.Discard, r)
	}
	if err != nil {
		return err // a mail that was cut short never reached the server
	}
	call := readMail(raw)
	call.Address = strings.Join(slices.Sorted(slices.Values(m.recipients)), ", ")
	words := mailMethod + " " + m.standIn.name
	answer := m.standIn.take(m.from, call, words, words)
	switch status := answer.Status; {
	case succeeds(answer):
		return nil
	// HTTP and SMTP use 4 and 5 the other way round.
	case status >= 500, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return &smtp.SMTPError{Code: 451, EnhancedCode: smtp.EnhancedCode{4, 3, 0}, Message: "Try again later"}
	}
	return &smtp.SMTPError{Code: 554, EnhancedCode: smtp.EnhancedCode{5, 7, 1}, Message: "Message refused"}
}

// readMail decodes a mail. Its Body leaves out the headers and the boundaries,
// so that it is the same when the mail is made again.
func readMail(raw []byte) Call {
	call := Call{Method: mailMethod}
	// With an unknown character set there is an error and a mail too, whose ids can still be read.
	mail, _ := message.Read(bytes.NewReader(raw))
	if mail == nil {
		call.Body = string(raw)
		return call
	}
	var headers, body strings.Builder
	for field := mail.Header.Fields(); field.Next(); {
		text, _ := field.Text() // it is then left encoded
		fmt.Fprintf(&headers, "%s: %s\n", field.Key(), text)
	}
	subject, _ := mail.Header.Text("Subject")
	body.WriteString(subject)
	// What there is of a damaged mail may still name its event.
	_ = mail.Walk(func(_ []int, part *message.Entity, _ error) error {
		kind, _, _ := part.Header.ContentType()
		_, disposition, _ := part.Header.ContentDisposition()
		if name := disposition["filename"]; name != "" {
			body.WriteString("\n" + name)
		}
		// Other files, such as a PDF, hold the time at which they were made.
		if kind == "" || strings.HasPrefix(kind, "text/") || strings.HasSuffix(kind, "json") {
			body.WriteString("\n")
			_, _ = io.Copy(&body, part.Body)
		}
		return nil
	})
	call.Headers, call.Body = headers.String(), body.String()
	call.IdempotencyKey = cmp.Or(mail.Header.Get("Idempotency-Key"), mail.Header.Get("Resend-Idempotency-Key"))
	return call
}
