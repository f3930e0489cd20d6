package cli_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/sursa-sim/sursa-sim/internal/capture"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

var madeByInit = regexp.MustCompile(`whsec_[\w-]{43}|sim_[0-9a-f]{48}`)

func TestInitStartsAProjectAndOverwritesNothing(t *testing.T) {
	d := newDesk(t)
	if out := d.run(0, "", "init"); madeByInit.MatchString(out) {
		t.Errorf("a secret was printed:\n%s", out)
	}
	if info, err := os.Stat(".env"); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf(".env: %v, %v", info, err)
	}
	d.run(0, d.run(0, "", "send", "card.published", "--print", "http"), "verify")

	env, project := d.read(".env"), d.read("sursa-sim.yaml")
	d.write("sursa/starter.yaml", "mine")
	d.says(d.run(0, "", "init", "--to", "4000"), "not the value that you gave", "Kept sursa/starter.yaml")
	if d.read(".env") != env || d.read("sursa-sim.yaml") != project || d.read("sursa/starter.yaml") != "mine" {
		t.Error("a second init changed a file")
	}
}

func TestInitKeepsEveryByteOfAnEnvFile(t *testing.T) {
	const added = "SURSA_WEBHOOK_SECRET=*\nSURSA_ADMIN_KEY=*\n"
	for _, tc := range []struct{ before, after string }{
		{"", added},
		{"A=я", "A=я\n" + added},
		{"A=1\r\nB=2", "A=1\r\nB=2\r\n" + strings.ReplaceAll(added, "\n", "\r\n")},
		{"# SURSA_SIM_TO=1\nMY_SURSA_ADMIN_KEY=2\n", "# SURSA_SIM_TO=1\nMY_SURSA_ADMIN_KEY=2\n" + added},
		{"SURSA_WEBHOOK_SECRET=\r\nexport SURSA_ADMIN_KEY=\"\" # key\r\nSURSA_SIM_TO= # where\r\nZ=1",
			"SURSA_WEBHOOK_SECRET=*\r\nexport SURSA_ADMIN_KEY=\"*\" # key\r\nSURSA_SIM_TO= # where\r\nZ=1"},
		{"SURSA_SIM_TO=1\nSURSA_WEBHOOK_SECRET=${OTHER}\nSURSA_ADMIN_KEY=", "SURSA_SIM_TO=1\nSURSA_WEBHOOK_SECRET=${OTHER}\nSURSA_ADMIN_KEY=*"},
	} {
		for _, enc := range []encoding.Encoding{
			unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM), unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM),
		} {
			d := newDesk(t)
			saved, _ := enc.NewEncoder().String(tc.before)
			if saved == "" && enc != unicode.UTF8 {
				continue
			}
			d.write(".env", saved)
			d.run(0, "", "init")
			got, err := enc.NewDecoder().String(d.read(".env"))
			if again, _ := enc.NewEncoder().String(got); err != nil || again != d.read(".env") || madeByInit.ReplaceAllString(got, "*") != tc.after {
				t.Errorf("%v: %q became %q (%v)", enc, tc.before, got, err)
			}
		}
	}
}

func TestInitWritesValuesThatReadBack(t *testing.T) {
	for _, before := range []string{"", `SURSA_SIM_TO=""`} {
		d := newDesk(t)
		d.write("other.env", before)
		d.Setenv("SURSA_WEBHOOK_SECRET", deskSecret)
		d.says(d.run(0, "", "init", "--env-file", "other.env", "--to", "4000/a?b=$HOME&c"), "set in the environment", "check --env-file other.env")
		d.says(d.run(0, "", "send", "card.published", "--print", "http", "--env-file", "other.env"), "POST /a?b=$HOME&c HTTP/1.1")
		if strings.Contains(d.read("other.env"), "whsec_") {
			t.Error("a secret was written although the environment has one")
		}
	}
}

func TestInitLeavesAVirtualEnvironmentAlone(t *testing.T) {
	d := newDesk(t)
	if err := os.Mkdir(".env", 0o700); err != nil {
		t.Fatal(err)
	}
	d.says(d.run(2, "", "init"), "--env-file")
}

func TestInitDoesNotShadowASecretThatItCannotSee(t *testing.T) {
	d := newDesk(t)
	saved := "A=1\rSURSA_WEBHOOK_SECRET=" + deskSecret + "\r"
	d.write(".env", saved)
	if d.says(d.run(2, "", "init"), "CR alone"); d.read(".env") != saved {
		t.Error("the file was changed")
	}
}

func TestTheStarterScenarioTellsAGoodReceiverFromABadOne(t *testing.T) {
	d := newDesk(t)
	d.run(0, "", "init", "--secret", deskSecret)
	secret, _ := signature.Parse(deskSecret)
	good := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		v := capture.Verifier{Secret: secret, Now: time.Now()}
		headers := record.Headers{{Name: signature.LegacyHeader, Value: r.Header.Get(signature.LegacyHeader)}}
		if verdict, err := v.Verify(&capture.Request{Headers: headers, Body: string(body)}); err != nil || !verdict.Valid {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer good.Close()
	d.run(0, "", "run", "sursa", "--to", good.URL)
	credulous, _ := d.inbox(takeAll)
	d.says(d.run(1, "", "run", "sursa", "--to", credulous), "starter.yaml:")
}
