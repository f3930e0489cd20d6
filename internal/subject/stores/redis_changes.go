package stores

import (
	"context"
	"errors"
	"fmt"

	"github.com/gomodule/redigo/redis"
)

// redisChanges hears of every key that changes, also inside a script, which no
// proxy can see. It uses the server's notices for client-side caches, which need
// no change to its configuration.
type redisChanges struct {
	conn redis.Conn
	// pongs has one for each ping, and is closed when the connection ends.
	pongs chan struct{}
}

func followChanges(ctx context.Context, dial func(context.Context) (redis.Conn, error), changed func(key string)) (*redisChanges, error) {
	conn, err := dial(ctx)
	if err != nil {
		return nil, err
	}
	id, err := redis.Int64(conn.Do("CLIENT", "ID"))
	if err == nil {
		_, err = conn.Do("CLIENT", "TRACKING", "ON", "REDIRECT", id, "BCAST")
	}
	if err == nil {
		_, err = conn.Do("SUBSCRIBE", "__redis__:invalidate")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("it does not say which keys change, as Redis 6 and later do: %w", err), conn.Close())
	}
	c := &redisChanges{conn: conn, pongs: make(chan struct{}, 1)}
	go c.listen(changed)
	return c, nil
}

func (c *redisChanges) listen(changed func(key string)) {
	defer close(c.pongs)
	for {
		message, err := redis.Values(redis.ReceiveWithTimeout(c.conn, 0))
		if err != nil {
			return
		}
		if kind, _ := redis.String(message[0], nil); kind == "pong" {
			select {
			case c.pongs <- struct{}{}:
			default:
			}
			continue
		}
		keys, _ := redis.Strings(message[len(message)-1], nil) // there are none after a FLUSHDB
		for _, key := range keys {
			changed(key)
		}
	}
}

// catchUp waits until all changes so far have been heard of.
func (c *redisChanges) catchUp(ctx context.Context) error {
	if err := errors.Join(c.conn.Send("PING"), c.conn.Flush()); err != nil {
		return err
	}
	select {
	case _, isOpen := <-c.pongs:
		if !isOpen {
			return errors.New("the server has closed our connection")
		}
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *redisChanges) close() { _ = c.conn.Close() } // nothing is left unsent
