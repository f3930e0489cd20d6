package subject

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestBadInput(t *testing.T) {
	server := listen(t, anyLoopbackPort).Addr().String()
	closed := closedTarget(t)
	dependency := func(value string) Config {
		return Config{Exec: "true", Dependencies: []string{"DB"}, Set: []string{"DB=" + value}}
	}
	for words, c := range map[string]Config{
		"--worker needs --exec":         {Workers: []string{"true"}},
		"--env takes":                   {Set: []string{"hunter2"}},
		"--hook takes":                  {Hooks: []string{"mysql -p hunter2 --a=b"}},
		"needs --hook mend":             {Hooks: []string{"Break=true"}},
		"--hook a is given twice":       {Hooks: []string{"a=true", "A=true"}},
		"URL of --state":                {State: "http://me:hunter2/x@localhost"},
		"--handled needs a command":     {Handled: "cmd: "},
		"DB is not set":                 dependency(""),
		"DB names a Unix socket":        dependency("postgres://me:hunter2@/app"),
		"cannot reach the server of DB": dependency("postgres://me:hunter2@127.0.0.1:" + closed.Port),
		"--allow-remote takes":          {AllowRemote: []string{"hunter2"}},
		"DB can be changed only":        {Dependencies: []string{"DB"}},
		"SLACK can be changed only":     {Outbound: []string{"SLACK"}},
		"as in DATABASE_URL":            {Exec: "true", Dependencies: []string{"postgres://me:hunter2@localhost/app?a=b"}},
		"as in SLACK_WEBHOOK_URL":       {Exec: "true", Outbound: []string{"https://localhost/hunter2"}},
		"holds no address":              {Dependencies: []string{closed.Port + "=hunter2"}},
		"cannot stand in":               {Dependencies: []string{server + "=" + server}},
		"MAIL holds no http":            {Exec: "true", Outbound: []string{"MAIL"}, Set: []string{"MAIL=amqp://me:hunter2@localhost"}},
		"SLACK is given twice":          {Exec: "true", Outbound: []string{"SLACK", "SLACK"}},
	} {
		if _, err := tryOpen(t, c); err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v; want %q", err, words)
		}
	}
}

func TestWhoGetsWhichAddress(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("this needs sh")
	}
	port := portOf(listen(t, anyLoopbackPort))
	redisPort := portOf(listen(t, anyLoopbackPort))
	dotEnv := map[string]string{
		"DB": "postgres://me:hunter%32@localhost:" + port + "/app", "REDIS_HOST": "localhost", "REDIS_PORT": "1",
		"SLACK": "https://slack.example/services/T0/abcdefghijklmnop?a=b",
	}
	const show = "echo $DB $REDIS_HOST:$REDIS_PORT $SLACK $UNSET"
	o := open(t, Config{
		Exec: show + "; exit 1", Reconcile: show, Set: []string{"REDIS_PORT=" + redisPort},
		Dependencies: []string{"DB", "REDIS_PORT"}, Outbound: []string{"SLACK", "UNSET"},
		Variable: func(name string) (string, error) { return dotEnv[name], nil },
	})
	standIns := func(process string) string {
		return fmt.Sprintf("http://127.0.0.1:%s/services/T0/abcdefghijklmnop?a=b http://127.0.0.1:%s", o.Outbound[0].(*standIn).portFor(process), o.Outbound[1].(*standIn).portFor(process))
	}
	if _, err := o.Processes.Start(t.Context(), Launch{}); err != nil {
		t.Fatal(err)
	}
	want := fmt.Sprintf("postgres://me:hunter%%32@127.0.0.1:%s/app 127.0.0.1:%s %s", o.Dependencies[0].(*proxy).portFor("receiver"), o.Dependencies[1].(*proxy).portFor("receiver"), standIns("receiver"))
	if got := o.Processes.Output(time.Time{}, time.Time{}); got != want {
		t.Errorf("the receiver got\n%s, want\n%s", got, want)
	}
	want = dotEnv["DB"] + " localhost:" + redisPort + " " + standIns("")
	if got, err := o.Reconcile(t.Context()); err != nil || got.Output != want {
		t.Errorf("--reconcile got %+v, %v; want %s", got, err, want)
	}
	hidden := []string{"hunter%32", "hunter2"}
	if got := o.Credentials(); !slices.Equal(got, hidden) {
		t.Errorf("%q", got)
	}
}

func TestAwait(t *testing.T) {
	target := closedTarget(t)
	if err := Await(t.Context(), target, 0); err != nil || Listening(t.Context(), target) {
		t.Errorf("a free port: %v", err)
	}
	l := listen(t, "127.0.0.1:"+target.Port)
	turnedAway := make(chan bool, 3)
	go func() {
		for range cap(turnedAway) {
			if conn, err := l.Accept(); err == nil {
				turnedAway <- true
				_ = conn.Close()
			}
		}
	}()
	// On a busy machine a close can come too late to be seen, so only its return is certain.
	if err := Await(t.Context(), target, patience); err != nil || !<-turnedAway || !Listening(t.Context(), target) {
		t.Errorf("a port that listens: %v", err)
	}
}
