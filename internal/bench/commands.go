package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// timed is a whole command, whose arguments are separated by |.
type timed struct {
	name, args string
	exit       int
}

const (
	reference = "--exec|sursa-sim receive --quiet --store inbox|--handled|http://127.0.0.1:$PORT/handled|--state|http://127.0.0.1:$PORT/state"
	step      = "  - send: card.updated\n    set: { data.card.title: A title }\n    expect: { status: 2xx, attempts: 1 }\n"
)

func (b *bench) timedCommands() []timed {
	to := "|--to|" + b.sink.url + "/sursa"
	send, many := "send|card.published"+to, "|--quiet|--keep-alive|--count|"
	return []timed{
		{"`--help`", "--help", 0},
		{"`send`, one delivery", send, 0},
		{"`send`, nine attempts over 65 hours", "send|card.published|--to|" + b.sink.url + "/fail", 1},
		{"`send`, 10,000 deliveries, `--keep-alive`", send + many + "10000", 0},
		{"`send`, 100,000 deliveries, `--keep-alive`", send + many + "100000", 0},
		{"the same with `--json`", send + "|--json|--keep-alive|--count|100000", 0},
		{"`send`, 10,000 deliveries, a connection each", send + "|--quiet|--count|10000", 0},
		{"`send`, 10,000 over TLS, `--keep-alive`", "send|card.published|-k|--to|" + b.sink.tlsURL + many + "10000", 0},
		{"`send`, 1,000 over TLS, a connection each", "send|card.published|-k|--quiet|--count|1000|--to|" + b.sink.tlsURL, 0},
		{"`send`, 100 bodies of 1 MiB", "send|large.json" + to + many + "100", 0},
		{"`send`, 1,000 bodies of 1 MiB", "send|large.json" + to + many + "1000", 0},
		{"`send`, a file of 10,000 events", "send|events.jsonl|--quiet|--keep-alive" + to, 0},
		{"`replay`, 10,000 deliveries", "replay|recorded.jsonl|--quiet|--keep-alive" + to, 0},
		{"`watch`, that journal as text", "watch|recorded.jsonl", 0},
		{"`check` on status codes, starting the receiver", "check|--exec|sursa-sim receive --quiet", 0},
		{"`check` with `--exec`, `--handled` and `--state`", "check|" + reference, 0},
		{"the same with `--junit` and `--html`", "check|--junit|report.xml|--html|report.html|" + reference, 0},
		{"`run`, 100 scenarios of 3 steps", "run|100" + to, 0},
		{"`run`, 1,000 scenarios of 3 steps", "run|1000" + to, 0},
		{"`run`, 100 scenarios that each expect `handled`", "run|handled|" + reference, 0},
		{"`run`, 1,000 steps", "run|1000.yaml" + to, 0},
		{"`run`, 10,000 steps", "run|10000.yaml" + to, 0},
		{"the same with `--junit` and `--html`", "run|10000.yaml|--junit|report.xml|--html|report.html" + to, 0},
	}
}

func (b *bench) writeInputs() error {
	event := func(text string) string {
		return `{"type":"card.updated","data":{"card":{"title":"Возврат","text":"` + text + `"}}}` + "\n"
	}
	errs := []error{
		b.write("large.json", event(strings.Repeat("слово word ", 1<<16))),
		b.write("events.jsonl", strings.Repeat(event(strings.Repeat("слово word ", 20)), 10_000)),
		b.write("1000.yaml", "steps:\n"+strings.Repeat(step, 1000)),
		b.write("10000.yaml", "steps:\n"+strings.Repeat(step, 10_000)),
		b.command(b.binary, "send", "card.published", "--to", b.sink.url, "--count", "10000", "--keep-alive", "--journal", "recorded.jsonl").Run(),
	}
	for i := range 1000 {
		small := "steps:\n" + strings.Repeat(step, 3)
		if errs = append(errs, b.write(fmt.Sprintf("1000/%d.yaml", i), small)); i < 100 {
			errs = append(errs, b.write(fmt.Sprintf("100/%d.yaml", i), small), b.write(fmt.Sprintf("handled/%d.yaml", i), small+"  - expect: { handled: 1 }\n"))
		}
	}
	return errors.Join(errs...)
}

func (b *bench) commands() error {
	if err := b.writeInputs(); err != nil {
		return err
	}
	fmt.Printf("\n| Command | Whole process |\n|---|--:|\n")
	for _, c := range b.timedCommands() {
		var times []float64
		for range b.rounds {
			cmd, began := b.command(b.binary, strings.Split(c.args, "|")...), time.Now()
			cmd.Stderr = os.Stderr
			if err := cmd.Run(); cmd.ProcessState.ExitCode() != c.exit {
				return errors.Join(fmt.Errorf("%s did not exit with %d", c.name, c.exit), err)
			}
			times = append(times, time.Since(began).Seconds()*1000)
			if err := os.RemoveAll(filepath.Join(b.dir, "inbox")); err != nil {
				return err
			}
		}
		fmt.Printf("| %s | %.0f ms |\n", c.name, median(times))
	}
	return nil
}
