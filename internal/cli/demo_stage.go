package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"github.com/sursa-sim/sursa-sim/internal/receiver"
	"github.com/sursa-sim/sursa-sim/internal/receiver/demodb"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
)

// demoFlaws holds the flaws of the receivers that a story's webhooks can name by path.
var demoFlaws = map[string][]string{"/careless": {"swallow-errors"}}

// demoStage is the built-in receivers that a story is told on, all on loopback.
type demoStage struct {
	*subject.Opened
	// receivers has one for each path of the story's webhooks.
	receivers []*receiver.Receiver
	closers   []func()
}

// openDemoStage starts them, with a database and a chat service if the story breaks any.
func openDemoStage(ctx context.Context, story *scenarios.Scenario, secret *signature.Secret) (_ *demoStage, err error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot start the built-in receiver: %w", err)
	}
	routes := http.NewServeMux()
	server := &http.Server{Handler: routes, ReadHeaderTimeout: sender.DefaultTimeout}
	go func() { _ = server.Serve(l) }() // ends with Close
	s := &demoStage{closers: []func(){func() { _ = server.Close() }}}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	target, err := wire.ParseTarget(l.Addr().String() + "/sursa")
	if err != nil {
		return nil, err
	}
	if s.Opened, err = subject.Open(ctx, subject.Config{Target: target}); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.Opened.Close)
	config := receiver.Config{Secrets: []string{secret.Reveal()}}
	if story.Has(scenarios.Break) {
		if err := s.addServices(&config); err != nil {
			return nil, err
		}
	}
	served := map[string]bool{}
	for _, webhook := range story.Webhooks {
		if served[webhook.Path] {
			continue
		}
		served[webhook.Path], config.Flaws = true, demoFlaws[webhook.Path]
		r, err := receiver.New(config)
		if err != nil {
			return nil, err
		}
		s.receivers, s.closers = append(s.receivers, r), append(s.closers, r.Close)
		routes.Handle(max(webhook.Path, "/"), r)
	}
	s.Processes = subject.InProcess(s.receivers[0].SetSecrets)
	return s, nil
}

func (s *demoStage) addServices(config *receiver.Config) error {
	database, err := demodb.Start()
	if err != nil {
		return err
	}
	s.closers = append(s.closers, database.Close)
	if config.Database, err = s.AddDependency("DATABASE", database.Address()); err != nil {
		return err
	}
	config.Chat, err = s.AddOutbound("CHAT")
	return err
}

// always makes every receiver give one answer, or with nil answer for itself.
func (s *demoStage) always(answer *sender.Answer) {
	for _, r := range s.receivers {
		r.Always(answer)
	}
}

// Close stops all that was started, the latest first.
func (s *demoStage) Close() {
	for i := len(s.closers) - 1; i >= 0; i-- {
		s.closers[i]()
	}
}
