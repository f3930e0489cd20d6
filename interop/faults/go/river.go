package main

import (
	"context"
	"os/signal"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// eventJob holds bytes, since jsonb refuses some strings that JSON allows.
type eventJob struct{ Body []byte }

func (eventJob) Kind() string { return "event" }

type riverQueue struct {
	client *river.Client[pgx.Tx]
}

func openRiver(db *pgxpool.Pool) (queue, error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[eventJob]) error {
		return handle(ctx, db, job.Args.Body)
	}))
	client, err := river.NewClient(riverpgxv5.New(db), &river.Config{
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 100}},
		Workers: workers,
	})
	return riverQueue{client}, err
}

func (q riverQueue) setup(ctx context.Context) error {
	migrator, err := rivermigrate.New(q.client.Driver(), nil)
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

func (q riverQueue) add(ctx context.Context, body []byte) error {
	_, err := q.client.Insert(ctx, eventJob{body}, nil)
	return err
}

func (q riverQueue) work(ctx context.Context) error {
	if err := q.client.Start(ctx); err != nil {
		return err
	}
	asked, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()
	<-asked.Done()
	return q.client.Stop(ctx)
}
