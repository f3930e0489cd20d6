package detect

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// properties are Spring's, by their dotted names.
type properties map[string]string

// placeholder has the name and the default of ${NAME:default}.
var placeholder = regexp.MustCompile(`\$\{([A-Z][A-Z\d_]*)(?::([^}]*))?\}`)

// get returns a property. One with placeholders among other text refers to their variables.
func (p properties) get(name string) setting {
	if m := placeholder.FindStringSubmatch(p[name]); m != nil && m[0] == p[name] {
		return setting{m[1], m[2]}
	}
	return setting{value: placeholder.ReplaceAllStringFunc(p[name], func(written string) string {
		m := placeholder.FindStringSubmatch(written)
		return setting{m[1], m[2]}.reference()
	})}
}

// variableOf returns the variable that Spring lays over a property.
func variableOf(property string) string {
	return strings.ToUpper(strings.NewReplacer(".", "_", "-", "").Replace(property))
}

func readSpring(a *app) {
	build := a.read("pom.xml", "build.gradle", "build.gradle.kts")
	if !strings.Contains(build, "spring") {
		return
	}
	if a.first("pom.xml") != "" {
		a.serve(cmp.Or(a.first("./mvnw"), "mvn") + " spring-boot:run")
	} else {
		// Under Gradle's daemon the app would be no child of ours, and would outlive a kill.
		a.serve(cmp.Or(a.first("./gradlew"), "gradle") + " bootRun --no-daemon")
	}
	a.Wait = "3m"
	a.Env.add("SERVER_PORT=$PORT")

	p := a.springProperties()
	a.mountOf = func(f file) string {
		return path.Join(a.valueOf(p.get("server.servlet.context-path")), last(`@RequestMapping\(\s*(?:\w+\s*=\s*)?"([\w/-]+)"`, f.text))
	}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		found := placeholder.FindAllStringSubmatch(p[name], -1)
		for _, m := range found {
			a.noteRead(setting{m[1], m[2]})
			a.variable(m[1]).isClaimed = strings.HasPrefix(name, "spring.")
		}
		if found == nil && !strings.HasPrefix(name, "spring.") {
			a.noteRead(setting{variableOf(name), p[name]})
		}
	}
	a.readSpringStores(p, build)
	if p["spring.mail.host"] != "" {
		a.mailBy(setting{variable: "SPRING_MAIL_HOST"}, setting{"SPRING_MAIL_PORT", a.valueOf(p.get("spring.mail.port"))}, "")
	}
}

func (a *app) readSpringStores(p properties, build string) {
	const datasource = "SPRING_DATASOURCE_URL"
	address := p.get("spring.datasource.url")
	switch value := a.valueOf(address); {
	case a.dotenv.Lookup(datasource).Value != "", strings.HasPrefix(value, "jdbc:sqlite:"):
		a.dependOn(datasource, value)
	case a.dotenv.Lookup(address.variable).Value != "":
		a.dependOn(address.variable, "")
	case storeValue.MatchString(value):
		// The login goes into the URL, so that the tables can be read.
		var login []string
		if user := p.get("spring.datasource.username").reference(); user != "" {
			login = append(login, "user="+user)
		}
		if password := a.passwordOf(datasource, p.get("spring.datasource.password")); password != "" {
			login = append(login, "password="+password)
		}
		base, query, _ := strings.Cut(value, "?")
		query = strings.Trim(query+"&"+strings.Join(login, "&"), "&")
		a.Dependencies.add(datasource + "=" + strings.TrimSuffix(base+"?"+query, "?"))
	}
	redis := "spring.data.redis"
	if p["spring.redis.host"]+p["spring.redis.port"]+p["spring.redis.url"] != "" { // before Spring Boot 3
		redis = "spring.redis"
	}
	for _, store := range []struct{ starter, prefix, scheme string }{{"starter-data-redis", redis, "redis"}, {"starter-amqp", "spring.rabbitmq", "amqp"}} {
		get := func(key string) setting { return p.get(store.prefix + "." + key) }
		switch name := variableOf(store.prefix); {
		case !strings.Contains(build, store.starter):
		case a.valueOf(get("url")) != "":
			a.dependOn(name+"_URL", a.valueOf(get("url")))
		default:
			s := server{store.scheme, get("username"), get("password"), get("host"), get("port"), get("database")}
			a.Dependencies.add(name + "_PORT=" + a.urlOf(name+"_PORT", s))
		}
	}
}

var propertyLine = regexp.MustCompile(`(?m)^[ \t]*([\w.-]+)[ \t]*[=:][ \t]*(.*?)[ \t]*$`)

// springProperties lays the properties of the active profiles over the shared ones.
func (a *app) springProperties() properties {
	const name = "src/main/resources/application"
	p := properties{}
	a.readProperties(p, name, nil)
	active := cmp.Or(a.dotenv.Lookup("SPRING_PROFILES_ACTIVE").Value, a.valueOf(p.get("spring.profiles.active")), p["spring.profiles.default"], "default")
	profiles := profileName.FindAllString(active, -1)
	a.readProperties(p, name, profiles)
	for _, profile := range profiles {
		a.readProperties(p, name+"-"+profile, profiles)
	}
	return p
}

var (
	profileName   = regexp.MustCompile(`!?[\w.-]+`)
	documentBreak = regexp.MustCompile(`(?m)^---.*`)
)

// readProperties lays a YAML file and then a .properties file over p. A later YAML
// document counts only if it is for one of the profiles.
func (a *app) readProperties(p properties, name string, profiles []string) {
	source := strings.TrimPrefix(strings.TrimSpace(a.read(name+".yml", name+".yaml")), "---")
	for i, text := range documentBreak.Split(source, -1) {
		var tree any
		if err := yaml.Unmarshal([]byte(text), &tree); err != nil {
			a.skip(name+".yml", "it is not YAML that we can read")
		}
		document := properties{}
		document.flatten("", tree)
		wanted := profileName.FindAllString(document["spring.config.activate.on-profile"]+" "+document["spring.profiles"], -1)
		if i == 0 || slices.ContainsFunc(wanted, func(profile string) bool { return slices.Contains(profiles, profile) }) {
			maps.Copy(p, document)
		}
	}
	for _, m := range propertyLine.FindAllStringSubmatch(a.read(name+".properties"), -1) {
		p[m[1]] = m[2]
	}
}

func (p properties) flatten(prefix string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range value {
			p.flatten(prefix+"."+key, inner)
		}
	default:
		p[strings.TrimPrefix(prefix, ".")] = fmt.Sprint(value)
	}
}
