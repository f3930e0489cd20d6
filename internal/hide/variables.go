package hide

import (
	"net/url"
	"regexp"
	"strings"
)

// maxVariable is the longest value that is searched for credentials inside it.
const maxVariable = 8 << 10

// AddEnviron hides the credentials among NAME=VALUE variables that a command may
// print: those that are named as one, and those inside addresses.
func (h *Hider) AddEnviron(variables []string) {
	public := map[string]bool{}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if accountName.MatchString(name) {
			public[value] = true
		} else if address, err := url.Parse(value); err == nil && address.User != nil {
			public[address.User.Username()] = true
			public[strings.TrimPrefix(address.Path, "/")] = true
		}
	}
	for _, variable := range variables {
		switch name, value, _ := strings.Cut(variable, "="); {
		case isCredential(name, strings.TrimLeft(value, "$`")): // no shell reads it, so it is no reference
			h.addCredential(name, value, public)
		case len(value) <= maxVariable:
			h.addEmbedded(value, public)
		}
	}
}

// accountName is that of a user or a database. In development, the password is
// often the same word.
var accountName = regexp.MustCompile(`(?i)(user|username|database|_db|_name)$`)

// AddPasswords hides passwords, unless they are plain words such as "postgres".
// Those are hidden only where a text calls them a password.
func (h *Hider) AddPasswords(passwords ...string) {
	for _, password := range passwords {
		h.addCredential("password", password, nil)
	}
}

// plainWord would blank ordinary text if it were hidden wherever it stands.
var plainWord = regexp.MustCompile(`^([A-Za-z][a-z]{0,8}|\d{0,7}|development|application)$`)

// addCredential hides a value after its name. It hides it everywhere else too,
// unless it is a plain word, or public because it names an account as well.
func (h *Hider) addCredential(name, value string, public map[string]bool) {
	h.add(needle{text: value, name: name})
	if plainWord.MatchString(value) || public[value] && accountWords.MatchString(value) {
		h.add(needle{text: value, name: "password"})
		return
	}
	// Output is shown line by line, and a private key has many.
	for line := range strings.Lines(value) {
		if !strings.HasPrefix(line, "-----") {
			h.add(needle{text: strings.TrimSpace(line), isWord: true})
		}
	}
}

var accountWords = regexp.MustCompile(`^[a-z_-]+\d{0,2}$`)
