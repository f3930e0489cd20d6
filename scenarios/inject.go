package scenarios

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
)

// ParseInjections reads items such as "duplicate" and "stale=0.5".
func ParseInjections(items []string) (sender.Injections, error) {
	injections := sender.Injections{}
	for _, item := range items {
		name, share, hasShare := strings.Cut(item, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(sender.InjectionNames(), name) {
			return nil, text.Unknown("injection", name, sender.InjectionNames())
		}
		injections[name] = 1
		if hasShare {
			n, err := strconv.ParseFloat(strings.TrimSpace(share), 64)
			if inRange := n >= 0 && n <= 1; err != nil || !inRange {
				return nil, fmt.Errorf("the share of %s is %q: write a number from 0 to 1, such as %s=0.25", name, share, name)
			}
			injections[name] = n
		}
	}
	return injections, nil
}
