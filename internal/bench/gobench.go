package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

// figure is a row from one Go benchmark, with a value for each of its sub-benchmarks.
type figure struct {
	name, pkg string
	// benchmark is a pattern for go test -bench, after the word Benchmark.
	benchmark, unit string
}

const nsPerOp, perSecond = "ns/op", "deliveries/s"

var figures = []figure{
	{"`serve`: one webhook's deliveries a second, in memory and with `--db`", "internal/api", "Backlog$", perSecond},
	{"the same to 1,000 webhooks", "internal/api", "ThousandWebhooks$/none", perSecond},
	{"the same while one more hangs", "internal/api", "ThousandWebhooks$/hang", perSecond},
	{"`serve`: adding an event to 100,000, in memory and with `--db`", "internal/api", "Calls$/100000-events/./^trigger$", nsPerOp},
	{"`serve`: the first and last page of a million events", "internal/api", "FeedPage$/^(first|last)$", nsPerOp},
	{"`serve`: starting with 100,000 pending deliveries", "internal/api", "Restart$", nsPerOp},
	{"A frame with 100,000 deliveries, at 80×24 and 200×50", "tui", "Frame$/^(80x24|200x50)$", nsPerOp},
	{"A delivery with the UI off and on", "internal/cli", "DeliveryWithUI$", nsPerOp},
	{"Opening a journal of 100,000 deliveries", "internal/cli", "OpenJournal$", nsPerOp},
	{"What the proxy adds to a round trip, in µs", "internal/subject", "Proxy$", "µs-added"},
	{"`sursatest.NewRequest` and `Sender.Send`", "scenarios/sursatest", "(NewRequest|Send)$", nsPerOp},
}

func (b *bench) goBenchmarks() error {
	fmt.Printf("\n| In one process | Result |\n|---|--:|\n")
	for _, f := range figures {
		values, err := f.measure()
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		fmt.Printf("| %s | %s |\n", f.name, strings.Join(values, " and "))
	}
	return nil
}

func (f figure) measure() ([]string, error) {
	said, err := exec.Command("go", "test", "-run", "^$", "-bench", "^Benchmark"+f.benchmark, "-benchtime", "400ms", "./"+f.pkg).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, said)
	}
	var values []string
	for _, match := range regexp.MustCompile(`(-?[\d.]+) `+f.unit).FindAllSubmatch(said, -1) {
		value, err := strconv.ParseFloat(string(match[1]), 64)
		if err != nil {
			return nil, err
		}
		if f.unit == nsPerOp {
			values = append(values, duration(value))
		} else {
			values = append(values, thousands(value))
		}
	}
	if values == nil {
		return nil, fmt.Errorf("no benchmark gave %s: %s", f.unit, said)
	}
	return values, nil
}
