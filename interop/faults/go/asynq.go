package main

import (
	"context"
	"os"

	"github.com/hibiken/asynq"
	"github.com/jackc/pgx/v5/pgxpool"
)

type asynqQueue struct {
	db     *pgxpool.Pool
	redis  asynq.RedisConnOpt
	client *asynq.Client
}

func openAsynq(db *pgxpool.Pool) (queue, error) {
	redis, err := asynq.ParseRedisURI(os.Getenv("REDIS_URL"))
	if err != nil {
		return nil, err
	}
	return asynqQueue{db, redis, asynq.NewClient(redis)}, nil
}

func (asynqQueue) setup(context.Context) error { return nil }

func (q asynqQueue) add(ctx context.Context, body []byte) error {
	var options []asynq.Option
	if flaw == "one-attempt" {
		options = append(options, asynq.MaxRetry(0))
	}
	_, err := q.client.EnqueueContext(ctx, asynq.NewTask("event", body), options...)
	return err
}

func (q asynqQueue) work(context.Context) error {
	return asynq.NewServer(q.redis, asynq.Config{}).Run(asynq.HandlerFunc(func(ctx context.Context, task *asynq.Task) error {
		return handle(ctx, q.db, task.Payload())
	}))
}
