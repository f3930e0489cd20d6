package stores

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/gomodule/redigo/redis"

	"github.com/sursa-sim/sursa-sim/internal/subject/address"
	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
)

// mostKeys is the most keys that a Redis database may hold at first.
const mostKeys = 5_000_000

// redisDatabase follows the keys that the receiver uses in one database.
type redisDatabase struct {
	dial func(context.Context) (redis.Conn, error)
	// busy is held while the connection is in use, and guards what follows it.
	busy sync.Mutex
	conn redis.Conn
	// items holds each key's at its last reading.
	items map[string][]*item
	// oldMembers holds what old keys held, both with the key's name and alone.
	oldMembers hashSet
	changes    *redisChanges

	// mu guards the rest, so that a command which brings nothing new never waits for the connection.
	mu   sync.Mutex
	old  hashSet
	keys map[string]*redisKey
	// scriptPrefixes begin the keys that scripts were given, and so those that they
	// make up. The value is set if the script was on an event's path.
	scriptPrefixes map[string]bool
	// workerPlaces holds the kinds of key that the receiver made as it started.
	workerPlaces map[string]bool
}

// redisKey is a key that the receiver has written to.
type redisKey struct {
	onPath bool
	// changed is set if it is to be read again.
	changed bool
	// noted is set once the members of an old key are known, and large if they were too many.
	noted, large bool
	// expiring is set for an old key with an expiry. Once it has gone, its name is free.
	expiring bool
	// lastWrite is the hash of the latest command, and recurs is set once one came twice, as a heartbeat does.
	lastWrite uint64
	recurs    bool
	// isLog is set for a stream that nothing reads, and consumed once the receiver reads it. A
	// queue may write its history to one, which holds no job however many it tells of.
	isLog, consumed bool
}

func openRedis(ctx context.Context, server address.Server, name string) (database, error) {
	index, err := strconv.Atoi(name)
	if err != nil {
		return nil, errors.New("its database is not a number")
	}
	secured, err := tlsConfig(server)
	if err != nil {
		return nil, err
	}
	d := &redisDatabase{
		items: map[string][]*item{}, oldMembers: hashSet{}, keys: map[string]*redisKey{},
		scriptPrefixes: map[string]bool{}, workerPlaces: map[string]bool{},
	}
	d.dial = func(ctx context.Context) (redis.Conn, error) {
		return redis.DialContext(ctx, "tcp", net.JoinHostPort(server.Host, server.Port),
			redis.DialUsername(server.User), redis.DialPassword(server.Password), redis.DialDatabase(index),
			redis.DialUseTLS(secured != nil), redis.DialTLSConfig(secured),
			redis.DialReadTimeout(patience), redis.DialWriteTimeout(patience))
	}
	if d.conn, err = d.dial(ctx); err != nil {
		return nil, err
	}
	if err = d.noteOldKeys(ctx); err == nil {
		d.changes, err = followChanges(ctx, d.dial, d.changed)
	}
	if err != nil {
		return nil, errors.Join(err, d.conn.Close())
	}
	return d, nil
}

func (d *redisDatabase) noteOldKeys(ctx context.Context) error {
	size, err := redis.Int(d.conn.Do("DBSIZE"))
	if err != nil {
		return err
	}
	if size > mostKeys {
		return fmt.Errorf("it has over %d keys", mostKeys)
	}
	d.old = make(hashSet, size)
	for cursor := 0; ; {
		var keys []string
		page, err := redis.Values(redis.DoContext(d.conn, ctx, "SCAN", cursor, "COUNT", 20_000))
		if err == nil {
			_, err = redis.Scan(page, &cursor, &keys)
		}
		for _, key := range keys {
			d.old.add(key)
		}
		if err != nil || cursor == 0 {
			return err
		}
	}
}

// connection returns ours, which is made again if the server has closed it.
func (d *redisDatabase) connection(ctx context.Context) (redis.Conn, error) {
	if _, err := d.conn.Do("PING"); err != nil {
		conn, err := d.dial(ctx)
		if err != nil {
			return nil, err
		}
		_ = d.conn.Close() // it is broken
		d.conn = conn
	}
	return d.conn, nil
}

var runsScript = regexp.MustCompile(`(?i)^(eval|fcall)`)

// registers matches a command with which a worker may say, again and again, that it lives.
var registers = regexp.MustCompile(`(?i)^(sadd|p?expire) `)

var readsStream = regexp.MustCompile(`(?i)^x(read|range|revrange|group)`)

// namespace is the first part of a key, with its colon.
func namespace(key string) string { return key[:strings.IndexByte(key, ':')+1] }

func (d *redisDatabase) prepare(ctx context.Context, op *protocol.Operation) {
	if !op.Writes {
		return
	}
	var old []string
	d.mu.Lock()
	if op.Opaque {
		d.scriptPrefixes[""] = false
	}
	for _, name := range op.Touches {
		if key := d.key(name); d.old.has(name) && (!key.noted || key.expiring) {
			old = append(old, name)
		}
		if prefix := namespace(name); runsScript.MatchString(op.Shape) && !d.scriptPrefixes[prefix] {
			d.scriptPrefixes[prefix] = false
		}
	}
	d.mu.Unlock()
	if len(old) == 0 {
		return
	}
	d.busy.Lock()
	defer d.busy.Unlock()
	if conn, err := d.connection(ctx); err == nil {
		for _, name := range old {
			// After a failure, its members are noted when it is first read.
			_ = d.noteOldKey(conn, name)
		}
	}
}

func (d *redisDatabase) key(name string) *redisKey {
	if d.keys[name] == nil {
		d.keys[name] = &redisKey{changed: true}
	}
	return d.keys[name]
}

// noteOldKey takes the members that an old key has now to be old.
func (d *redisDatabase) noteOldKey(conn redis.Conn, name string) error {
	const absent = -2
	ttl, err := redis.Int64(conn.Do("PTTL", name))
	if err != nil {
		return err
	}
	d.mu.Lock()
	key := d.key(name)
	noted := key.noted
	if key.expiring && ttl == absent {
		d.old.remove(name)
	}
	key.expiring = ttl >= 0
	d.mu.Unlock()
	if noted {
		return nil
	}
	value, err := readRedisValue(conn, name, nil)
	if err != nil {
		return err
	}
	for _, m := range value.members {
		d.oldMembers.add(m.name)
		d.oldMembers.add(name + nameSeparator + m.name)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	key.noted, key.large = true, value.partial
	return nil
}

func (d *redisDatabase) note(op *protocol.Operation, why cause) {
	consumes := readsStream.MatchString(op.Shape)
	if !op.Writes && !consumes {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range op.Touches {
		key := d.key(name)
		key.consumed = key.consumed || consumes
		if !op.Writes {
			continue
		}
		key.onPath = key.onPath || why == forEvent
		if command := maphash.Bytes(hashSeed, op.Request); registers.MatchString(op.Shape) {
			key.recurs, key.lastWrite = key.recurs || command == key.lastWrite, command
		}
		if why == starting && !d.old.has(name) {
			d.workerPlaces[foldKey(name)] = true
		}
		if why == forEvent && runsScript.MatchString(op.Shape) {
			d.scriptPrefixes[namespace(name)] = true
		}
	}
}

// changed takes the name of a key that has changed, in any database.
func (d *redisDatabase) changed(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, inNamespace := d.scriptPrefixes[namespace(name)]
	_, anywhere := d.scriptPrefixes[""]
	if d.keys[name] != nil || inNamespace || anywhere {
		d.key(name).changed = true
	}
}
