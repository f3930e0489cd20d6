package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
)

type receiveFlags struct {
	listen, secret, previous, store string
	answers, flaws, variants        []string
	json, quiet, list, reconcile    bool
}

func (a *app) receiveCommand() *cobra.Command {
	var f receiveFlags
	cmd := &cobra.Command{
		Use:   "receive",
		Short: "Run a correct receiver, or one that misbehaves as you ask",
		Long: `Runs a receiver that verifies, stores and orders events as Sursa's guide asks,
and prints a receipt for each request. It takes a POST at any path.

GET /handled and GET /state show what it has done, for check's --handled and
--state. With $SURSA_API_URL and $SURSA_API_KEY it reads the objects of thin events,
and with $SURSA_DEMO_CHAT it posts a message about each event to that URL.`,
		Example: `  sursa-sim receive
  sursa-sim receive --answers 500,429:2h,204
  sursa-sim receive --flaw no-dedupe --flaw accept-future
  sursa-sim check --to :3000/sursa --exec 'sursa-sim receive --store inbox.jsonl' \
    --handled http://localhost:3000/handled --state http://localhost:3000/state \
    --reconcile 'sursa-sim receive --reconcile'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case f.list:
				return a.listFlaws()
			case f.reconcile:
				return a.reconcileReceiver(cmd.Context(), &f)
			}
			return a.receive(cmd.Context(), &f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "", "listen on `ADDRESS`, a port or host:port (default 127.0.0.1 and $PORT, or 3000)")
	secretFlag(cmd, &f.secret)
	flags.StringVar(&f.previous, "previous-secret", "", "also accept this `SECRET`, as during a rotation ($"+envSecret+"_PREVIOUS)")
	setKind(flags, credentialKind, "previous-secret")
	flags.StringSliceVar(&f.answers, "answers", nil, "answer verified deliveries from a `LIST` such as 500,429:2h,204; the last repeats")
	flags.StringSliceVar(&f.flaws, "flaw", nil, "misbehave in the way called `NAME`; may be repeated")
	flags.StringSliceVar(&f.variants, "variant", nil, "be correct in the other way called `NAME`; may be repeated")
	flags.BoolVar(&f.list, "list-flaws", false, "list the flaws and the variants")
	flags.StringVar(&f.store, "store", "", "keep the inbox in `FILE`, so that it survives kill -9")
	setKind(flags, pathKind, "store")
	flags.BoolVar(&f.reconcile, "reconcile", false, "hand the feed at $SURSA_API_URL to the receiver running at --listen, and exit")
	flags.BoolVar(&f.json, "json", false, "print receipts as records, one JSON object a line")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print the summary alone")
	completeFlag(cmd, "flaw", func() []string { return receiver.Names(receiver.Flaws()) })
	completeFlag(cmd, "variant", func() []string { return receiver.Names(receiver.Variants()) })
	for _, name := range []string{"answers", "flaw", "variant", "store"} {
		cmd.MarkFlagsMutuallyExclusive("reconcile", name)
	}
	return cmd
}

func (f *receiveFlags) address() (string, error) {
	given, from := f.listen, "--listen"
	if given == "" {
		given, from = cmp.Or(os.Getenv("PORT"), "3000"), "$PORT"
	}
	address, err := listenAddress(given)
	if err != nil {
		return "", fmt.Errorf("%s: %w", from, err)
	}
	return address, nil
}

func receiverAPI() receiver.API {
	return receiver.API{URL: os.Getenv("SURSA_API_URL"), Key: os.Getenv("SURSA_API_KEY")}
}

func (a *app) receiverSecrets(f *receiveFlags) ([]string, error) {
	current, err := a.secret(f.secret)
	if err != nil {
		return nil, err
	}
	from, value := "--previous-secret", f.previous
	if value == "" {
		from, value = "$"+envSecret+"_PREVIOUS", os.Getenv(envSecret+"_PREVIOUS")
	}
	previous, err := optionalSecret(from, value)
	if previous == nil {
		return []string{current.Reveal()}, err
	}
	return []string{current.Reveal(), previous.Reveal()}, nil
}

func (a *app) receive(ctx context.Context, f *receiveFlags) error {
	address, err := f.address()
	if err != nil {
		return err
	}
	answers := make([]sender.Answer, len(f.answers))
	for i, item := range f.answers {
		if answers[i], err = sender.ParseAnswer(item); err != nil {
			return fmt.Errorf("--answers: %w", err)
		}
	}
	// The receiver decides whether it can do without a secret, since a flaw may let it.
	secrets, secretErr := a.receiverSecrets(f)
	if secretErr != nil && !errors.Is(secretErr, errNoSecret) {
		return secretErr
	}
	// Open the port first, so that a second copy fails before it touches the first one's
	// store.
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	defer listener.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	log := &receiptLog{out: a.stdout, messages: a.stderr, json: f.json, quiet: f.quiet, fail: stop}
	r, err := receiver.New(receiver.Config{
		Secrets: secrets, Flaws: f.flaws, Variants: f.variants, Address: address, Store: f.store, API: receiverAPI(),
		Database: os.Getenv("SURSA_DEMO_DB"), Chat: os.Getenv("SURSA_DEMO_CHAT"),
		OnReceipt: log.receipt, OnTrouble: func(err error) { log.message(err.Error()) },
	})
	if errors.Is(err, receiver.ErrNoSecret) {
		return secretErr
	}
	if err != nil {
		return err
	}
	if len(answers) > 0 {
		r.Script(answers)
		r.Always(&answers[len(answers)-1])
	}
	if !f.quiet {
		log.message(fmt.Sprintf("Receiving at http://%s/sursa%s. Ctrl-C stops.", listener.Addr(), f.misbehaviour()))
	}
	err = r.Serve(ctx, listener)
	r.Close()
	log.summary()
	if errors.Is(err, receiver.ErrCrashed) {
		log.message("The receiver " + err.Error() + ".")
		return errFault
	}
	return err
}

func (f *receiveFlags) misbehaviour() (words string) {
	if len(f.flaws) > 0 {
		words = ", flawed: " + strings.Join(f.flaws, ", ")
	}
	if len(f.answers) > 0 {
		words += ", answering " + strings.Join(f.answers, ", then ")
	}
	return words
}

func (a *app) reconcileReceiver(ctx context.Context, f *receiveFlags) error {
	api := receiverAPI()
	if api.URL == "" || api.Key == "" {
		return errors.New("--reconcile reads the feed: set SURSA_API_URL, such as http://127.0.0.1:8787, and SURSA_API_KEY")
	}
	address, err := f.address()
	if err != nil {
		return err
	}
	secret, err := a.secret(f.secret)
	if err != nil {
		return err
	}
	tally, err := receiver.Reconcile(ctx, api, "http://"+address, secret.Reveal())
	switch {
	case err != nil:
		return cmp.Or(context.Cause(ctx), err)
	case f.json:
		_, err = fmt.Fprintf(a.stdout, `{"kind":"reconciled","read":%d,"new":%d}`+"\n", tally.Read, tally.New)
	default:
		_, err = fmt.Fprintf(a.stdout, "Read %s from the feed: %d new.\n", text.Count(tally.Read, "event", "events"), tally.New)
	}
	return err
}

func (a *app) listFlaws() error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FLAW\tCAUGHT BY\tTHE RECEIVER")
	for _, flaw := range receiver.Flaws() {
		fmt.Fprintf(table, "%s\t%s\t%s\n", flaw.Name, flaw.Probe, flaw.Does)
	}
	fmt.Fprintln(table, "\nVARIANT\tTHE RECEIVER, STILL CORRECT,")
	for _, variant := range receiver.Variants() {
		fmt.Fprintf(table, "%s\t%s\n", variant.Name, variant.Does)
	}
	return table.Flush()
}
