package stores

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"
)

func (d *redisDatabase) read(ctx context.Context, words []string) ([]*item, error) {
	d.busy.Lock()
	defer d.busy.Unlock()
	return d.readWhere(ctx, words, func(string) bool { return true })
}

func (d *redisDatabase) readPlace(ctx context.Context, place string, words []string) ([]*item, error) {
	d.busy.Lock()
	defer d.busy.Unlock()
	items, err := d.readWhere(ctx, words, func(name string) bool { return foldKey(name) == place && !d.old.has(name) })
	if err != nil {
		return nil, err
	}
	for _, name := range d.oldKeysOf(place) {
		value, err := readRedisValue(d.conn, name, words)
		if err != nil {
			return nil, err
		}
		items = append(items, value.items(name)...)
	}
	return items, nil
}

func (d *redisDatabase) oldKeysOf(place string) []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	var names []string
	for name := range d.keys {
		if d.old.has(name) && foldKey(name) == place {
			names = append(names, name)
		}
	}
	return names
}

// readWhere returns what is new in the keys that are wanted, and reads only those that have changed.
func (d *redisDatabase) readWhere(ctx context.Context, words []string, wanted func(name string) bool) ([]*item, error) {
	conn, err := d.connection(ctx)
	if err == nil {
		err = d.changes.catchUp(ctx)
	}
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(d.keys)), func(name string) bool { return !wanted(name) })
	d.mu.Unlock()
	var all []*item
	for _, name := range names {
		if err := d.refresh(conn, name, words); err != nil {
			return nil, err
		}
		all = append(all, d.classified(name)...)
	}
	return all, nil
}

// refresh reads a key again if it has changed.
func (d *redisDatabase) refresh(conn redis.Conn, name string, words []string) error {
	d.mu.Lock()
	key := d.key(name)
	was, isOld := *key, d.old.has(name)
	if !was.changed || was.isLog && !was.consumed {
		d.mu.Unlock()
		return nil
	}
	key.changed = false
	d.mu.Unlock()
	var err error
	if isOld && !was.noted {
		err = d.noteOldKey(conn, name)
	}
	var value redisValue
	if err == nil {
		value, err = readRedisValue(conn, name, words)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	// A stream's pending entries change without a word from the server.
	key.changed = key.changed || err != nil || value.kind == "stream"
	if key.isLog = err == nil && value.kind == "stream" && !value.hasGroups && !key.consumed; key.isLog {
		value.members = nil
	}
	d.items[name] = slices.DeleteFunc(value.items(name), func(it *item) bool {
		m := it.origin.(redisOrigin).member
		if m == nil {
			return isOld
		}
		// An old job may have been moved here from another key.
		sibling := name[:strings.LastIndexByte(name, ':')+1] + m.name
		it.doubtful = key.large || d.oldMembers.has(m.name) || d.old.has(sibling)
		// Of a large old key, only a member with a random name can be shown to be new.
		isUnknown := key.large && value.kind != "stream" && len(randomTokens(hexRuns([]byte(m.name)))) == 0
		for i := range it.cells {
			it.cells[i].fixed = it.cells[i].fixed || isUnknown
		}
		return d.oldMembers.has(it.name)
	})
	return err
}

// longestLock is the longest expiry that is taken for a worker's lock or heartbeat.
const longestLock = time.Hour

// classified returns a key's items, with what the receiver's commands tell of them.
func (d *redisDatabase) classified(name string) []*item {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := d.key(name)
	var items []*item
	for _, cached := range d.items[name] {
		it, origin := *cached, cached.origin.(redisOrigin)
		isShared := origin.member == nil && it.place == name
		it.onPath = !isShared && (key.onPath || d.scriptPrefixes[namespace(name)])
		it.recurs = key.recurs
		isWorkers := d.workerPlaces[it.place] || isShared && origin.kind == "string"
		it.housekeeping = isWorkers && !origin.expires.IsZero() && time.Until(origin.expires) <= longestLock
		items = append(items, &it)
	}
	return items
}

func (d *redisDatabase) forget() {
	d.busy.Lock()
	defer d.busy.Unlock()
	d.mu.Lock()
	defer d.mu.Unlock()
	for name, key := range d.keys {
		switch items := d.items[name]; {
		case len(items) == 0 && !d.old.has(name), foldKey(name) != name && !d.workerPlaces[foldKey(name)]:
			if len(items) > 0 {
				d.old.add(name)
			}
			delete(d.keys, name)
			delete(d.items, name)
		default:
			for _, it := range items {
				d.oldMembers.add(it.name)
			}
			key.changed = true
		}
	}
}

func (d *redisDatabase) close() {
	d.busy.Lock()
	defer d.busy.Unlock()
	d.changes.close()
	_ = d.conn.Close() // nothing is left unsent
}
