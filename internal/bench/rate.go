package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sursa-sim/sursa-sim/sender/record"
)

//go:embed k6.js
var k6Script string

// contender is one way to send for as long as it is let.
type contender struct {
	name        string
	command     []string
	rates, cpus []float64
}

// contenders all send the same body and ten headers. vegeta and wrk repeat one
// request, signed beforehand.
func (b *bench) contenders(connections int) []*contender {
	n, url := strconv.Itoa(connections), b.sink.url+"/sursa"
	send := []string{b.binary, "send", "card.published", "--to", url, "--count", "100000000", "--keep-alive", "--quiet", "--webhooks", n}
	all := []*contender{
		{name: "sursa-sim", command: send},
		{name: "sursa-sim --journal", command: append(send[:len(send):len(send)], "--journal", "journal.jsonl")},
		{name: "k6", command: []string{"k6", "run", "--quiet", "--address", "", "--vus", n, "--duration", "1m", "-e", "URL=" + url, "-e", "BODY=body.json", "k6.js"}},
		{name: "vegeta", command: []string{"vegeta", "attack", "-targets", "vegeta.txt", "-rate", "0", "-workers", n, "-max-workers", n, "-duration", "1m"}},
		{name: "wrk", command: []string{"wrk", "-t1", "-c" + n, "-d1m", "-s", "wrk.lua", url}},
	}
	return slices.DeleteFunc(all, func(c *contender) bool { return !have(c.command[0]) })
}

func (b *bench) writePeerFiles() error {
	printed, err := b.command(b.binary, "send", "card.published", "--print", "json").Output()
	var req record.Request
	if err := errors.Join(err, json.Unmarshal(printed, &req)); err != nil {
		return err
	}
	vegeta, wrk := "POST "+b.sink.url+"/sursa\n", "wrk.method = 'POST'\nwrk.body = [==["+req.Body+"]==]\n"
	for _, h := range req.Headers {
		vegeta += h.Name + ": " + h.Value + "\n"
		wrk += fmt.Sprintf("wrk.headers[%q] = %q\n", h.Name, h.Value)
	}
	return errors.Join(b.write("body.json", req.Body), b.write("k6.js", k6Script), b.write("vegeta.txt", vegeta+"@body.json\n"), b.write("wrk.lua", wrk))
}

func (b *bench) rates() error {
	if err := b.writePeerFiles(); err != nil {
		return err
	}
	for _, connections := range []int{1, 16} {
		all := b.contenders(connections)
		for range b.rounds {
			for _, c := range all {
				if err := b.round(c); err != nil {
					return fmt.Errorf("%s: %w", c.name, err)
				}
			}
		}
		peers := all[2:]
		fmt.Printf("\n| %d at a time | Requests a second | CPU a request |", connections)
		for _, peer := range peers {
			fmt.Printf(" × %s |", peer.name)
		}
		fmt.Printf("\n|---%s|\n", strings.Repeat("|--:", 2+len(peers)))
		for _, c := range all {
			fmt.Printf("| %s | %s | %.1f µs |", c.name, thousands(median(c.rates)), median(c.cpus))
			for _, peer := range peers {
				fmt.Printf(" %.2f |", median(c.rates)/median(peer.rates))
			}
			fmt.Println()
		}
	}
	return nil
}

func (b *bench) round(c *contender) error {
	cmd, before := b.command(c.command[0], c.command[1:]...), b.sink.requests.Load()
	if err := cmd.Start(); err != nil {
		return err
	}
	rate := b.sink.rate(b.length)
	_, _ = cmd.Process.Kill(), cmd.Wait() // it was killed, and says so
	if rate == 0 {
		return errors.New("it sent nothing")
	}
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	c.rates, c.cpus = append(c.rates, rate), append(c.cpus, float64(cpu.Microseconds())/float64(b.sink.requests.Load()-before))
	return os.RemoveAll(filepath.Join(b.dir, "journal.jsonl"))
}
