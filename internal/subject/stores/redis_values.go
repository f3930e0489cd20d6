package stores

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"
)

// mostMembers is the size up to which a key is read whole. Of a larger one, both
// ends are read, and the members that are named after our events and cards.
const mostMembers = 4000

// The cells that Redis itself keeps.
const (
	expiryCell  = "expires"
	scoreCell   = "score"
	pendingCell = "pending since"
	valueCell   = "value"
)

// redisValue is what a key holds.
type redisValue struct {
	kind    string
	expires time.Time
	// cells are those of a string, or of a hash that describes one thing.
	cells   []cell
	members []*redisMember
	// partial is set if there are more members.
	partial bool
	// hasGroups is set for a stream that has consumers.
	hasGroups bool
}

type redisMember struct {
	name  string
	cells []cell
	// group and consumer hold a stream's entry that is pending.
	group, consumer string
}

// redisOrigin is where an item came from. Member is nil for a key itself.
type redisOrigin struct {
	key, kind string
	expires   time.Time
	member    *redisMember
}

// variablePart matches a number, or a name that was made up for one thing.
var variablePart = regexp.MustCompile(`^\d+$|[0-9a-fA-F]{12}|^[^:]{15,}\d|\d[^:]{15,}$`)

// foldKey writes a star for each variable part of a key.
func foldKey(key string) string {
	parts := strings.Split(key, ":")
	for i, part := range parts {
		if variablePart.MatchString(part) {
			parts[i] = "*"
		}
	}
	return strings.Join(parts, ":")
}

// items returns the key as an item if it holds one thing or expires, and each of its members.
func (v redisValue) items(key string) []*item {
	var items []*item
	place, parts := foldKey(key), strings.Split(key, ":")
	cells := v.cells
	if !v.expires.IsZero() {
		cells = append(slices.Clip(cells), cell{name: expiryCell, text: strconv.FormatInt(v.expires.UnixMilli(), 10)})
	}
	if len(cells) > 0 {
		it := &item{place: place, name: key, cells: cells, holdsJSON: true, origin: redisOrigin{key: key, kind: v.kind, expires: v.expires}}
		// The keys jobs:5 and jobs:5:lock are one job's, and so is the member 5 of jobs:delayed.
		if at := slices.IndexFunc(parts, variablePart.MatchString); at >= 0 {
			it.referent = strings.Join(parts[:at+1], ":")
			it.references = []string{it.referent}
		}
		items = append(items, it)
	}
	for _, m := range v.members {
		it := &item{place: place, name: key + nameSeparator + m.name, cells: m.cells, holdsJSON: true, copied: v.kind != "stream"}
		it.origin = redisOrigin{key: key, kind: v.kind, member: m}
		it.references = []string{key[:strings.LastIndexByte(key, ':')+1] + m.name}
		items = append(items, it)
	}
	return items
}

func readRedisValue(conn redis.Conn, key string, words []string) (v redisValue, err error) {
	_, _ = conn.Send("TYPE", key), conn.Send("PTTL", key) // Do reports their errors
	head, err := redis.Values(conn.Do(""))
	var ttl int64
	if err == nil {
		_, err = redis.Scan(head, &v.kind, &ttl)
	}
	if err != nil {
		return v, err
	}
	if ttl >= 0 {
		v.expires = time.Now().Add(time.Duration(ttl) * time.Millisecond)
	}
	switch v.kind {
	case "string":
		var text string
		text, err = redis.String(conn.Do("GETRANGE", key, 0, 1<<20))
		v.cells = []cell{{name: valueCell, text: text}}
	case "hash":
		err = v.readHash(conn, key, words)
	case "list", "zset":
		err = v.readRange(conn, key)
	case "set":
		err = v.readSet(conn, key, words)
	case "stream":
		err = v.readStream(conn, key)
	}
	// The key may have gone since its type was read.
	if refusal, refused := err.(redis.Error); refused && (strings.HasPrefix(string(refusal), "WRONGTYPE") || strings.Contains(string(refusal), "no such key")) { //nolint:errorlint // never wrapped
		return redisValue{}, nil
	}
	return v, err
}

func (v *redisValue) isLarge(conn redis.Conn, lengthCommand, key string) bool {
	length, _ := redis.Int(conn.Do(lengthCommand, key)) // the command that follows fails too
	v.partial = length > mostMembers
	return v.partial
}

// readHash takes a hash for a collection if its fields are named after things.
func (v *redisValue) readHash(conn redis.Conn, key string, words []string) (err error) {
	fields := map[string]string{}
	if !v.isLarge(conn, "HLEN", key) {
		fields, err = redis.StringMap(conn.Do("HGETALL", key))
	} else if len(words) > 0 {
		var values []string
		values, err = redis.Strings(conn.Do("HMGET", redis.Args{key}.AddFlat(words)...))
		for i, value := range values {
			if value != "" {
				fields[words[i]] = value
			}
		}
	}
	isCollection := v.partial
	for name, value := range fields {
		isCollection = isCollection || variablePart.MatchString(name)
		v.cells = append(v.cells, cell{name: name, text: value})
	}
	slices.SortFunc(v.cells, func(a, b cell) int { return strings.Compare(a.name, b.name) })
	if isCollection {
		for _, c := range v.cells {
			v.members = append(v.members, &redisMember{name: c.name, cells: []cell{{name: valueCell, text: c.text}}})
		}
		v.cells = nil
	}
	return err
}

func (v *redisValue) readRange(conn redis.Conn, key string) error {
	length, read, step := "LLEN", redis.Args{}, 1
	command := "LRANGE"
	if v.kind == "zset" {
		length, command, read, step = "ZCARD", "ZRANGE", redis.Args{"WITHSCORES"}, 2
	}
	ranges := []redis.Args{{key, 0, -1}}
	if v.isLarge(conn, length, key) {
		ranges = []redis.Args{{key, 0, mostMembers/2 - 1}, {key, -mostMembers / 2, -1}}
	}
	for _, bounds := range ranges {
		values, err := redis.Strings(conn.Do(command, append(bounds, read...)...))
		if err != nil {
			return err
		}
		for one := range slices.Chunk(values, step) {
			m := &redisMember{name: one[0]}
			if v.kind == "zset" {
				m.cells = []cell{{name: scoreCell, text: one[1]}}
			}
			v.members = append(v.members, m)
		}
	}
	return nil
}

func (v *redisValue) readSet(conn redis.Conn, key string, words []string) (err error) {
	var names []string
	if !v.isLarge(conn, "SCARD", key) {
		names, err = redis.Strings(conn.Do("SMEMBERS", key))
	} else if len(words) > 0 {
		var present []int
		present, err = redis.Ints(conn.Do("SMISMEMBER", redis.Args{key}.AddFlat(words)...))
		for i, is := range present {
			if is == 1 {
				names = append(names, words[i])
			}
		}
	}
	for _, name := range names {
		v.members = append(v.members, &redisMember{name: name})
	}
	return err
}

// readStream reads the latest entries, and which of them are pending.
func (v *redisValue) readStream(conn redis.Conn, key string) error {
	const latestEntries = 1000
	entries, err := redis.Values(conn.Do("XREVRANGE", key, "+", "-", "COUNT", latestEntries))
	if err != nil {
		return err
	}
	byID := map[string]*redisMember{}
	for _, entry := range entries {
		m, fields := &redisMember{}, []string{}
		if err := scanReply(entry, &m.name, &fields); err != nil {
			return err
		}
		for pair := range slices.Chunk(fields, 2) {
			m.cells = append(m.cells, cell{name: pair[0], text: pair[1], fixed: true})
		}
		v.members, byID[m.name] = append(v.members, m), m
	}
	groups, err := redis.Values(conn.Do("XINFO", "GROUPS", key))
	v.hasGroups = len(groups) > 0
	if err != nil || len(entries) == 0 {
		return err
	}
	for _, group := range groups {
		var name string
		if err := scanReply(group, nil, &name); err != nil {
			return err
		}
		pending, err := redis.Values(conn.Do("XPENDING", key, name, v.members[len(v.members)-1].name, "+", latestEntries))
		if err != nil {
			return err
		}
		for _, entry := range pending {
			var id, consumer string
			var idle int64
			if err := scanReply(entry, &id, &consumer, &idle); err != nil {
				return err
			}
			if m := byID[id]; m != nil && m.group == "" {
				m.group, m.consumer = name, consumer
				m.cells = append(m.cells, cell{name: pendingCell, text: strconv.FormatInt(time.Now().UnixMilli()-idle, 10)})
			}
		}
	}
	return nil
}

func scanReply(reply any, targets ...any) error {
	values, err := redis.Values(reply, nil)
	if err == nil {
		_, err = redis.Scan(values, targets...)
	}
	return err
}

// moveScript changes one value if it is still as it was read. Its arguments are
// what to change, the member or field, and the old and the new value.
var moveScript = redis.NewScript(1, `
local key, what, name, old, new = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4]
if what == 'expiry' then
  local left = redis.call('PTTL', key)
  if left >= 0 then redis.call('PEXPIRE', key, math.max(left - (old - new), 1)) end
elseif what == 'string' and redis.call('GET', key) == old then
  redis.call('SET', key, new, 'KEEPTTL')
elseif what == 'hash' and redis.call('HGET', key, name) == old then
  redis.call('HSET', key, name, new)
elseif what == 'zset' and redis.call('ZSCORE', key, name) == old then
  redis.call('ZADD', key, 'XX', new, name)
end`)

func (d *redisDatabase) move(ctx context.Context, it *item, changes []change) error {
	d.busy.Lock()
	defer d.busy.Unlock()
	origin := it.origin.(redisOrigin)
	for _, c := range changes {
		what, name := origin.kind, c.name
		if origin.member != nil {
			name = origin.member.name
		} else if c.name == expiryCell && !origin.expires.IsZero() && c.text == it.cells[len(it.cells)-1].text {
			what = "expiry"
		}
		var err error
		if m := origin.member; what == "stream" {
			_, err = d.conn.Do("XCLAIM", origin.key, m.group, m.consumer, 0, m.name, "TIME", c.to, "JUSTID")
		} else {
			_, err = moveScript.DoContext(ctx, d.conn, origin.key, what, name, c.text, c.to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
