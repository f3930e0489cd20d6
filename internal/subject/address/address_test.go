package address

import (
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
)

func find(name string, variables map[string]string) (Server, error) {
	return Find(name, func(name string) (string, error) { return variables[name], nil })
}

func TestForms(t *testing.T) {
	for _, c := range []struct{ value, server, redirected, password string }{
		{"postgres://me:pw@db/app?sslmode=disable", "db:5432", "postgres://me:pw@127.0.0.1:9/app?sslmode=disable", "pw"},
		{"postgresql+psycopg2://me:p%40w@db:6432/app", "db:6432", "postgresql+psycopg2://me:p%40w@127.0.0.1:9/app", "p@w"},
		{"postgres://me:1/p@#w?@db/app", "db:5432", "postgres://me:1/p@#w?@127.0.0.1:9/app", "1/p@#w?"},
		{"postgres://me:p;a=b@db/app", "db:5432", "postgres://me:p;a=b@127.0.0.1:9/app", "p;a=b"},
		{"postgres://db/app?user=me@work&password=pw", "db:5432", "postgres://127.0.0.1:9/app?user=me@work&password=pw", "pw"},
		{"postgres:///app?host=db&port=1", "db:1", "postgres://127.0.0.1:9/app?host=127.0.0.1&port=9", ""},
		{"mysql://me:pw@localhost/app", "localhost:3306", "mysql://me:pw@127.0.0.1:9/app", "pw"},
		{"redis://:pw@[::1]/0", "[::1]:6379", "redis://:pw@127.0.0.1:9/0", "pw"},
		{"redis://", "localhost:6379", "redis://127.0.0.1:9", ""},
		{"amqp://guest:pw@queue//", "queue:5672", "amqp://guest:pw@127.0.0.1:9//", "pw"},
		{"http://mock:8080/v1", "mock:8080", "http://127.0.0.1:9/v1", ""},
		{"jdbc:postgresql://db/app?password=pw", "db:5432", "jdbc:postgresql://127.0.0.1:9/app?password=pw", "pw"},
		{"jdbc:sqlserver://db:1;user=me;password=p@/w", "db:1", "jdbc:sqlserver://127.0.0.1:9;user=me;password=p@/w", "p@/w"},
		{"jdbc:sqlserver://db;password=pw", "db:1433", "jdbc:sqlserver://127.0.0.1:9;password=pw", "pw"},
		{`host=db password='a \' host=x' dbname=app`, "db:5432", `host=127.0.0.1 password='a \' host=x' dbname=app port=9`, "a ' host=x"},
		{"port = 1 host = db", "db:1", "port = 9 host = 127.0.0.1", ""},
		{"Host=db;Port=1;User Id=me;Password=p w;", "db:1", "Host=127.0.0.1;Port=9;User Id=me;Password=p w;", "p w"},
		{"Server=tcp:db,1433;Pwd=pw", "db:1433", "Server=127.0.0.1,9;Pwd=pw", "pw"},
		{"mysql:host=db;dbname=app", "db:3306", "mysql:host=127.0.0.1;dbname=app;port=9", ""},
		{"me:p@w@tcp(db:1)/app?parseTime=true", "db:1", "me:p@w@tcp(127.0.0.1:9)/app?parseTime=true", "p@w"},
		{"me:pw@tcp(db)/app", "db:3306", "me:pw@tcp(127.0.0.1:9)/app", "pw"},
		{"me:pw@/app?a=b", "127.0.0.1:3306", "me:pw@tcp(127.0.0.1:9)/app?a=b", "pw"},
		{" cache:6379\n", "cache:6379", "127.0.0.1:9", ""},
		{":6379", "localhost:6379", "127.0.0.1:9", ""},
		{"cache:6379,password=pw", "cache:6379", "127.0.0.1:9,password=pw", "pw"},
		{"Host=db:5433;Database=app", "db:5433", "Host=127.0.0.1:9;Database=app", ""},
		{"Password=YWJj==;Host=db", "db:5432", "Password=YWJj==;Host=127.0.0.1;port=9", "YWJj=="},
		{`Password="a;Host=x""";Host=db;`, "db:5432", `Password="a;Host=x""";Host=127.0.0.1;port=9`, `a;Host=x"`},
		{"host=db password=", "db:5432", "host=127.0.0.1 password='' port=9", ""},
		{"host=db password=a;b=c", "db:5432", "host=127.0.0.1 password=a;b=c port=9", "a;b=c"},
		{"password='a;b=c' host=db", "db:5432", "password='a;b=c' host=127.0.0.1 port=9", "a;b=c"},
		{"host=name hostaddr=10.0.0.1", "10.0.0.1:5432", "host=127.0.0.1 hostaddr=127.0.0.1 port=9", ""},
		{"jdbc:sqlserver://db;port=1;databaseName=a", "db:1", "jdbc:sqlserver://127.0.0.1:9;port=9;databaseName=a", ""},
		{"jdbc:sqlserver://;serverName=db;portNumber=1;password={a;b}", "db:1", "jdbc:sqlserver://127.0.0.1:9;serverName=127.0.0.1;portNumber=9;password={a;b}", "a;b"},
		{"jdbc:oracle:thin:@//db:1/app", "db:1", "jdbc:oracle:thin:@//127.0.0.1:9/app", ""},
		{"jdbc:oracle:thin:@//db/app", "db:1521", "jdbc:oracle:thin:@//127.0.0.1:9/app", ""},
		{"jdbc:oracle:thin:me/pw@db:1:SID", "db:1", "jdbc:oracle:thin:me/pw@127.0.0.1:9:SID", "pw"},
		{"r2dbc:pool:postgresql://db/app", "db:5432", "r2dbc:pool:postgresql://127.0.0.1:9/app", ""},
		{"mongodb://db/?replicaSet=a&directConnection=true", "db:27017", "mongodb://127.0.0.1:9/?replicaSet=a&directConnection=true", ""},
		{"me:pw@tcp(db:1)/app?tls=custom&loc=Europe%2FRome", "db:1", "me:pw@tcp(127.0.0.1:9)/app?tls=custom&loc=Europe%2FRome", "pw"},
		{"6379", "localhost:6379", "9", ""},
	} {
		s, err := find("DB", map[string]string{"DB": c.value})
		if err != nil {
			t.Errorf("%s: %v", c.value, err)
			continue
		}
		redirected := s.Redirect("9")
		if net.JoinHostPort(s.Host, s.Port) != c.server || !maps.Equal(redirected, map[string]string{"DB": c.redirected}) {
			t.Errorf("%s: %s port %s, then %q", c.value, s.Host, s.Port, redirected)
		}
		if c.password != "" && !slices.Contains(s.Passwords, c.password) || c.password == "" && s.Passwords != nil {
			t.Errorf("%s: passwords %q", c.value, s.Passwords)
		}
	}
}

func TestAHostAndAPortInTwoVariables(t *testing.T) {
	variables := map[string]string{"PGHOST": "db", "PGPORT": "1"}
	for name := range variables {
		s, err := find(name, variables)
		if err != nil || s.Host != "db" || s.Port != "1" || !maps.Equal(s.Variables, variables) {
			t.Fatalf("%s: %+v, %v", name, s, err)
		}
		if got := s.Redirect("9"); !maps.Equal(got, map[string]string{"PGHOST": "127.0.0.1", "PGPORT": "9"}) {
			t.Errorf("%s: %q", name, got)
		}
	}
	if s, _ := find("DB", map[string]string{"DB": "postgres://db/app", "PGPORT": "1"}); s.Port != "1" {
		t.Errorf("a URL without a port does not take PGPORT: %+v", s)
	}
	if _, err := find("PGPORT", map[string]string{"PGHOST": "/run/postgresql", "PGPORT": "1"}); err == nil || !strings.HasPrefix(err.Error(), "PGHOST names a Unix socket") {
		t.Error(err)
	}
	if _, err := find("DB_HOST", map[string]string{"DB_HOST": "db"}); err == nil || !strings.HasPrefix(err.Error(), "DB_PORT has to be set") {
		t.Error(err)
	}
}

func TestRefusals(t *testing.T) {
	for words, values := range map[string][]string{
		"is not set":       {"", " "},
		"holds no address": {"hunter2", "a hunter2", "jdbc:oracle:thin:me/hunter2@(DESCRIPTION=(ADDRESS=(HOST=a)))", "jdbc:oracle:thin:@alias"},
		"Unix socket": {
			"/run/redis.sock", "unix:///run/redis.sock", "redis+unix:///run/redis.sock", "postgres:///app", "postgres://me:hunter2@%2Frun/app",
			"postgres://localhost/app?host=/run", "dbname=app password=hunter2", "host=/run password=hunter2", "me:hunter2@unix(/run/my.sock)/app",
			"mysql://me:hunter2@localhost/app?socket=/run/my.sock",
		},
		"names a file": {"sqlite:///app.db", "sqlite3:app", "file:./dev.db", "jdbc:sqlite:app", "data/app.sqlite3", "Data Source=app.db;Cache=Shared"},
		"several servers": {
			"mongodb://me:hunter2@a:1,b:2/app", "mongodb+srv://me:hunter2@cluster/app", "a:9092,b:9092", "host=a,b",
			"nats://me:hunter2@a,nats://me:hunter2@b", "amqp://a;amqp://b", "sentinel://:hunter2@a:26379", "redis+sentinel://a/main",
			"mongodb://a/app?replicaSet=rs0", "a:26379,serviceName=main", "jdbc:mysql:replication://a/app", "Host=a:1,b:2;Database=app", "kafka://a:9092",
		},
		"has no port": {"custom://me:hunter2@db", `jdbc:sqlserver://db\named;password=hunter2`, "Server=db;Uid=me"},
		"port":        {"postgres://me:hunter2", "db:70000", "70000"},
	} {
		for _, value := range values {
			_, err := find("DB", map[string]string{"DB": value})
			if err == nil || !strings.HasPrefix(err.Error(), "DB ") || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s: %v", value, err)
			}
		}
	}
}

// What we hand to the client must lead to us, and to nothing else.
func FuzzRedirect(f *testing.F) {
	for _, value := range []string{
		"postgres://me:pw@db:1/app?host=a&port=2", "host=db port=1 password='a b'", "Server=db,1;Pwd={a}", "me:pw@tcp(db:1)/app?a=b",
		"jdbc:sqlserver://db;port=1", "jdbc:oracle:thin:me/pw@//db:1/app", "db:1,password=a",
	} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		s, err := find("DB", map[string]string{"DB": value})
		if err != nil {
			return
		}
		redirected := s.Redirect("9")
		if again, err := find("DB", redirected); err == nil && (again.Port != "9" || again.Host != loopback && !again.PortOnly && s.TLS.Mode == "") {
			t.Errorf("%q became %q, which leads to %s", value, redirected, again.Address())
		}
	})
}
