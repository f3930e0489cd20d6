package hide

import (
	"regexp"
	"strings"
)

// maxVariable is the longest value that is searched for credentials inside it.
const maxVariable = 8 << 10

// AddEnviron hides the credentials among NAME=VALUE variables that a command may
// print: those that are named as one, and those inside addresses.
func (h *Hider) AddEnviron(variables []string) {
	for _, variable := range variables {
		// No shell reads the value, so a $ at its start is no reference.
		switch name, value, _ := strings.Cut(variable, "="); {
		case isCredential(name, strings.TrimLeft(value, "$`")):
			h.addCredential(name, value)
		case accountVariable.MatchString(name):
			h.addAccount(value)
		case len(value) <= maxVariable:
			h.addEmbedded(value)
		}
	}
}

// AddDotenv is AddEnviron for a file of variables. Such a file is where credentials
// are kept, so a value that is one random word is hidden unless its name says what else it is.
func (h *Hider) AddDotenv(variables []string) {
	h.AddEnviron(variables)
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if wordWithDigit.MatchString(value) && looksRandom(value) && !idName.MatchString(name) {
			h.Add(value)
		}
	}
}

var (
	wordWithDigit = regexp.MustCompile(`^[\w+=/.-]*\d[\w+=/.-]*$`)
	idName        = regexp.MustCompile(`(?i)((^|_)(id|db|sha|dir|path|file)|version|name|host|database|user|bucket|queue)$`)
	// accountVariable names a user or a database, and accountInURL has both.
	accountVariable = regexp.MustCompile(`(?i)(user|username|_db|(db|database)_?name|database)$`)
	accountInURL    = regexp.MustCompile(`://([\w-]*):[^/\s]*@[^/\s]*/?([\w-]*)`)
	accountWords    = regexp.MustCompile(`^[a-z_-]+\d{0,2}$`)
)

// addAccount notes the name of a user or a database. In development the password
// is often the same word, and then it is no secret.
func (h *Hider) addAccount(name string) {
	if accountWords.MatchString(name) {
		h.accounts.Store(name, true)
	}
}

// AddPasswords hides passwords, unless they are plain words such as "postgres".
// Those are hidden only where a text calls them a password.
func (h *Hider) AddPasswords(passwords ...string) {
	for _, password := range passwords {
		h.addCredential("password", password)
	}
}

// plainWord would blank ordinary text if it were hidden wherever it stands.
var plainWord = regexp.MustCompile(`^([A-Za-z][a-z]{0,8}|\d{0,7}|development|application)$`)

// addCredential hides a value after its name. It hides it everywhere else too,
// unless it is a plain word, or turns out to name an account as well.
func (h *Hider) addCredential(name, value string) {
	h.add(needle{text: value, name: name})
	h.add(needle{text: value, name: "password"})
	if plainWord.MatchString(value) {
		return
	}
	// Output is shown line by line, and a private key has many.
	for line := range strings.Lines(value) {
		if !strings.HasPrefix(line, "-----") {
			h.add(needle{text: strings.TrimSpace(line), isWord: true})
		}
	}
}
