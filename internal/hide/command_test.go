package hide

import (
	"regexp"
	"strings"
	"testing"
)

// Each command has its credentials between « and ».
func TestACommandLosesItsCredentialsAndNothingElse(t *testing.T) {
	marked := regexp.MustCompile(`«(.*?)»`)
	for _, command := range []string{
		`PORT=3000 NODE_ENV=production node server.js`,
		`DB=/tmp/TestSomething1234567890/001/app.db ./bin/ReceiverApplication --port $PORT`,
		`API_KEY=$SURSA_API_KEY SECRET="${SURSA_WEBHOOK_SECRET}" TOKEN=$(cat token) npm start`,
		`docker run --rm -p 3000:3000 -u 1000:1000 -e SURSA_WEBHOOK_SECRET -e PG=postgres16 app`,
		`server --token-file t.txt --key ./tls/key.pem --no-auth serve --secret --verbose`,
		`cmd:sqlite3 app.db "select id, title from cards where org=7 order by key"`,
		`cmd:curl -H "Authorization: Bearer $SURSA_API_KEY" -H 'Accept: text/plain' "localhost:$PORT/state?key=$KEY"`,
		`cmd:psql postgres://app@localhost:5432/app -c 'table handled'`,
		`cmd:mysql -p -h db app`,
		`sursa-sim receive --flaw no-timestamp-check --store inbox`,
		`java -XX:MaxRAMPercentage=75 -XX:+UseG1GC -Dserver.session.timeout=30m -jar w-1.0.0-SNAPSHOT.jar`,
		`SESSION_STORE=redis CACHE_KEY=cards JWT_ALGORITHM=HS256 BUILD=9f8e7d6c5b4a3928 node server.js`,
		`cmd:psql postgres://app:$PGPASSWORD@db/app?application_name=x -c "select title from cards where key='a'"`,
		`cmd:curl http://localhost:3000/incoming-webhooks/handled_events/chat.postMessage?limit=100000`,
		`127.0.0.1:5433=db:5432`,
		`DB_PASSWORD=«x» node server.js`,
		`export PGPASSWORD='«two words»'; MYSQL_PWD="«a\"b»" run`,
		`sh -c "DB_PASS=\"«two words»\" run"`,
		`STRIPE_KEY=«sk_live_4eC39HqLyjWD» run`,
		`java -Dspring.datasource.password=«hunter» -jar app.jar --api-key «abc» --apiToken=«def»`,
		`DSN="host=db password=«hunter» user=app" run`,
		`DSN='Server=db;Pwd=«hunter»;' run`,
		`DB=postgres://app:«pa@ss»@db/app?sslmode=disable&connect_timeout=5 GO='app:«hunter»@tcp(db)/app' run`,
		`SLACK=https://hooks.example.com/services/T0/B0/«x9Kq2mZp7Lr4Vt8Nw3Yb6Hc1» run`,
		`cmd:curl -s -H 'Authorization: Bearer «abc»' -H "X-Api-Key: «def»" -H X-Org:acme localhost/state`,
		`cmd:curl -su admin:«hunter» -d '{"password": "«hunter»", "page": "one"}' localhost/state`,
		`cmd:http localhost/state 'Authorization:Bearer «abc»'`,
		`cmd:mysql -uroot -p«hunter» app | redis-cli -a «hunter» lrange handled 0 -1`,
		`http://localhost:$PORT/handled?pwd=«hunter»`,
	} {
		var h Hider
		given := marked.ReplaceAllString(command, "$1")
		if got, want := h.AddCommand(given), marked.ReplaceAllString(command, "[hidden]"); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestACommandsCredentialsAreHiddenInWhatItPrints(t *testing.T) {
	var h Hider
	h.AddCommand(`DB_PASSWORD=hunter DB=postgres://app:open%20sesame@db curl -H 'Authorization: Bearer abcdefghij'`)
	got := h.Text("DB_PASSWORD=hunter; refused open sesame; abcdefghij has expired; a hunter")
	if want := "DB_PASSWORD=[hidden]; refused [hidden]; [hidden] has expired; a hunter"; got != want {
		t.Error(got)
	}
}

func TestAVariable(t *testing.T) {
	for variable, want := range map[string]string{
		"DB_PASSWORD=two words":          "[hidden]",
		"SESSION_KEY=9f8e7d6c5b4a":       "[hidden]",
		"DB=postgres://app:hunter@db/a":  "postgres://app:[hidden]@db/a",
		"NODE_ENV=production":            "production",
		"SECRET=$SURSA_WEBHOOK_SECRET":   "$SURSA_WEBHOOK_SECRET",
		"SURSA=$SURSA_API_URL/v1/events": "$SURSA_API_URL/v1/events",
	} {
		name, value, _ := strings.Cut(variable, "=")
		var h Hider
		if got := h.AddVariable(name, value); got != want || h.Text(value) != want {
			t.Errorf("%s gives %s, and in a text %s", variable, got, h.Text(value))
		}
	}
}
