package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/fixtures"
	"github.com/sursa-sim/sursa-sim/internal/api"
	"github.com/sursa-sim/sursa-sim/internal/report"
	"github.com/sursa-sim/sursa-sim/internal/shell"
	"github.com/sursa-sim/sursa-sim/internal/store"
	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

const (
	serveAddress = "127.0.0.1:8787"
	serveURL     = "http://" + serveAddress
)

type serveFlags struct {
	receiver        receiverFlags
	sender          senderFlags
	output          outputFlags
	listen, db      string
	apiKey, readKey string
	payload         string
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run Sursa's webhook API and event feed on this machine",
		Long: `Runs Sursa's API under /v1 until it is stopped: the curl commands of Sursa's guide
work with only the host changed. Make events happen with "sursa-sim trigger", and
skip the waiting with "sursa-sim advance". /openapi.yaml describes every call.

Everything is kept in memory, unless --db names a file.`,
		Example: `  sursa-sim serve --to localhost:3000/sursa
  sursa-sim serve --api-key "$SURSA_ADMIN_KEY" --db sursa.db
  sursa-sim serve --listen 127.0.0.1:0 --pace instant --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.listen, "listen", serveAddress, "the `ADDRESS` to listen on; a port alone means loopback, and port 0 any free one")
	flags.StringVar(&f.apiKey, "api-key", "", "the admin `KEY`; one is made and shown if there is none")
	flags.StringVar(&f.readKey, "read-key", "", "a second `KEY`, which may only read cards and questions")
	flags.StringVar(&f.db, "db", "", "keep webhooks, events and deliveries in `FILE` across restarts")
	setKind(flags, pathKind, "db")
	setKind(flags, credentialKind, "api-key", "read-key")
	setVariable(flags, "api-key", envAdminKey)
	f.receiver.add(cmd)
	payloadFlag(cmd, &f.payload)
	f.sender.addKeepAlive(cmd)
	f.output.addWithUI(cmd)
	f.sender.add(cmd, "real")
	return cmd
}

func (a *app) serve(ctx context.Context, f *serveFlags) (err error) {
	config, err := f.sender.config()
	if err != nil {
		return err
	}
	settings, madeKey, err := a.apiConfig(f)
	if err != nil {
		return err
	}
	listener, url, err := listenForAPI(f.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()
	if f.db != "" {
		db, failed := store.Open(f.db)
		if failed != nil {
			return failed
		}
		defer func() { err = cmp.Or(err, db.Close()) }()
		settings.Store = db
	}
	server, err := api.New(settings)
	if err != nil {
		return err
	}
	defer server.Close()
	server.Configure(&config)

	a.announce(f, listener, url, madeKey)
	run := record.Run{Command: "serve"}
	if settings.Initial != nil {
		run.URL = settings.Initial.Target.URL
	}
	summary, err := a.play(ctx, session{
		run: run, config: config, output: f.output, printer: report.Timeline, unattended: true, sinks: []record.Sink{server.Record},
		catalog: settings.Catalog, controls: server,
		job: func(_ context.Context, engine *sender.Engine) error {
			err := server.Start(engine, listener)
			if err == nil {
				err = server.Run()
			}
			// SIGTERM is how a service is asked to stop, so it is no interruption.
			if stop := new(Interrupt); errors.As(err, stop) && stop.Signal == syscall.SIGTERM {
				return nil
			}
			return err
		},
	})
	if summary != nil && summary.Error == "" {
		a.sayStopped(f.db, summary.Pending)
	}
	return err
}

// apiConfig also returns the admin key if it had to make one.
func (a *app) apiConfig(f *serveFlags) (config api.Config, madeKey string, err error) {
	config = api.Config{ReadKey: f.readKey, StrictURL: f.sender.strictURL}
	if config.Catalog, err = fixtures.Load(f.sender.fixtures); err != nil {
		return config, "", err
	}
	config.AdminKey, err = a.adminKey(f.apiKey)
	if errors.Is(err, errNoAdminKey) {
		madeKey = newAPIKey()
		config.AdminKey, err = madeKey, nil
	}
	if err != nil {
		return config, "", err
	}
	if _, err := parseAPIKey(f.readKey); err != nil {
		return config, "", fmt.Errorf("--read-key: %w", err)
	}
	if config.ReadKey == config.AdminKey {
		return config, "", errors.New("--read-key must differ from the admin key")
	}
	config.Initial, err = a.initialWebhook(f)
	return config, madeKey, err
}

// initialWebhook returns the webhook of --to, or nil if there is no address.
func (a *app) initialWebhook(f *serveFlags) (*sender.Webhook, error) {
	target, err := a.target(f.receiver.to)
	if errors.Is(err, errNoTarget) && f.receiver.secret == "" && f.payload != "thin" {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	secret, err := a.secret(f.receiver.secret)
	return &sender.Webhook{Target: target, Secret: secret, Thin: f.payload == "thin"}, cmp.Or(err, f.sender.checkTarget(target))
}

// announce prints the address and the key before the UI can take the screen.
// Requests that arrive before the server starts wait at the listener.
func (a *app) announce(f *serveFlags, listener net.Listener, url, madeKey string) {
	fmt.Fprintf(a.stderr, "Sursa's API is listening on %s (seed %d, pace %s)\n", url, f.sender.seed, f.sender.pace)
	if bound, ok := listener.Addr().(*net.TCPAddr); ok && !bound.IP.IsLoopback() {
		fmt.Fprintf(a.stderr, "Other machines can reach it too, at %s, over plain HTTP. Whoever has the key can make it send requests.\n", bound)
	}
	if madeKey != "" {
		fmt.Fprintf(a.stderr, "Its key, shown only now:\n  export %s=%s\n", envAdminKey, madeKey)
	}
	if !f.output.quiet && !f.output.json {
		server := ""
		if url != serveURL {
			server = " --server " + shell.Argument(url)
		}
		fmt.Fprintf(a.stderr, "Make an event happen with:\n  sursa-sim trigger card.published%s\n", server)
	}
}

func (a *app) sayStopped(db string, pending int) {
	waiting := text.Count(pending, "pending delivery", "pending deliveries")
	switch {
	case db != "":
		fmt.Fprintf(a.stderr, "The server has stopped. Everything is kept in %s, with %s.\n", text.Safe(db), waiting)
	case pending > 0:
		fmt.Fprintf(a.stderr, "The server has stopped, and dropped %s: --db FILE keeps them across restarts.\n", waiting)
	default:
		fmt.Fprintln(a.stderr, "The server has stopped.")
	}
}
