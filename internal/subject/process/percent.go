package process

import (
	"regexp"
	"slices"
	"strings"
)

var dollarVariable = regexp.MustCompile(`\$\{\w+\}|\$\w+`)

// inPercentSigns writes $PORT as cmd.exe reads it, so that one project file serves on
// every system. A name that is not set may be another language's, and stays.
func inPercentSigns(line string, env []string) string {
	return dollarVariable.ReplaceAllStringFunc(line, func(reference string) string {
		name := strings.Trim(reference, "${}")
		if slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) {
			return "%" + name + "%"
		}
		return reference
	})
}
