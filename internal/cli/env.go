package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/joho/godotenv"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
	"github.com/sursa-sim/sursa-sim/sender/signature"
	"github.com/sursa-sim/sursa-sim/sender/wire"
)

// The settings that may come from the environment or from .env.
const (
	envTo       = "SURSA_SIM_TO"
	envSecret   = "SURSA_WEBHOOK_SECRET"
	envAdminKey = "SURSA_ADMIN_KEY"

	maxEnvFile = 1 << 20
)

// ourLines picks our settings out of a .env. The rest belongs to the receiver,
// may be in another dialect, and must not be quoted in an error.
var ourLines = regexp.MustCompile(`(?m)(?:^|\r)[ \t]*(?:export[ \t]+)?(` + envTo + `|` + envSecret + `|` + envAdminKey + `)[ \t]*[=:][^\r\n]*`)

func (a *app) envPath() string { return cmp.Or(a.envFile, ".env") }

// setting returns the value of a flag, or else of the variable name in the
// environment or in .env, and says where it came from. It may be empty.
func (a *app) setting(flagValue, flag, name string) (value, from string, err error) {
	if flagValue != "" {
		return flagValue, flag, nil
	}
	if value := os.Getenv(name); value != "" {
		return value, "$" + name, nil
	}
	if a.dotenv == nil {
		if a.dotenv, err = a.readDotenv(); err != nil {
			return "", "", err
		}
	}
	return a.dotenv[name], name + " in " + a.envPath(), nil
}

func (a *app) readDotenv() (map[string]string, error) {
	values := map[string]string{}
	// A .env folder is a Python virtual environment.
	if info, err := os.Stat(a.envPath()); a.envFile == "" && (errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir()) {
		return values, nil
	}
	source, err := text.ReadFile(a.envPath(), maxEnvFile)
	if err != nil {
		return nil, err
	}
	for _, line := range ourLines.FindAllSubmatch(source, -1) {
		name := string(line[1])
		// A $ stays as it is: godotenv would put nothing for ${PORT}, and so send to port 80.
		parsed, err := godotenv.Unmarshal(strings.ReplaceAll(string(line[0]), "$", "\x00"))
		if err != nil {
			return nil, fmt.Errorf("%s: cannot read the line that sets %s: check its quotation marks", a.envPath(), name)
		}
		// It takes a comment after an empty value for the value.
		if values[name] = strings.ReplaceAll(parsed[name], "\x00", "$"); strings.HasPrefix(values[name], "# ") {
			values[name] = ""
		}
	}
	return values, nil
}

var (
	errNoTarget = errors.New("no receiver: give its address with --to, such as --to localhost:3000/sursa, or set " + envTo)
	errNoSecret = errors.New("no secret: give the receiver's with --secret, or set " + envSecret + " in the environment or in .env\n" +
		"To make one for both sides: export " + envSecret + "=$(sursa-sim secret)")
)

// target returns the receiver's address, or errNoTarget.
func (a *app) target(flagValue string) (wire.Target, error) {
	return parseSetting(a, flagValue, "--to", envTo, errNoTarget, parseTarget)
}

// parseTarget refuses an address that was copied from our own output without its
// token, since the receiver's refusal would be taken for its fault.
func parseTarget(s string) (wire.Target, error) {
	if strings.Contains(s, "="+record.Hidden) {
		return wire.Target{}, errors.New("put the real value in place of " + record.Hidden)
	}
	return wire.ParseTarget(s)
}

// secret returns the signing secret, or errNoSecret.
func (a *app) secret(flagValue string) (*signature.Secret, error) {
	return parseSetting(a, flagValue, "--secret", envSecret, errNoSecret, signature.Parse)
}

func parseSetting[T any](a *app, flagValue, flag, name string, missing error, parse func(string) (T, error)) (T, error) {
	var parsed T
	value, from, err := a.setting(flagValue, flag, name)
	switch {
	case err != nil:
		return parsed, err
	case value == "":
		return parsed, missing
	}
	if parsed, err = parse(value); err != nil {
		return parsed, fmt.Errorf("%s: %w", from, err)
	}
	return parsed, nil
}

// optionalSecret reads the value of a flag such as --previous-secret, if it has one.
func optionalSecret(flag, value string) (secret *signature.Secret, err error) {
	if value != "" {
		if secret, err = signature.Parse(value); err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
	}
	return secret, nil
}

var errNoAdminKey = errors.New("no API key: give the one that `sursa-sim serve` was started with, or showed, in --api-key or " + envAdminKey)

// adminKey returns the API's admin key, or errNoAdminKey.
func (a *app) adminKey(flagValue string) (string, error) {
	return parseSetting(a, flagValue, "--api-key", envAdminKey, errNoAdminKey, parseAPIKey)
}

func parseAPIKey(key string) (string, error) {
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("an API key is ASCII without spaces or line breaks")
	}
	return key, nil
}

func newAPIKey() string { return sender.NewID("sim_", 24) }
