package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/capture"
	"github.com/sursa-sim/sursa-sim/internal/hide"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

type verifyFlags struct {
	secret, previous, body string
	headers                []string
	at                     time.Time
	json, quiet            bool
}

func (a *app) verifyCommand() *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use:   "verify [FILE]",
		Short: "Say whether a captured request is valid, and if not, why",
		Long: `Checks a saved request as a receiver would: its headers, each signature and its age.
On a mismatch it tries the usual causes. Nothing is sent.

FILE, or standard input, is a raw HTTP request, a curl command, a journal, or JSON
that holds requests: HAR, an AWS event, or an export of webhook.site or ngrok.
A request is valid if either signature matches and is at most 5 minutes from the
clock, so give an old capture's time of arrival with --at.

Exit codes: 0 valid, 1 not valid, 2 could not tell.`,
		Example: `  sursa-sim verify request.http --at 2026-10-05T10:00:00Z
  sursa-sim send card.verified --print http | sursa-sim verify
  sursa-sim verify --body body.json -H 'X-KB-Signature: t=1791194400,v1=82aa...' --at 1791194400`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.verify(cmd.Context(), &f, args) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	secretFlag(cmd, &f.secret)
	flags.StringVar(&f.previous, "previous-secret", "", "also accept this `SECRET`, as during a rotation")
	valueFlag(cmd, &f.at, "at", "", parseMoment, "set the clock to `TIME`: Unix seconds or RFC 3339 (default now)")
	flags.StringVar(&f.body, "body", "", "take the exact bytes of `FILE` as the body, with headers from -H")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "a header of the request in --body, as `'NAME: VALUE'`")
	setKind(flags, credentialKind, "previous-secret")
	setKind(flags, pathKind, "body")
	setKind(flags, headerKind, "header")
	flags.BoolVar(&f.json, "json", false, "print records, one JSON object a line, and nothing else")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print the verdict alone")
	return cmd
}

func parseMoment(s string) (time.Time, error) {
	const year5138 = 100_000_000_000
	if seconds, err := strconv.ParseUint(s, 10, 63); err == nil && seconds < year5138 {
		return time.Unix(int64(seconds), 0), nil
	}
	t, err := time.Parse(time.RFC3339, s)
	if err != nil {
		return t, errors.New("write Unix seconds (not milliseconds), or a time with its zone, such as 2026-10-05T10:00:00Z")
	}
	return t, nil
}

func (a *app) verify(ctx context.Context, f *verifyFlags, args []string) error {
	var v capture.Verifier
	var err error
	if v.Secret, err = a.secret(f.secret); errors.Is(err, errNoSecret) {
		return errors.New("no secret: give the webhook's with --secret, or set " + envSecret + " in the environment or in .env")
	} else if err != nil {
		return err
	}
	if v.Previous, err = optionalSecret("--previous-secret", f.previous); err != nil {
		return err
	}
	a.hider.AddSecret(v.Secret, v.Previous)
	lines := record.NewWriter(a.stdout)
	sink := report.Verification(report.NewConsole(a.stdout, a.stderr, report.Style{Quiet: f.quiet, Pen: a.pen()}))
	if f.json {
		sink = lines.Write
	}
	summary := &record.Summary{}
	err = a.captured(ctx, f, args, func(r *capture.Request) error {
		if v.Now = f.at; v.Now.IsZero() {
			v.Now = time.Now()
		}
		verdict, err := v.Verify(r)
		if err == nil && summary.Results == (record.Results{}) {
			err = sink(&record.Run{V: record.Version, Command: "verify"})
		}
		if err != nil {
			return err
		}
		summary.Results.Add(verdict.Status)
		return sink(hide.Record(&a.hider, verdict))
	})
	var fault error
	switch summary.Interrupted = errors.As(err, new(Interrupt)); {
	case summary.Results == record.Results{}:
		return err
	case summary.Interrupted:
	case err != nil:
		summary.Error = a.hider.Error(err)
	case summary.Results.Fail > 0:
		summary.Verdict, fault = record.VerdictFailed, errFault
	default:
		summary.Verdict = record.VerdictPassed
	}
	return cmp.Or(err, sink(summary), lines.Close(), fault)
}

// captured hands each request of verify's input to take.
func (a *app) captured(ctx context.Context, f *verifyFlags, args []string, take func(*capture.Request) error) error {
	path := "-"
	switch {
	case f.body != "" && len(args) > 0:
		return errors.New("give either FILE, a whole request, or --body with -H")
	case (f.body != "") != (len(f.headers) > 0):
		return errors.New("--body and -H go together: the body's file, and the headers that came with it")
	case f.body != "":
		path = f.body
	case len(args) > 0:
		path = args[0]
	case isTerminal(a.stdin):
		return errors.New("no request: name a file, pipe one in, or give - to paste it")
	}
	in, name, err := a.open(ctx, path)
	if err != nil {
		return err
	}
	defer in.Close()
	if f.body == "" {
		scanner := capture.Scanner{Request: take}
		if err = scanner.Scan(in, name); err == nil && scanner.Torn > 0 {
			fmt.Fprintf(a.stderr, "Left out: %s.\n", text.Count(scanner.Torn, "unfinished line", "unfinished lines"))
		}
		return err
	}
	headers, err := parseHeaders(f.headers)
	if err != nil {
		return err
	}
	body, err := text.ReadBytes(in, name, sender.MaxBody)
	if err != nil {
		return err
	}
	r, err := capture.FromParts(name, headers, string(body))
	if err != nil {
		return err
	}
	return take(r)
}
