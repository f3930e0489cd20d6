package address

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// findIn reads NAME or NAME=URL, among variables written as "A=1 B=2".
func findIn(flag, environment string) (Server, error) {
	variables := map[string]string{}
	for entry := range strings.FieldsSeq(environment) {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	name, url, _ := strings.Cut(flag, "=")
	return FindOr(name, url, func(name string) (string, error) { return variables[name], nil })
}

func TestLogins(t *testing.T) {
	files := t.TempDir()
	for name, text := range map[string]string{"pass": "db:5432:app:me:filed\n", "services": "[dev]\nhost=db\nport=1\nuser=me\npassword=pw\ndbname=app\n"} {
		if err := os.WriteFile(filepath.Join(files, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ flag, environment, want, redirected string }{
		{"DB", "DB=postgresql:///app PGHOST=db PGUSER=me PGPASSWORD=pw", "postgres me:pw@db:5432/app", "map[DB:postgresql://127.0.0.1:9/app]"},
		{"DB", "DB=postgres://me@db/app PGPASSFILE=" + files + "/pass", "postgres me:filed@db:5432/app", ""},
		{"DB", "DB=service=dev PGSERVICEFILE=" + files + "/services", "postgres me:pw@db:1/app", "map[DB:service=dev host=127.0.0.1 port=9]"},
		{"DB", "DB=postgres://me:pw@db/app PGHOSTADDR=10.0.0.1", "postgres me:pw@10.0.0.1:5432/app", "map[DB:postgres://me:pw@127.0.0.1:9/app PGHOSTADDR:127.0.0.1]"},
		{"DB", "DB=me:p@w@tcp(db)/app", "mysql me:p@w@db:3306/app", ""},
		{"DB", "DB=Server=db;Port=3306;Uid=me;Pwd=pw;Database=app", "mysql me:pw@db:3306/app", ""},
		{"REDIS_URL", "REDIS_URL=redis://p%40w@db/3", "redis :p@w@db:6379/3", ""},
		{"REDIS_ADDR", "REDIS_ADDR=db:1 REDIS_PASSWORD=pw", "redis :pw@db:1/", ""},
		{"DB_PORT", "DB_CONNECTION=mysql DB_HOST=db DB_PORT=1 DB_USERNAME=me DB_PASSWORD=pw DB_DATABASE=app", "mysql me:pw@db:1/app", "map[DB_HOST:127.0.0.1 DB_PORT:9]"},
		{"DB_HOST", "DB_ENGINE=django.db.backends.postgresql DB_HOST=db DB_USER=me DB_PASS=pw DB_NAME=app", "postgres me:pw@db:5432/app", ""},
		{"REDIS_HOST", "REDIS_HOST=db REDIS_PASSWORD=null", "redis :@db:6379/", ""},
		{"POSTGRES_PORT", "POSTGRES_SERVER=db POSTGRES_PORT=1 POSTGRES_USER=me POSTGRES_PASSWORD=pw POSTGRES_DB=app", "postgres me:pw@db:1/app", "map[POSTGRES_PORT:9 POSTGRES_SERVER:127.0.0.1]"},
		{"SPRING_DATASOURCE_URL", "SPRING_DATASOURCE_URL=jdbc:mariadb://db/app SPRING_DATASOURCE_USERNAME=me SPRING_DATASOURCE_PASSWORD=pw", "mysql me:pw@db:3306/app", ""},
		{"DB=postgres://$ME:$PW@${H:-db}/app", "ME=me PW=p@/w", "postgres me:p@/w@db:5432/app", "map[DB:postgres://me:p%40%2Fw@127.0.0.1:9/app]"},
		{"DB=postgres://me:pw@other/app", "DB=redis://db", "redis :@db:6379/", ""},
		{"DB_PORT=mysql://me:pw@db/app", "DB_PORT=1", "mysql me:pw@db:1/app", "map[DB_HOST:127.0.0.1 DB_PORT:9]"},
		{"DB_PORT=mysql://me:pw@db/app", "", "mysql me:pw@db:3306/app", "map[DB_HOST:127.0.0.1 DB_PORT:9]"},
		{"TRANSPORT=redis://db", "", "redis :@db:6379/", "map[TRANSPORT:redis://127.0.0.1:9]"},
		{"DB=redis://$H", "", "DB is given a URL with $H in it, which is not set", ""},
		{"DB_PORT", "DB_CONNECTION=sqlite DB_PORT=3306", "DB_PORT is not used", ""},
		{"REDIS_PORT", "", "REDIS_PORT is not set", ""},
		{"KAFKA_BROKERS", "KAFKA_BROKERS=db:9092", "KAFKA_BROKERS names several", ""},
	} {
		s, err := findIn(c.flag, c.environment)
		got := fmt.Sprintf("%s %s:%s@%s/%s", s.Kind, s.User, s.Password, s.Address(), s.Database)
		if got != c.want && (err == nil || !strings.HasPrefix(err.Error(), c.want)) {
			t.Errorf("%s with %s: %s, %v", c.flag, c.environment, got, err)
		} else if c.redirected != "" && fmt.Sprint(s.Redirect("9")) != c.redirected {
			t.Errorf("%s with %s: %v", c.flag, c.environment, s.Redirect("9"))
		}
	}
}

func TestWeReadAsPostgreSQLsDriverDoes(t *testing.T) {
	for _, value := range []string{
		"postgres://me:p%40w@db:1/a%20b?application_name=x", "postgresql://x:y@[::1]:2/app?user=me&password=a+b&dbname=other",
		"postgres://me:pw@x:5/app?host=db&port=3", `user=me password=a\ b dbname='it\'s' host=a host = db port=4`,
	} {
		s, err := find("DB", map[string]string{"DB": value})
		if err != nil {
			t.Fatal(err)
		}
		for text, address := range map[string]string{value: s.Host + " " + s.Port, s.Redirect("9")["DB"]: "127.0.0.1 9"} {
			c, err := pgconn.ParseConfig(text)
			if err != nil || fmt.Sprint(c.Host, " ", c.Port) != address || c.User != s.User || c.Password != s.Password || c.Database != s.Database {
				t.Errorf("%s: we read %+v, and the driver %+v, %v", text, s, c, err)
			}
		}
	}
}

// hosts is a Resolver that asks nobody. A value is an address, and perhaps a full name.
type hosts map[string]string

func (h hosts) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if h[host] == "" {
		return nil, errors.New("no such host")
	}
	return []netip.Addr{netip.MustParseAddr(strings.Fields(h[host])[0])}, nil
}

func (h hosts) LookupCNAME(_ context.Context, host string) (string, error) {
	_, full, _ := strings.Cut(h[host], " ")
	return full, nil
}

var someHosts = hosts{
	"db": "172.18.0.2 db.", "office": "10.0.0.5 office.corp.example.", "public": "192.0.2.1", "db.corp.example": "10.0.0.5",
	"host.docker.internal": "192.168.65.2", "dev.example": "127.0.0.1",
}

func TestWhatIsOnAnotherMachine(t *testing.T) {
	for host, remote := range map[string]bool{
		"localhost": false, "a.localhost": false, "127.0.0.2": false, "::1": false, "0.0.0.0": false, "dev.example": false, "db": false, "host.docker.internal": false,
		"office": true, "public": true, "db.corp.example": true, "10.0.0.5": true, "fd00::1": true, "unknown.example": true,
	} {
		s := Server{Host: host}
		if err := s.Locate(t.Context(), someHosts); err != nil || s.Remote != remote {
			t.Errorf("%s: remote is %v, %v", host, s.Remote, err)
		}
	}
	if err := (&Server{Host: "postgres"}).Locate(t.Context(), someHosts); err == nil || !strings.Contains(err.Error(), "Compose") {
		t.Error(err)
	}
}

func TestTheHostKeepsItsNameForTLS(t *testing.T) {
	for value, want := range map[string]string{
		"postgres://localhost/app?sslmode=require":   "postgres://localhost:9/app?sslmode=require",
		"postgres://localhost/app?sslmode=prefer":    "postgres://127.0.0.1:9/app?sslmode=prefer",
		"rediss://dev.example":                       "rediss://dev.example:9",
		"Host=localhost;SSL Mode=VerifyFull":         "Host=localhost;SSL Mode=VerifyFull;port=9",
		"postgres://db/app?sslmode=verify-full":      "postgres://db:9/app?sslmode=verify-full&hostaddr=127.0.0.1",
		"host=db sslmode=verify-full":                "host=db sslmode=verify-full port=9 hostaddr=127.0.0.1",
		"host=db hostaddr=::1 sslmode=verify-full":   "host=db hostaddr=127.0.0.1 sslmode=verify-full port=9",
		"postgres://db/app?sslmode=require":          "postgres://127.0.0.1:9/app?sslmode=require",
		"jdbc:postgresql://db/a?sslmode=verify-full": "jdbc:postgresql://127.0.0.1:9/a?sslmode=verify-full",
	} {
		s, err := find("DB", map[string]string{"DB": value})
		if err = errors.Join(err, s.Locate(t.Context(), someHosts)); err != nil {
			t.Fatal(err)
		}
		if got := s.Redirect("9"); !maps.Equal(got, map[string]string{"DB": want}) {
			t.Errorf("%s: %q", value, got)
		}
	}
}
