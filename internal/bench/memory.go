package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// memory prints peaks as GNU time gives them. A child of this process would
// report at least this process's own.
func (b *bench) memory() error {
	if !have("time") {
		return nil
	}
	if err := b.writeScenarios(counted(10_000)); err != nil {
		return err
	}
	fmt.Printf("\n| Command | Peak memory |\n|---|--:|\n")
	for _, c := range []timed{
		{name: "`send`, a million deliveries over 16 webhooks", args: "send|card.published|--quiet|--keep-alive|--webhooks|16|--count|62500" + b.to()},
		{name: "`run`, `count: 10000` with both sources", args: "run|scenarios" + receive + bothSources},
	} {
		err := b.command("time", append([]string{"-f", "%M", "-o", "peak", b.binary}, strings.Split(c.args, "|")...)...).Run()
		peak, readErr := os.ReadFile(filepath.Join(b.dir, "peak"))
		kib, numberErr := strconv.Atoi(strings.TrimSpace(string(peak)))
		if err := errors.Join(err, readErr, numberErr); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		fmt.Printf("| %s | %d MiB |\n", c.name, kib>>10)
	}
	return nil
}
