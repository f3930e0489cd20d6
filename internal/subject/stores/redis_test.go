package stores

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/sursa-sim/sursa-sim/internal/subject/address"
	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
	"github.com/sursa-sim/sursa-sim/internal/testserver"
)

type redisRig struct {
	config Config
	conn   redis.Conn
	stores *Stores
}

func (r *redisRig) do(command string, args ...any) any { return must(r.conn.Do(command, args...)) }

func (r *redisRig) open(t *testing.T) {
	r.stores = Open(t.Context(), []Config{r.config})
	t.Cleanup(r.stores.Close)
}

// send runs a command as the receiver would through a proxy. A script takes one key.
func (r *redisRig) send(command string, args ...any) {
	key, shape := args[0].(string), command
	if command == "EVAL" {
		key, shape = args[2].(string), command+" "+key
	}
	op := &protocol.Operation{Shape: shape + " " + foldKey(key), Writes: true, Durable: true, Touches: []string{key}, Request: fmt.Appendln(nil, args...)}
	r.stores.Prepare(context.Background(), "REDIS", op)
	op.Reply, op.Rows = fmt.Appendf(nil, "%s", r.do(command, args...)), 1
	r.stores.Note(context.Background(), "REDIS", op)
}

func (r *redisRig) score(key string, member any) time.Duration {
	return time.Until(time.UnixMilli(must(redis.Int64(r.conn.Do("ZSCORE", key, member))) >> 12)).Round(time.Minute)
}

func scoreIn(d time.Duration) int64 { return time.Now().Add(d).UnixMilli() << 12 }

// addJob makes keys that it does not name, as queues' scripts do.
const addJob = `local id = redis.call('INCR', KEYS[1])
redis.call('HSET', 'q:' .. id, 'data', ARGV[1], 'timestamp', ARGV[3])
redis.call('SET', 'q:' .. id .. ':lock', 'x', 'EX', 7200)
redis.call('ZADD', 'q:delayed', ARGV[2], id)`

func TestRedis(t *testing.T) {
	t.Parallel()
	server := serverAt(address.Redis, testserver.Redis(t), "3")
	r := &redisRig{config: Config{Name: "REDIS", Server: server}}
	r.conn = must(redis.Dial("tcp", server.Address(), redis.DialPassword(server.Password), redis.DialDatabase(3)))
	defer r.conn.Close()
	run := func(name string, test func(*testing.T, *redisRig)) {
		r.do("FLUSHALL")
		t.Run(name, func(t *testing.T) { test(t, r) })
	}
	for seed := range uint64(6) {
		run(fmt.Sprint("old jobs never change, seed ", seed), func(t *testing.T, r *redisRig) { testOldJobs(t, r, seed) })
	}
	run("an encoded job is found", testEncodedJobs)
	run("a pending entry grows older", testStream)
	run("a stream holds no job until it is read", testLog)
	run("a worker's lock expires, and one from before does not", testLocks)
}

func testOldJobs(t *testing.T, r *redisRig, seed uint64) {
	draw, nameless := rand.New(rand.NewPCG(seed, 1)), seed&1 > 0
	jobs := 0
	for range 3 {
		jobs++
		r.do("EVAL", addJob, 1, "q:id", "old", scoreIn(time.Hour), time.Now().UnixMilli())
	}
	add := func(e Event) {
		jobs++
		r.send("EVAL", addJob, 1, "q:id", map[bool]string{false: e.ID, true: "row 7"}[nameless], scoreIn(time.Hour), time.Now().UnixMilli())
	}
	// The second run finds what the first has left.
	for range 2 {
		old := jobs
		show := func() (shown []string) {
			for id := 1; id <= old; id++ {
				shown = append(shown, fmt.Sprintf("%s %s %d", r.do("HGET", fmt.Sprint("q:", id), "timestamp"), r.do("ZSCORE", "q:delayed", id), r.do("PEXPIRETIME", fmt.Sprint("q:", id, ":lock"))))
			}
			return shown
		}
		was := show()
		r.open(t)
		for range 2 {
			watch(r.stores, "", add, func(Event) { r.send("ZREM", "q:delayed", jobs) })
		}
		e := expect(r.stores, "")
		add(e)
		touched := 1 + draw.IntN(old)
		r.send("HSET", fmt.Sprint("q:", touched), "data", e.ID)
		r.send("ZADD", "q:retry", scoreIn(time.Hour), touched)

		v := r.stores.Survey(t.Context())
		if left := v.Find(e.ID); left.Stage != Claimed || left.Place != "q:delayed" || left.Nameless != nameless {
			t.Errorf("found %+v", left)
		}
		v.Age(t.Context(), []string{e.ID}, 45*time.Minute)
		if due, ttl := r.score("q:delayed", jobs), r.do("TTL", fmt.Sprint("q:", jobs, ":lock")).(int64); due != 15*time.Minute || ttl > 4500 {
			t.Errorf("our job is due in %s, and its lock ends in %d s: %v", due, ttl, r.stores.Status())
		}
		if is := show(); strings.Join(is, "\n") != strings.Join(was, "\n") || r.score("q:retry", touched) != time.Hour {
			t.Errorf("old jobs have changed from %q to %q", was, is)
		}
		r.do("DEL", "q:retry")
	}
}

func testEncodedJobs(t *testing.T, r *redisRig) {
	r.open(t)
	wrapped, packed := expect(r.stores, ""), expect(r.stores, "")
	tag, eta := randomHex(16), time.Now().UTC().Add(3*time.Minute)
	r.send("HSET", "unacked", tag, `[{"headers": {"eta": "`+eta.Format(time.RFC3339)+`"}, "body": "`+base64.StdEncoding.EncodeToString([]byte(`[["`+wrapped.ID+`"], {}]`))+`"}, "", "celery"]`)
	r.send("ZADD", "unacked_index", float64(time.Now().UnixMilli())/1000, tag)
	var data bytes.Buffer
	w := zlib.NewWriter(&data)
	must(w.Write([]byte(strings.Repeat(packed.ID+"a", 3))))
	must(0, w.Close())
	r.send("HSET", "job:"+randomHex(16), "data", data.String(), "status", "started")

	v := r.stores.Survey(t.Context())
	if left := v.Find(packed.ID); left.Place != "job:*" || left.Detail != "status started" {
		t.Errorf("found %+v", left)
	}
	if moved := v.Age(t.Context(), []string{wrapped.ID}, time.Hour); len(moved) != 2 || moved[1].Name != "unacked_index" {
		t.Errorf("moved times in %v", moved)
	}
	if job := r.do("HGET", "unacked", tag).([]byte); !bytes.Contains(job, []byte(eta.Add(-time.Hour).Format(time.RFC3339))) {
		t.Errorf("the job reads %s", job)
	}
}

func testStream(t *testing.T, r *redisRig) {
	r.do("XGROUP", "CREATE", "events", "workers", "0", "MKSTREAM")
	r.do("XADD", "events", "*", "id", "old")
	r.open(t)
	e := expect(r.stores, "")
	r.send("XADD", "events", "*", "id", e.ID)
	r.do("XREADGROUP", "GROUP", "workers", "one", "STREAMS", "events", ">")
	r.stores.Survey(t.Context()).Age(t.Context(), []string{e.ID}, time.Hour)
	stale := r.do("XPENDING", "events", "workers", "IDLE", time.Hour.Milliseconds(), "-", "+", 9).([]any)
	if all := r.do("XREVRANGE", "events", "+", "-").([]any); len(stale) != 1 || !bytes.Equal(stale[0].([]any)[0].([]byte), all[0].([]any)[0].([]byte)) {
		t.Errorf("pending for an hour: %s: %v", stale, r.stores.Status())
	}
}

func testLog(t *testing.T, r *redisRig) {
	r.open(t)
	e := expect(r.stores, "")
	r.send("XADD", "history", "*", "failed", e.ID)
	if left := r.stores.Survey(t.Context()).Find(e.ID); left.Stage != Nothing {
		t.Errorf("unread: %+v", left)
	}
	r.send("XRANGE", "history", "-", "+")
	if left := r.stores.Survey(t.Context()).Find(e.ID); left.Place != "history" {
		t.Errorf("read: %+v", left)
	}
}

func testLocks(t *testing.T, r *redisRig) {
	r.do("SET", "theirs", 1, "EX", 300)
	r.open(t)
	r.send("SET", "mutex", 1, "NX", "EX", 300)
	r.send("SET", "theirs", 1, "NX", "EX", 300)
	r.stores.Survey(t.Context()).Age(t.Context(), nil, 200*time.Second)
	if ours, theirs := r.do("TTL", "mutex").(int64), r.do("TTL", "theirs").(int64); ours > 100 || theirs <= 100 {
		t.Errorf("they end in %d and %d s", ours, theirs)
	}
}
