package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sursa-sim/sursa-sim/internal/shell"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// notRepeated are the flags that a repeat of one scenario goes without.
var notRepeated = []string{"secret", "seed", "only", "skip", "known-failure", "junit", "html", "json", "quiet", "journal", "tui", "for", "save", "last-failed", "fail-fast"}

// repeatable returns the flags that were typed and that a repeat of one scenario
// needs, ready for a shell and without their credentials. The project file holds the rest.
func (a *app) repeatable(flags *pflag.FlagSet, seed uint64) string {
	var words []string
	flags.Visit(func(flag *pflag.Flag) {
		values := valuesOf(flag)
		if len(values) == 0 {
			values = []string{""} // which empties a list of the project file
		}
		for _, value := range values {
			shown := a.hideInFlag(flag, value)
			switch {
			case slices.Contains(notRepeated, flag.Name), a.project.gave(flag.Name, value):
			case flag.Value.Type() != "bool":
				words = append(words, "--"+flag.Name, shell.Argument(shown))
			case value == "true":
				words = append(words, "--"+flag.Name)
			case a.project.path != "":
				words = append(words, "--"+flag.Name+"=false")
			}
		}
	})
	return strings.Join(append(words, "--seed", strconv.FormatUint(seed, 10)), " ")
}

func valuesOf(flag *pflag.Flag) []string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

// hideInFlag hides the credentials in a flag's value from all later output, and
// returns the value without them. A flag of no special kind is read as a command,
// so a new one starts safe.
func (a *app) hideInFlag(flag *pflag.Flag, value string) string {
	name, rest, named := strings.Cut(value, "=")
	switch kind := keyOf(flag).kind; {
	case kind == headerKind:
		return a.hider.AddHeaderLine(value)
	case kind == variableKind && named:
		return name + "=" + a.hider.AddVariable(name, rest)
	case kind == hookKind && named:
		return name + "=" + a.hider.AddCommand(rest)
	case kind == credentialKind:
		a.hider.Add(value) // even if it reads like a word
		return a.hider.AddVariable(flag.Name, value)
	case flag.Name == "to", kind == sourceKind && strings.HasPrefix(strings.ToLower(value), "http"):
		a.hider.AddURL(value)
	}
	return a.hider.AddCommand(value)
}

// hideInFlags does so for every flag. It refuses a value that was
// copied from our output without its credential, since the receiver's refusal
// would be taken for its fault.
func (a *app) hideInFlags(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Name == "set" { // the text of an event, which is never hidden
			return
		}
		for _, value := range valuesOf(flag) {
			a.hideInFlag(flag, value)
			if strings.Contains(value, record.Hidden) {
				err = fmt.Errorf("--%s: put the real value in place of %s", flag.Name, record.Hidden)
			}
		}
	})
	return err
}
