package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/dotenv"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// The settings that may come from the environment or from .env.
const (
	envTo       = "SURSA_SIM_TO"
	envSecret   = "SURSA_WEBHOOK_SECRET"
	envAdminKey = "SURSA_ADMIN_KEY"
)

var ourSettings = []string{envTo, envSecret, envAdminKey}

// envFiles returns the files of variables, of which the first wins. Those beside a
// project file are the receiver's, so they go before the working folder's.
func (a *app) envFiles() []string {
	if a.envFile != "" {
		return []string{a.envFile}
	}
	if beside := dotenv.Layers(a.project.dir); len(beside) > 0 {
		return beside
	}
	return dotenv.Layers("")
}

// setting returns the value of a flag, or else of the variable name, and says
// where it came from. It may be empty.
func (a *app) setting(flagValue, flag, name string) (value, from string, err error) {
	if flagValue != "" {
		return flagValue, flag, nil
	}
	return a.variable(name)
}

// variable returns any variable, and says where it came from. It is empty if it
// is set nowhere. A file that --env-file names wins over the environment, as any
// flag does, and the environment wins over the dotenv files. No error quotes a value.
func (a *app) variable(name string) (value, from string, err error) {
	exported := os.Getenv(name)
	if exported != "" && a.envFile == "" {
		return exported, "$" + name, nil
	}
	if err := a.readDotenv(); err != nil {
		return "", "", err
	}
	found := a.dotenv.Lookup(name)
	if found.File == "" {
		return found.Value, "$" + name, nil
	}
	return found.Value, name + " in " + found.File, found.Err
}

// checkEnvFile runs before every command, so that a mistyped --env-file is an
// error even when other flags or the environment give all that is needed.
func (a *app) checkEnvFile(cmd *cobra.Command, _ []string) error {
	if a.envFile == "" || cmd.Name() == "init" { // init makes the file
		return nil
	}
	if err := a.readDotenv(); err != nil {
		return fmt.Errorf("--env-file: %w", err)
	}
	return nil
}

// readDotenv reads the files once, since one may be a pipe.
func (a *app) readDotenv() (err error) {
	if a.dotenv != nil {
		return nil
	}
	a.dotenv, err = dotenv.Read(dotenv.Options{Overrides: a.envFile != "", Literal: ourSettings}, a.envFiles()...)
	if err == nil {
		a.hider.AddDotenv(a.dotenv.Everything())
	}
	return err
}

// hideInDotenv hides the credentials of every dotenv file, since the receiver's
// own loader may choose one that we do not.
func (a *app) hideInDotenv() {
	for _, path := range slices.Concat(dotenv.All(""), dotenv.All(a.project.dir)) {
		// Whoever needs a value from a file will say why it cannot be read.
		if file, err := dotenv.Read(dotenv.Options{}, path); err == nil {
			a.hider.AddDotenv(file.Everything())
		}
	}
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
