package record

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/sursa-sim/sursa-sim/internal/shell"
)

var awkward = []string{
	"", "plain", "a=b", "~", "*", "@file", "-n", `it's "so" $HOME $(echo x) ` + "`echo x` !! \\n \\ %s %", "Возврат 😀",
	"a\nb\r\n", "\n\n", "-\t%d\\c'", "\x1b[2J\x011", "\xff\xfe", "\u202e\ufffd",
}

// inShell runs a script in a real sh, and returns its output.
func inShell(t *testing.T, script string, needs ...string) string {
	t.Helper()
	for _, program := range append(needs, "sh") {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs " + program)
		}
	}
	if strings.ContainsFunc(script, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		t.Errorf("a terminal would act on %q", script)
	}
	path := filepath.Join(t.TempDir(), "script")
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", path)
	cmd.Env = append(os.Environ(), "no_proxy=*")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%.200s: %v: %s", script, err, out)
	}
	return string(out)
}

func TestShellQuoteGivesOneExactWord(t *testing.T) {
	for _, s := range awkward {
		if got := inShell(t, "printf '[%s]' "+shell.Quote(s)); got != "["+s+"]" {
			t.Errorf("%q came back as %q", s, got)
		}
	}
}

// describe writes what a receiver would see of a request.
func describe(req *http.Request) string {
	body, _ := io.ReadAll(req.Body)
	return strings.Join(append([]string{req.Method, req.Host, req.RequestURI, req.Header.Get("X-Odd"), string(body)}, req.Header["X-Empty"]...), "|")
}

func TestCurlAndHTTPCarryTheExactRequest(t *testing.T) {
	arrived := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { arrived <- describe(req) }))
	defer server.Close()
	const path, odd = "/a/b?c[0]={d}&e='f'", `it's "$HOME"`
	for _, body := range append(awkward, "a\x00b", strings.Repeat("я", 100<<10)) {
		r := Request{URL: server.URL + path, Headers: Headers{{"X-Odd", odd}, {"X-Empty", ""}, {"Host", "hooks.example.com"}}, BodyBase64: []byte(body)}
		want := "POST|hooks.example.com|" + path + "|" + odd + "|" + body + "|"
		printed, err := http.ReadRequest(bufio.NewReader(strings.NewReader(r.HTTP())))
		if err != nil || describe(printed) != want {
			t.Errorf("%v in %.300q", err, r.HTTP())
		}
		inShell(t, r.Curl(), "curl")
		if got := <-arrived; got != want {
			t.Errorf("got  %.200q\nwant %.200q", got, want)
		}
	}
}
