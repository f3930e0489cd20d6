package protocol_test

import (
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
)

func openRedis(t *testing.T, address string, version int) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: address, Password: testserver.Password, DB: 3, Protocol: version, MaxRetries: -1, ReadTimeout: time.Minute})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestRedis(t *testing.T) {
	t.Parallel()
	server := testserver.Redis(t)
	direct := openRedis(t, server, 2)
	for name, test := range map[string]func(*testing.T, *watcher, *redis.Client, *redis.Client){
		"commands": redisCommands, "refusals": redisRefusals, "pipeline": redisPipeline, "pushes": redisPushes,
	} {
		for _, version := range []int{2, 3} {
			t.Run(fmt.Sprint(name, version), func(t *testing.T) {
				must(t, direct.FlushDB(t.Context()).Err())
				must(t, direct.ScriptFlush(t.Context()).Err())
				w := watch(t, server, nil)
				test(t, w, openRedis(t, w.address, version), direct)
			})
		}
	}
	t.Run("inline", func(t *testing.T) {
		w := watch(t, server, nil)
		conn, err := net.Dial("tcp", w.address)
		must(t, err)
		defer conn.Close()
		fmt.Fprint(conn, "AUTH "+testserver.Password+"\r\n\r\nset a:1 secret\nQUIT\r\n")
		if got, _ := io.ReadAll(conn); string(got) != "+OK\r\n+OK\r\n+OK\r\n" {
			t.Errorf("%q", got)
		}
		w.saw("SET a:? | writes durable rows=1")
	})
}

func redisCommands(t *testing.T, w *watcher, client, _ *redis.Client) {
	ctx := t.Context()
	must(t, client.HSet(ctx, "bull:mail:17", "a", "1", "b", "2").Err())
	if op := w.take()[0]; op.Database != "3" || op.Touches[0] != "bull:mail:17" {
		t.Errorf("%+v", op)
	}
	must(t, client.HGetAll(ctx, "bull:mail:18").Err())
	fails(t, client.Get(ctx, "bull:mail:17").Err(), "WRONGTYPE")
	must(t, second(client.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.LPush(ctx, "queue:a", "job").Err() })))
	must(t, client.BRPop(ctx, 0, "queue:b", "queue:a").Err())
	must(t, redis.NewScript("return {1, {2, 'x'}}").Run(ctx, client, []string{"lock:evt_1f"}, "value").Err())
	w.saw(`
		HGETALL bull:mail:? |
		GET bull:mail:? | failed
		MULTI | in=1 rows=1
		LPUSH queue:a | writes in=1 rows=1
		EXEC | commits durable in=1 rows=1
		BRPOP queue:a queue:b | writes durable blocks rows=2
		EVALSHA 479c279 lock:evt_? | writes failed
		EVALSHA 479c279 lock:evt_? | writes durable rows=2`)
}

func redisRefusals(t *testing.T, w *watcher, client, direct *redis.Client) {
	ctx := t.Context()
	w.refuse("SET")
	fails(t, client.Set(ctx, "a", 1, 0).Err(), "OOM")
	for _, refused := range []string{"INCR", "EXEC"} {
		w.refuse(refused)
		_, err := client.TxPipelined(ctx, func(p redis.Pipeliner) error {
			p.Set(ctx, "a", 1, 0)
			return p.Incr(ctx, "b").Err()
		})
		fails(t, err, "EXECABORT")
	}
	must(t, client.Set(ctx, "c", 1, 0).Err())
	if keys := direct.Keys(ctx, "*").Val(); fmt.Sprint(keys) != "[c]" {
		t.Error(keys)
	}
}

func redisPipeline(t *testing.T, w *watcher, client, direct *redis.Client) {
	ctx := t.Context()
	keys := func() string { return fmt.Sprint(direct.Keys(ctx, "*").Val()) }
	held, release := make(chan struct{}), make(chan protocol.Ruling)
	w.set(w.before, "SET b", func() protocol.Ruling {
		close(held)
		return <-release
	})
	done := make(chan error)
	go func() {
		done <- second(client.Pipelined(ctx, func(p redis.Pipeliner) error {
			for _, key := range []string{"a", "b", "c"} {
				p.Set(ctx, key, 1, 0)
			}
			return nil
		}))
	}()
	<-held
	waitFor(t, func() bool { return keys() == "[a]" })
	release <- protocol.Cut
	if <-done == nil || keys() != "[a]" {
		t.Error("after the cut there are", keys())
	}

	w.set(w.after, "DEL", func() protocol.Ruling { return protocol.Cut })
	if client.Del(ctx, "a").Err() == nil || keys() != "[]" {
		t.Error("after the cut of a reply there are", keys())
	}
}

func redisPushes(t *testing.T, w *watcher, client, direct *redis.Client) {
	ctx := t.Context()
	subscription := client.Subscribe(ctx, "a", "b")
	defer subscription.Close()
	must(t, second(subscription.Receive(ctx)))
	must(t, second(subscription.Receive(ctx)))
	must(t, direct.Publish(ctx, "a", "news").Err())
	must(t, subscription.Ping(ctx))
	for _, want := range []string{"Message<a: news>", "Pong"} {
		if got, err := subscription.Receive(ctx); fmt.Sprint(got)[:4] != want[:4] {
			t.Errorf("%v, %v", got, err)
		}
	}
	if ops := w.take(); len(ops) != 1 || ops[0].Shape != "PING" || protocol.Spell("news").In(ops[0].Reply) {
		t.Errorf("%+v", ops)
	}
}
