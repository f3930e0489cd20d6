package hide

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"html"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestText(t *testing.T) {
	var h Hider
	h.AddURL("http://localhost/sursa?v=1&env=production&sig=k3y&pwd=a%2Fb+c-0123456789&0123456789abcdef")
	h.AddHeader(record.Header{Name: "Authorization", Value: "Basic " + base64.StdEncoding.EncodeToString([]byte("app:open-sesame"))})
	h.AddHeader(record.Header{Name: "X-Tenant", Value: "acme"})
	h.AddHeader(record.Header{Name: "Cookie", Value: "lang=en; sid=9f8e7d6c5b4a"})
	h.AddHeader(record.Header{Name: "Host", Value: "hooks1.example.com"})
	h.AddEnviron([]string{"SURSA_ADMIN_KEY=adm1n-0123", "POSTGRES_PASSWORD=postgres", "PWD=/home/me2000/app", "GIT_AUTHOR_NAME=R2D2 the 3rd"})
	for text, want := range map[string]string{
		"1 of 11 fail in production, says acme":       "",
		"hooks1.example.com runs postgres":            "",
		"R2D2 the 3rd is in /home/me2000/app":         "",
		"a k3y, and sig=k3yboard":                     "",
		"/login?env=production&sig=k3y":               "/login?env=[hidden]&sig=[hidden]",
		"/login?next=%2Fsursa%3Fsig%3Dk3y&x=1":        "/login?next=%2Fsursa%3Fsig%3D[hidden]&x=1",
		"next=pwd%3Da%252Fb%2Bc-0123456789!":          "next=pwd%3D[hidden]!",
		`bad "a\/b c-0123456789"`:                     `bad "[hidden]"`,
		"no route for 0123456789abcdef":               "no route for [hidden]",
		`{"x-tenant": "acme"} HTTP_X_TENANT=acme`:     `{"x-tenant": "[hidden]"} HTTP_X_TENANT=[hidden]`,
		"open-sesame is wrong; no 9f8e7d6c5b4a":       "[hidden] is wrong; no [hidden]",
		"adm1n-0123\nPOSTGRES_PASSWORD=postgres":      "[hidden]\nPOSTGRES_PASSWORD=[hidden]",
		"cannot reach redis://:p@ss@db/0, or a@b.org": "cannot reach redis://:[hidden]@db/0, or a@b.org",
		`whsec_ab\/cd%2Befgh= is not whsec_`:          "whsec_[hidden] is not whsec_",
	} {
		if want == "" {
			want = text
		}
		if got := h.Text(text); got != want || h.Text(got) != want {
			t.Errorf("%q gives %q, then %q; want %q", text, got, h.Text(got), want)
		}
	}
}

func TestATextIsFoundUnderAnyThreeEscapes(t *testing.T) {
	quote := func(s string) string {
		b, _ := json.Marshal(s)
		return string(b[1 : len(b)-1])
	}
	escapes := rapid.SampledFrom([]func(string) string{url.PathEscape, url.QueryEscape, html.EscapeString, quote})
	rapid.Check(t, func(t *rapid.T) {
		token := "T" + rapid.StringOfN(rapid.RuneFrom([]rune(`ab1+/=<>'"?я`)), 8, 20, -1).Draw(t, "token") + "T"
		text := "(" + token + ")"
		for _, escape := range rapid.SliceOfN(escapes, 0, maxEscapes).Draw(t, "escapes") {
			text = escape(text)
		}
		var h Hider
		h.Add(token)
		if got := Unescaped(h.Text(text)); got != "([hidden])" {
			t.Fatalf("%q gives %q", text, got)
		}
	})
}

func TestASecretIsFoundInEveryForm(t *testing.T) {
	secret, other := signature.Generate(), signature.Generate()
	var h Hider
	h.AddSecret(secret, nil, other)
	digits := secret.Forms()[2]
	for _, form := range []string{
		secret.Reveal(), secret.Standard(), url.QueryEscape(secret.Standard()[6:]), digits, strings.ToUpper(digits),
		hex.EncodeToString([]byte(secret.Reveal())), base64.StdEncoding.EncodeToString([]byte(secret.Reveal())),
	} {
		if got := h.Text(form); len(got) > len("whsec_[hidden]%3D") {
			t.Errorf("%s gives %s", form, got)
		}
		if !h.HoldsSecret(form, []*signature.Secret{secret}) || h.HoldsSecret(form, []*signature.Secret{other}) {
			t.Errorf("%s is not told from another secret", form)
		}
	}
}

func TestAnErrorHidesAQueryThatWasNeverAdded(t *testing.T) {
	got := new(Hider).Error(errors.New(`the URL "http://?t=abc" has no host: did you mean --to?`))
	if want := `the URL "http://?t=[hidden]" has no host: did you mean --to?`; got != want {
		t.Error(got)
	}
}

func TestARandomWordInADotenvFileIsHiddenUnderAnyName(t *testing.T) {
	var h Hider
	h.AddDotenv([]string{"GH_PAT=ghp_16C7e42F292c6912E771", "CLIENT_ID=9f8e7d6c5b4a39281706", "LOCALE=internationalisation"})
	h.AddDotenv([]string{"SENDGRID=SG.k3Jd9Qw1Zx7Lm2Vb8Nc4.x/9Kq2", "DATA_DIR=/srv/9f8e7d6c5b4a39281706"})
	if got := h.Text("SG.k3Jd9Qw1Zx7Lm2Vb8Nc4.x/9Kq2 /srv/9f8e7d6c5b4a39281706"); got != "[hidden] /srv/9f8e7d6c5b4a39281706" {
		t.Error(got)
	}
	const plain = "9f8e7d6c5b4a39281706 internationalisation "
	if got := h.Text(plain + "ghp_16C7e42F292c6912E771"); got != plain+"[hidden]" {
		t.Error(got)
	}
}

func TestVariablesLoseTheirCredentialsAndNoPlainWords(t *testing.T) {
	var h Hider
	h.AddEnviron([]string{
		"DB_PASSWORD=hunter2", "STRIPE_SECRET_KEY=only-in-this-file", "APP_KEY=base64:c2VjcmV0IGtleQ==", "MAIL_PASSWORD=$ecret99",
		"PRIVATE_KEY=-----BEGIN KEY-----\nTUlJRXZRSUJB\n-----END KEY-----", "DSN=host=db password=0pen-sesame",
		"SLACK_URL=https://hooks.test/services/T0/x9Kq2mZp7Lr4", "SENTRY_DSN=https://9f8e7d6c5b4a@sentry.test/1",
		"DATABASE_URL=postgres://postgres:postgres@db/app", "QUEUE_URL=amqp://kb_receiver:kb_receiver@db",
		"CHAT_URL=http://chat.test/webhooks/notifications", "SESSION_COOKIE=laravel_session", "REDIS_PASSWORD=null",
		"MYSQL_PASSWORD=shop_dev", "MYSQL_DATABASE=shop_dev",
	})
	h.AddPasswords("postgres", "kb_receiver")
	for _, secret := range []string{"hunter2", "only-in-this-file", "base64:c2VjcmV0IGtleQ==", "$ecret99", "TUlJRXZRSUJB", "0pen-sesame", "x9Kq2mZp7Lr4", "9f8e7d6c5b4a"} {
		if got := h.Text("saw " + secret + "."); got != "saw [hidden]." {
			t.Error(got)
		}
	}
	const plain = "psql -U postgres kb_receiver; mysql shop_dev; /webhooks/notifications set laravel_session to null in hunter21"
	if got := h.Text(plain + " {password: 'postgres'}"); got != plain+" {password: '[hidden]'}" {
		t.Error(got)
	}
}
