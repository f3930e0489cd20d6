package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// defaultTo is the address in a request that is only printed, and in examples.
const defaultTo = "http://localhost:3000/sursa"

// printRequests writes the first attempt of each delivery, and sends nothing.
func (a *app) printRequests(ctx context.Context, format string, w sender.Webhook, backlog sender.Backlog, headers record.Headers) error {
	engine := sender.New(ctx, sender.Config{})
	defer engine.Close()
	w, err := engine.AddWebhook(w)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(a.stdout)
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	for i := range backlog.Len {
		d, err := engine.Reserve(w.ID, backlog.At(i))
		if err != nil {
			return err
		}
		req := sender.NewRequest(w.Target, &d, time.Now().Unix(), w.Secrets(0), headers).Record()
		switch {
		case format == "json":
			err = lines.Encode(req)
		case format == "curl":
			_, err = fmt.Fprintln(out, req.Curl())
		case isTerminal(a.stdout):
			_, err = fmt.Fprintf(out, "%s\n\n", strings.Join(text.Lines(req.HTTP()), "\n"))
		default: // exactly what goes on the wire
			_, err = out.WriteString(req.HTTP())
		}
		if err != nil {
			break
		}
	}
	return cmp.Or(out.Flush(), engine.Err())
}
