package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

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
	switch flaw {
	case "one-attempt":
		options = append(options, asynq.MaxRetry(0))
	case "short-retention":
		var event struct{ ID string }
		if err := json.Unmarshal(body, &event); err != nil {
			return err
		}
		options = append(options, asynq.TaskID(event.ID), asynq.Retention(time.Hour))
	}
	_, err := q.client.EnqueueContext(ctx, asynq.NewTask("event", body), options...)
	if errors.Is(err, asynq.ErrTaskIDConflict) {
		return nil
	}
	return err
}

func (q asynqQueue) work(context.Context) error {
	return asynq.NewServer(q.redis, asynq.Config{}).Run(asynq.HandlerFunc(func(ctx context.Context, task *asynq.Task) error {
		return handle(ctx, q.db, task.Payload())
	}))
}
