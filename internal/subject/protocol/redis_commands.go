package protocol

import (
	"crypto/sha1"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	setsUpConnection = setOf(`AUTH HELLO CLIENT SELECT RESET QUIT READONLY READWRITE
		SUBSCRIBE PSUBSCRIBE SSUBSCRIBE UNSUBSCRIBE PUNSUBSCRIBE SUNSUBSCRIBE`)
	redisReads = setOf(`PING ECHO INFO TIME ROLE DBSIZE COMMAND CLUSTER SENTINEL PUBSUB SCRIPT MEMORY OBJECT WAIT WATCH UNWATCH
		KEYS SCAN RANDOMKEY EXISTS TYPE TTL PTTL EXPIRETIME PEXPIRETIME DUMP GET MGET STRLEN GETRANGE GETBIT BITCOUNT BITPOS PFCOUNT
		HGET HMGET HGETALL HKEYS HVALS HLEN HEXISTS HSTRLEN HSCAN HRANDFIELD LLEN LRANGE LINDEX LPOS
		SCARD SISMEMBER SMISMEMBER SMEMBERS SRANDMEMBER SSCAN SDIFF SINTER SUNION SINTERCARD
		ZCARD ZCOUNT ZLEXCOUNT ZSCORE ZMSCORE ZRANK ZREVRANK ZRANGE ZREVRANGE ZRANGEBYSCORE ZREVRANGEBYSCORE ZRANGEBYLEX ZREVRANGEBYLEX
		ZSCAN ZRANDMEMBER ZDIFF ZINTER ZUNION XLEN XRANGE XREVRANGE XREAD XPENDING XINFO EVAL_RO EVALSHA_RO FCALL_RO SORT_RO JSON.GET`)
	redisBlocks = setOf("BLPOP BRPOP BLMOVE BRPOPLPUSH BLMPOP BZPOPMIN BZPOPMAX BZMPOP")
	// The first argument of these is a word that completes the command.
	withSubcommand = setOf("SCRIPT FUNCTION CONFIG ACL CLUSTER SENTINEL PUBSUB XGROUP XINFO OBJECT MEMORY")

	// These say where a command's keys are. All others have one, as their first argument.
	withNoKey = setOf(`PING ECHO INFO TIME ROLE DBSIZE COMMAND WAIT WAITAOF KEYS SCAN FLUSHDB FLUSHALL SWAPDB MIGRATE DEBUG REPLICAOF SLAVEOF
		SCRIPT FUNCTION CONFIG ACL CLUSTER SENTINEL PUBSUB`)
	withOnlyKeys   = setOf("DEL UNLINK EXISTS TOUCH MGET WATCH RENAME RENAMENX RPOPLPUSH SDIFF SINTER SUNION SDIFFSTORE SINTERSTORE SUNIONSTORE PFCOUNT PFMERGE")
	withTwoKeys    = setOf("LMOVE BLMOVE BRPOPLPUSH SMOVE COPY ZRANGESTORE")
	withCountFirst = setOf("LMPOP ZMPOP ZDIFF ZINTER ZUNION SINTERCARD ZINTERCARD")
	withCountNext  = setOf("EVAL EVALSHA EVAL_RO EVALSHA_RO FCALL FCALL_RO BLMPOP BZMPOP")

	commandName = regexp.MustCompile(`^[A-Z][A-Z._-]{1,30}$`)
)

// readRedis says what a command does. Its shape is its name and its keys, since any other argument may be a value.
func readRedis(name string, arguments []string) query {
	if !commandName.MatchString(name) {
		name, arguments = "?", nil
	}
	q := query{effects: []effect{redisEffect(name, arguments)}}
	q.Locks = name == "WATCH"
	q.Blocks = redisBlocks[name] || strings.HasPrefix(name, "XREAD") && indexOfWord(arguments, "BLOCK") >= 0
	var folded []string
	for _, key := range redisKeys(name, arguments) {
		folded = appendNew(folded, FoldName(key))
		// A channel is no key.
		if !strings.HasSuffix(name, "PUBLISH") {
			q.Touches = appendNew(q.Touches, key)
		}
	}
	// Sidekiq and Celery name their queues in another order each time.
	if name == "BRPOP" || name == "BLPOP" {
		slices.Sort(folded)
	}
	q.Shape = strings.Join(append([]string{redisVerb(name, arguments)}, folded...), " ")
	q.Words = Shorten(q.Shape)
	return q
}

func redisEffect(name string, arguments []string) effect {
	switch {
	case name == "MULTI":
		return begins
	case name == "EXEC":
		return commits
	case name == "DISCARD":
		return rollsBack
	case redisReads[name], name == "CONFIG" && indexOfWord(arguments, "GET") == 0:
		return reads
	}
	return writes
}

// redisVerb returns a command's name, with its subcommand or its script.
func redisVerb(name string, arguments []string) string {
	const shownDigits = 7
	if len(arguments) == 0 {
		return name
	}
	first := arguments[0]
	switch name {
	// A client sends the script once and its hash from then on, which must be one shape.
	case "EVAL", "EVAL_RO":
		sum := sha1.Sum([]byte(first))
		first = hex.EncodeToString(sum[:])
		fallthrough
	case "EVALSHA", "EVALSHA_RO":
		return "EVALSHA " + strings.ToLower(first[:min(len(first), shownDigits)])
	case "FCALL", "FCALL_RO":
		return name + " " + first
	}
	if withSubcommand[name] && commandName.MatchString(strings.ToUpper(first)) {
		return name + " " + strings.ToUpper(first)
	}
	return name
}

func redisKeys(name string, arguments []string) []string {
	switch {
	case len(arguments) == 0, withNoKey[name]:
		return nil
	case withOnlyKeys[name]:
		return arguments
	case withTwoKeys[name]:
		return arguments[:min(len(arguments), 2)]
	case withSubcommand[name]:
		return arguments[1:min(len(arguments), 2)]
	case withCountFirst[name]:
		return countedKeys(arguments)
	case withCountNext[name]:
		return countedKeys(arguments[1:])
	case redisBlocks[name]: // the last is how long to wait
		return arguments[:len(arguments)-1]
	case name == "MSET", name == "MSETNX":
		var keys []string
		for pair := range slices.Chunk(arguments, 2) {
			keys = append(keys, pair[0])
		}
		return keys
	case strings.HasPrefix(name, "XREAD"): // each stream has an id, after all the streams
		streams := arguments[indexOfWord(arguments, "STREAMS")+1:]
		return streams[:len(streams)/2]
	}
	return arguments[:1]
}

// countedKeys returns the keys that follow their number.
func countedKeys(arguments []string) []string {
	if len(arguments) == 0 {
		return nil
	}
	count, _ := strconv.Atoi(arguments[0]) // the server refuses what is no number
	keys := arguments[1:]
	return keys[:min(max(count, 0), len(keys))]
}

func indexOfWord(arguments []string, word string) int {
	return slices.IndexFunc(arguments, func(argument string) bool { return strings.EqualFold(argument, word) })
}
