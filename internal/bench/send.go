package main

import (
	"errors"
	"strings"
)

func (b *bench) to() string { return "|--to|" + b.sink.url + "/sursa" }

func (b *bench) sendCommands() error {
	event := func(text string) string {
		return `{"type":"card.updated","data":{"card":{"title":"Возврат","text":"` + text + `"}}}` + "\n"
	}
	err := errors.Join(
		b.write("large.json", event(strings.Repeat("слово word ", 1<<16))),
		b.write("events.jsonl", strings.Repeat(event(strings.Repeat("слово word ", 20)), 10_000)),
		b.command(b.binary, "send", "card.published", "--to", b.sink.url, "--count", "10000", "--keep-alive", "--journal", "recorded.jsonl").Run(),
	)
	if err != nil {
		return err
	}
	send, many := "send|card.published"+b.to(), "|--quiet|--keep-alive|--count|"
	return b.table("Command", []timed{
		{name: "`--help`", args: "--help"},
		{name: "`send`, one delivery", args: send},
		{name: "`send`, nine attempts over 65 hours", args: "send|card.published|--to|" + b.sink.url + "/fail", exit: 1},
		{name: "`send`, 10,000 deliveries, `--keep-alive`", args: send + many + "10000"},
		{name: "the same with `--json`", args: send + "|--json|--keep-alive|--count|10000"},
		{name: "the same over TLS", args: "send|card.published|-k|--to|" + b.sink.tlsURL + many + "10000"},
		{name: "`send`, 10,000 deliveries, a connection each", args: send + "|--quiet|--count|10000"},
		{name: "`send`, 100 bodies of 1 MiB", args: "send|large.json" + b.to() + many + "100"},
		{name: "`send`, a file of 10,000 events", args: "send|events.jsonl|--quiet|--keep-alive" + b.to()},
		{name: "`replay`, 10,000 deliveries", args: "replay|recorded.jsonl|--quiet|--keep-alive" + b.to()},
		{name: "`watch`, that journal as text", args: "watch|recorded.jsonl"},
	})
}
