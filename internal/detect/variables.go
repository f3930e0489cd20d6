package detect

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/dotenv"
)

// variable is one that a file of the app names.
type variable struct {
	name string
	// value is the one on this machine, fallback the code's default, and example that of .env.example.
	value, fallback, example string
	// isListed is set if a dotenv file or an example names it, and not only the code.
	isListed bool
	// isClaimed is set once it has been dealt with.
	isClaimed bool
}

// variable returns the variable of that name, which it adds if need be.
func (a *app) variable(name string) *variable {
	if a.byName[name] == nil {
		a.byName[name] = &variable{name: name, value: a.dotenv.Lookup(name).Value}
		a.variables = append(a.variables, a.byName[name])
	}
	return a.byName[name]
}

func (a *app) claim(names ...string) {
	for _, name := range names {
		a.variable(name).isClaimed = true
	}
}

// setting returns the first of some variables that the app has, with its default.
func (a *app) setting(names ...string) setting {
	for _, name := range names {
		if v := a.byName[name]; v != nil {
			return setting{name, v.fallback}
		}
	}
	return setting{}
}

func (a *app) collectVariables() {
	for _, name := range a.dotenv.Names() {
		a.variable(name).isListed = true
	}
	if name := a.first(dotenv.Examples...); name != "" {
		examples, err := dotenv.Read(dotenv.Options{Overrides: true}, filepath.Join(a.dir, name))
		if err != nil {
			a.skip(name, err.Error())
			examples = new(dotenv.Variables)
		}
		for _, name := range examples.Names() {
			a.variable(name).isListed = true
			a.variable(name).example = examples.Lookup(name).Value
		}
	}
	for _, f := range a.code {
		for _, m := range envRead.FindAllStringSubmatch(f.text, -1) {
			a.noteRead(setting{m[1], m[2] + m[3]})
		}
	}
}

func (a *app) noteRead(s setting) {
	v := a.variable(s.variable)
	v.fallback = cmp.Or(v.fallback, s.value)
}

const stores = `(DATABASE|DB|PG|POSTGRES|POSTGRESQL|MYSQL|MARIADB|REDIS|VALKEY|MONGO|MONGODB|AMQP|RABBITMQ|(CELERY_)?BROKER|QUEUE|NATS)_?(URL|URI|DSN|ADDR|PORT)$`

// What the names of variables, and the starts of their values, say of them.
var (
	usualStoreName = regexp.MustCompile(`^` + stores)
	storeName      = regexp.MustCompile(`(^|_)` + stores)
	storeValue     = regexp.MustCompile(`^(jdbc:)?(postgres(ql)?|mysql2?|mariadb|rediss?|valkey|mongodb|amqps?|nats)(\+\w+)?://`)
	sqliteName     = regexp.MustCompile(`^(DB|DATABASE|SQLITE)(_(URL|PATH|FILE|NAME))?$`)
	sqliteFile     = regexp.MustCompile(`^[^:]+\.(db|sqlite3?)$`)
	// notDevelopment fits the variables of other environments and of tools.
	notDevelopment = regexp.MustCompile(`(^|_)(PROD|PRODUCTION|STAGING|STAGE|QA|UAT|DEMO|PREVIEW|LIVE|TEST|SHADOW|DIRECT|MIGRATIONS?|BACKUP|PREVIOUS|OLD|LEGACY|FORWARD)(_|$)`)
	serviceName    = regexp.MustCompile(`_(URL|URI|ENDPOINT|WEBHOOK|DSN)$`)
	// notCalled fits the app's own addresses, and those that it only gives to browsers.
	notCalled = regexp.MustCompile(`(^|_)(REDIRECT|CALLBACK|RETURN|PUBLIC|VITE|ASSETS?|CDN|LOGO|LOGIN|LOGOUT|INVITE|UNSUBSCRIBE|LINK|NEXTAUTH)(_|$)|` +
		`^(APP|AUTH|BASE|SITE|FRONTEND|STATIC|MEDIA)_(BASE_)?URL$`)
	// notifyName is that of a service which is told of events. Others may be asked
	// for answers, which a stand-in cannot give.
	notifyName = regexp.MustCompile(`^(\w+_)?(SLACK|DISCORD|TEAMS|MATTERMOST|TELEGRAM|CHAT|E?MAIL|MAILER|NOTIF[A-Z]+)_` +
		`((\w+_)?(WEB)?HOOK(_?URL)?|((API|SERVICE|BASE|API_BASE)_?)?(URL|ENDPOINT))$`)
	mailName = regexp.MustCompile(`^((?:\w+_)?(?:SMTP|E?MAIL|MAILER)_(?:SERVER_)?)(?:PORT|HOST|ADDRESS|SERVER)$`)
	// serviceKey is the credential of a service whose address is built into its client.
	serviceKey = regexp.MustCompile(`^\w+_(API_KEY|SECRET_KEY|ACCESS_KEY_ID|(API|AUTH|ACCESS|BOT|SERVER)_TOKEN)$`)
	ownKey     = regexp.MustCompile(`^(DJANGO|FLASK|APP|JWT|SESSION|ADMIN|INTERNAL)_`)
	sursaName  = regexp.MustCompile(`(^|_)(SURSA|KB)_|^WEBHOOK_SECRET$`)
	// ourNames go by the end of a name, and the first that fits counts.
	ourNames = []struct {
		ending *regexp.Regexp
		ours   string
	}{
		{regexp.MustCompile(`(SECRET_?PREVIOUS|PREVIOUS_?SECRET)$`), "SURSA_WEBHOOK_SECRET_PREVIOUS"},
		{regexp.MustCompile(`SECRET$`), "SURSA_WEBHOOK_SECRET"},
		{regexp.MustCompile(`(^SURSA|_API|_BASE)_?URL$`), "SURSA_API_URL"},
		{regexp.MustCompile(`(^SURSA|_API)_?(KEY|TOKEN)$`), "SURSA_API_KEY"},
	}
)

// judgeVariables deals with those that no framework has claimed. Ports come last,
// since a URL may name the same server.
func (a *app) judgeVariables() {
	for _, ports := range []bool{false, true} {
		for _, v := range slices.Clone(a.variables) {
			if !v.isClaimed && strings.HasSuffix(v.name, "PORT") == ports {
				a.judge(v)
			}
		}
	}
}

func (a *app) judge(v *variable) {
	name, value := strings.ToUpper(v.name), cmp.Or(v.value, v.fallback, v.example)
	isHTTP := strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "https://")
	_, isSQLite := sqlitePath(value)
	isUsed := v.value != "" || v.fallback != ""
	switch {
	case sqliteName.MatchString(name) && sqliteFile.MatchString(value) && !notDevelopment.MatchString(name):
		a.dependOnFile(value)
	case isSQLite, storeValue.MatchString(value), storeName.MatchString(name) && !isHTTP:
		a.judgeStore(v, value)
	case sursaName.MatchString(name):
		a.judgeOurs(v)
	case notCalled.MatchString(name):
	case strings.HasPrefix(value, "smtp://"), strings.HasPrefix(value, "smtps://"):
		a.standIn(v)
	case mailName.MatchString(v.name) && isUsed && !strings.Contains(value, "@"):
		prefix := mailName.FindStringSubmatch(v.name)[1]
		a.mailBy(a.setting(prefix+"HOST", prefix+"ADDRESS", prefix+"SERVER"), a.setting(prefix+"PORT"), "read its host and port from "+prefix+"HOST and "+prefix+"PORT")
	case serviceKey.MatchString(name) && !ownKey.MatchString(name) && v.value != "":
		a.Real = append(a.Real, "the service of "+v.name)
	case !isHTTP && (value != "" || !serviceName.MatchString(name)):
	case notifyName.MatchString(name) && !notDevelopment.MatchString(name) && (isUsed || v.isListed):
		a.standIn(v)
	default:
		a.Outbound.offer(v.name, "if events are sent to it, and it need not answer")
		if isUsed {
			a.Real = append(a.Real, v.name)
		}
	}
}

// fixedAddress has the host in fetch("https://host and in API_URL = "https://host.
var fixedAddress = regexp.MustCompile(`(?i)(?:(?:fetch|post|put|patch|request|urlopen|URI(?:\.\w+)?)\(|(?:url|uri|endpoint)\s*[:=])\s*f?["'` + "`" + `]https?://([\w-]+(?:\.[\w-]+)+)`)

// findFixedServices names those whose addresses stand in the code.
func (a *app) findFixedServices() {
	for _, f := range a.code {
		if !strings.Contains(f.text, "://") {
			continue
		}
		for _, m := range fixedAddress.FindAllStringSubmatch(f.text, -1) {
			if service := m[1] + " (in " + f.path + ")"; !isLocal(m[1]) && !slices.Contains(a.Real, service) {
				a.Real = append(a.Real, service)
			}
		}
	}
}

// judgeOurs gives one of our variables the name that the app has for it.
func (a *app) judgeOurs(v *variable) {
	for _, n := range ourNames {
		if !n.ending.MatchString(strings.ToUpper(v.name)) {
			continue
		}
		value := "$" + n.ours
		if strings.HasSuffix(strings.TrimSuffix(cmp.Or(v.value, v.fallback, v.example), "/"), "/v1") {
			value += "/v1" // which our address is without
		}
		if value != "$"+v.name {
			a.Env.add(v.name + "=" + value)
		}
		return
	}
}

func (a *app) standIn(v *variable) {
	a.Outbound.add(v.name)
	if v.value == "" && v.fallback != "" {
		a.Env.add(v.name + "=" + v.fallback) // the stand-in keeps its path
	}
}
