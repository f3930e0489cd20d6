package main

import (
	"context"
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/receiver"
)

const oldLine = "2026-10-05T10:00:00Z INFO handled evt_0123456789abcdef0123456789abcdef card.updated in 12 ms\n"

// loggingReceiver points a command at the reference receiver, whose work reaches
// a log only at intervals. The log starts with so many bytes of older lines.
func (b *bench) loggingReceiver(interval time.Duration, oldBytes int) func(*exec.Cmd) (func() error, error) {
	return func(cmd *exec.Cmd) (func() error, error) {
		if err := b.write("handled.log", strings.Repeat(oldLine, oldBytes/len(oldLine))); err != nil {
			return nil, err
		}
		log, err := os.OpenFile(filepath.Join(b.dir, "handled.log"), os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return nil, err
		}
		r, err := receiver.New(receiver.Config{Secrets: []string{b.secret.Reveal()}})
		if err != nil {
			return nil, errors.Join(err, log.Close())
		}
		server := httptest.NewServer(r)
		cmd.Args = append(cmd.Args, "--to", server.URL+"/sursa", "--handled", log.Name())

		ctx, cancel := context.WithCancel(context.Background())
		ended := make(chan error)
		go func() { ended <- logWork(ctx, r, log, interval) }()
		return func() error {
			cancel()
			server.Close()
			r.Close()
			return errors.Join(<-ended, log.Close())
		}, nil
	}
}

func logWork(ctx context.Context, r *receiver.Receiver, log *os.File, interval time.Duration) error {
	ticks := time.Tick(interval)
	logged := 0
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		handled := r.Handled()
		if _, err := log.WriteString(handled[logged:]); err != nil {
			return err
		}
		logged = len(handled)
	}
}
