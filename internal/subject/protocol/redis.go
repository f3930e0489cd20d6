package protocol

import (
	"bytes"
	"strconv"
	"strings"
)

// redis reads RESP 2 and 3. Each command of a pipeline is an operation, except
// for those that only set up the connection.
type redis struct {
	*relay
	transactions
	database string
	// subscribed is set while RESP 2 sends messages that look like replies.
	subscribed bool
	// command and answer are the values that are arriving.
	command, answer respValue
	// isPush is set if the answer is a message that was not asked for.
	isPush bool
}

// These are Redis' own words for being out of memory.
const (
	redisFull    = "OOM command not allowed when used memory > 'maxmemory'.\r\n"
	redisAborted = "EXECABORT Transaction discarded because of: " + redisFull
)

func newRedis(r *relay) *redis { return &redis{relay: r, database: "0"} }

// inlineOpenings are what a connection that is typed by hand may begin with. Other
// protocols have lines too, so it takes one of these in capitals.
var inlineOpenings = setOf("PING AUTH HELLO SELECT INFO MULTI GET SET SETNX DEL EXISTS INCR LPUSH RPUSH BLPOP BRPOP SADD HSET HGET")

func opensRedis(data []byte) bool {
	if data[0] == '*' {
		return len(data) == 1 || isDigit(data[1])
	}
	line, _, isWhole := bytes.Cut(data, []byte("\r\n"))
	verb, _, _ := bytes.Cut(line, []byte(" "))
	return isWhole && inlineOpenings[string(verb)] && !bytes.Contains(line, []byte(" HTTP/"))
}

// respPart is a line, with the string that follows it if it announces one.
type respPart struct {
	kind byte
	text []byte
	// number is an integer, or a length, which is -1 for nil.
	number int
}

// The server has the same limits.
const (
	respLongestLine   = 64 << 10
	respLongestString = 512 << 20
)

func readRESP(data []byte) (part respPart, n int) {
	part.kind = data[0]
	if strings.IndexByte("+-:$*_#,(!=%~>", part.kind) < 0 {
		return part, unreadable
	}
	end := bytes.IndexByte(data, '\n')
	switch {
	case end < 0 && len(data) <= respLongestLine:
		return part, incomplete
	case end < 2 || data[end-1] != '\r':
		return part, unreadable
	}
	part.text, n = data[1:end-1], end+1
	if strings.IndexByte("+-_#,(", part.kind) >= 0 {
		return part, n
	}
	number, err := strconv.Atoi(string(part.text))
	part.number = number
	switch {
	case part.kind == ':':
	case err != nil || number < -1 || number > respLongestString:
		return part, unreadable
	case part.isList() || number < 0:
	case n+number+2 > len(data):
		return part, incomplete
	default:
		part.text = data[n : n+number]
		n += number + 2
	}
	return part, n
}

func (p respPart) isList() bool { return strings.IndexByte("*%~>", p.kind) >= 0 }

// rows is 0 for nil, for what is empty, and for the integer 0.
func (p respPart) rows() int {
	switch {
	case p.kind == ':' || p.isList():
		return max(p.number, 0)
	case p.kind == '_' || p.kind == '-' || p.kind == '$' && p.number <= 0 || p.kind == '#' && string(p.text) == "f":
		return 0
	}
	return 1
}

// respValue is a command or a reply, which arrives in parts.
type respValue struct {
	// left counts the parts that are still to come.
	left  int
	first respPart
	// words are the parts of a command, or of a push.
	words []string
}

// add takes a part, and reports whether it is the last.
func (v *respValue) add(part respPart) bool {
	if v.left == 0 {
		v.left, v.first, v.words = 1, part, v.words[:0]
	}
	v.left--
	if part.isList() {
		v.left += max(part.number, 0)
	}
	if part.kind == '%' { // a map has a key and a value for each entry
		v.left += max(part.number, 0)
	}
	return v.left == 0
}

func (r *redis) request(data []byte) int {
	if r.command.left == 0 && data[0] != '*' {
		return r.inline(data)
	}
	part, n := readRESP(data)
	if n <= 0 {
		return n
	}
	if r.command.left > 0 && part.kind != '$' {
		return unreadable
	}
	isLast := r.command.add(part)
	if part.kind == '$' {
		r.command.words = append(r.command.words, string(part.text))
	}
	if isLast {
		r.run(r.command.words, data[:n])
		clear(r.command.words)
	} else {
		r.requests.withhold(data[:n])
	}
	return n
}

func (r *redis) inline(data []byte) int {
	line, _, isWhole := bytes.Cut(data, []byte("\n"))
	switch {
	case len(line) > respLongestLine:
		return unreadable
	case !isWhole:
		return incomplete
	}
	r.run(strings.Fields(string(line)), data[:len(line)+1])
	return len(line) + 1
}

// run begins an operation. To refuse it we send a command that does not exist,
// which spoils a transaction just as a full server does.
func (r *redis) run(words []string, end []byte) {
	if len(words) == 0 {
		r.requests.pass(end)
		return
	}
	name, arguments := strings.ToUpper(words[0]), words[1:]
	switch {
	case changesReplies(name, arguments):
		r.requests.pass(end)
		r.turnOpaque()
		return
	case name == "SELECT" && len(arguments) == 1:
		r.database = arguments[0]
	case name == "RESET":
		r.database = "0"
		r.correct(false)
	}
	if setsUpConnection[name] {
		r.expect(name, end)
		return
	}
	op := r.place(readRedis(name, arguments))
	op.Database = r.database
	op.Blocks = op.Blocks && op.Transaction == 0
	if !r.begin(name, op, end).refused {
		return
	}
	r.requests.withheld = nil
	switch name {
	case "EXEC", "DISCARD":
		r.requests.pass([]byte("*1\r\n$7\r\nDISCARD\r\n"))
	case "MULTI":
		r.correct(false)
		fallthrough
	default:
		r.requests.pass([]byte("*1\r\n$17\r\nSURSA-SIM-REFUSES\r\n"))
	}
}

// changesReplies reports whether commands and replies no longer come in pairs after this one.
func changesReplies(name string, arguments []string) bool {
	return name == "MONITOR" || name == "SYNC" || name == "PSYNC" ||
		name == "CLIENT" && len(arguments) > 0 && strings.EqualFold(arguments[0], "REPLY")
}

func (r *redis) reply(data []byte) int {
	part, n := readRESP(data)
	if n <= 0 {
		return n
	}
	message, x := data[:n], r.oldest()
	if r.answer.left == 0 {
		isPush, known := r.beginsPush(part, data[n:])
		if !known {
			return incomplete
		}
		r.isPush = isPush
	}
	isLast := r.answer.add(part)
	switch {
	case r.isPush:
		r.push(part, message, isLast)
	case x == nil:
		return unreadable
	case x.refused && x.Commits:
		r.collect([]byte("-" + redisAborted))
	case x.refused:
		r.collect([]byte("-" + redisFull))
	default:
		r.collect(message)
	}
	if isLast && !r.isPush {
		first := r.answer.first
		isNil := first.kind == '_' || first.number < 0
		// EXEC answers nil if a watched key has changed.
		x.Failed = x.refused || first.kind == '-' || first.kind == '!' || x.Commits && isNil
		if !x.Failed {
			x.Rows = first.rows()
		}
		r.finish()
	}
	return n
}

var pushKinds = setOf("message pmessage smessage subscribe psubscribe ssubscribe unsubscribe punsubscribe sunsubscribe")

// beginsPush tells a push from a reply. In RESP 2 that takes its first word, which may not have come yet.
func (r *redis) beginsPush(part respPart, rest []byte) (isPush, known bool) {
	x := r.oldest()
	if part.kind == '>' || x == nil {
		return true, true
	}
	if part.kind != '*' || part.number <= 0 || !r.subscribed && !strings.HasSuffix(x.command, "SUBSCRIBE") {
		return false, true
	}
	if len(rest) == 0 {
		return false, false
	}
	word, n := readRESP(rest)
	return pushKinds[string(word.text)], n != incomplete
}

// push passes on a part of one. A subscription has no reply but the push that confirms it.
func (r *redis) push(part respPart, message []byte, isLast bool) {
	r.replies.pass(message)
	if !part.isList() && len(r.answer.words) == 0 {
		r.answer.words = append(r.answer.words, string(part.text))
	}
	if !isLast || len(r.answer.words) == 0 || !strings.HasSuffix(r.answer.words[0], "subscribe") {
		return
	}
	// It ends with the number of subscriptions.
	r.subscribed = part.number > 0 && r.answer.first.kind == '*'
	if x := r.oldest(); x != nil && strings.EqualFold(x.command, r.answer.words[0]) {
		r.finish()
	}
}
