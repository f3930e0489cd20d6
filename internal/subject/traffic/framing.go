package traffic

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
)

// Each function here strips one protocol's framing from a client's message, and
// reports whether the message is of that protocol. It returns nil commands for
// a message that carries on the last one, and none for one that is not shown.

const (
	// mostCommands is how many commands of one message are read.
	mostCommands = 8
	// mostStatements bounds the prepared statements that are remembered.
	mostStatements = 1000
	// preparing tells a statement that is only prepared from one that is run.
	preparing = "prepare "
)

// opensPostgres recognises the message that names the user and the database.
func opensPostgres(message []byte) bool {
	const header, version = 8, 3
	return len(message) > header && int(binary.BigEndian.Uint32(message)) == len(message) && binary.BigEndian.Uint16(message[4:]) == version
}

// postgres reads frames of a letter and a length.
func (r *reader) postgres(message []byte) ([]string, bool) {
	const header, largest = 5, 1 << 27
	var commands []string
	frames := 0
	for len(message) >= header && strings.IndexByte("QPBEDSHCXpdcf", message[0]) >= 0 {
		kind, length := message[0], int(binary.BigEndian.Uint32(message[1:]))
		// Text in the middle of a long message would make a larger length.
		if length < 4 || length >= largest {
			break
		}
		end := min(1+length, len(message))
		first, rest, _ := bytes.Cut(message[header:end], []byte{0})
		second, _, _ := bytes.Cut(rest, []byte{0})
		message = message[end:]
		frames++
		switch kind {
		case 'p', 'X': // a password, or goodbye
			return []string{}, true
		case 'Q':
			commands = append(commands, start(first))
		case 'P':
			r.prepared = start(second)
			r.remember(string(first))
			commands = append(commands, preparing+r.prepared)
		case 'B':
			statement := cmp.Or(r.statements[string(second)], r.prepared)
			commands = slices.DeleteFunc(commands, func(command string) bool { return command == preparing+statement })
			commands = append(commands, statement)
		}
	}
	return commands[:min(len(commands), mostCommands)], frames > 0
}

// remember gives a name to the statement that was prepared last.
func (r *reader) remember(name string) {
	if r.statements == nil || len(r.statements) >= mostStatements {
		r.statements = map[string]string{}
	}
	r.statements[name] = r.prepared
}

// mysql reads packets of a length and a number. A command's number is 0, and a login's is not.
func (r *reader) mysql(message []byte) ([]string, bool) {
	const header, query, prepare, execute, closeStatement = 4, 0x03, 0x16, 0x17, 0x19
	if len(message) <= header || message[3] != 0 {
		return nil, false
	}
	end := header + int(binary.LittleEndian.Uint32(message))
	if end <= header || end > len(message) && len(message) < lookedAt {
		return nil, false
	}
	// Two bytes before a query may say that it has no attributes.
	text := bytes.TrimPrefix(message[header+1:min(end, len(message))], []byte{0, 1})
	switch message[header] {
	case query, prepare:
		statement := start(text)
		if strings.ContainsFunc(statement[:min(len(statement), 4)], unprintable) {
			return nil, false
		}
		if message[header] == query {
			return []string{statement}, true
		}
		r.prepared = statement
		return []string{preparing + statement}, true
	case execute:
		// The server numbered the statement, and a new number is most likely the last one's.
		number := string(message[header+1 : min(header+5, len(message))])
		if r.statements[number] == "" {
			r.remember(number)
		}
		return []string{r.statements[number]}, r.prepared != ""
	case closeStatement:
		// It has no reply, so the next command may come with it.
		commands, _ := r.mysql(message[min(end, len(message)):])
		return commands, r.prepared != ""
	}
	return nil, false
}

// These Redis commands can hold a password.
var redisLogins = []string{"AUTH", "HELLO", "ACL", "CONFIG", "MIGRATE", "SENTINEL"}

// redis reads arrays of strings, each with its length before it.
func redis(message []byte) ([]string, bool) {
	commands := []string{}
	arrays := 0
	for ; arrays < mostCommands; arrays++ {
		count, rest, ok := redisNumber(message, '*')
		if !ok {
			break
		}
		var words []string
		for range count {
			var length int
			length, rest, ok = redisNumber(rest, '$')
			if !ok || length+2 > len(rest) {
				rest = nil
				break
			}
			if len(words) < shownLength {
				words = append(words, redisWord(rest[:length]))
			}
			rest = rest[length+2:]
		}
		message = rest
		if len(words) == 0 || slices.Contains(redisLogins, strings.ToUpper(words[0])) {
			continue
		}
		// A script's hash would fill the line, and its keys say more.
		if len(words) > 1 && strings.EqualFold(words[0], "EVALSHA") {
			words[1] = fold(words[1], 7) + "…"
		}
		if at := slices.IndexFunc(words[:len(words)-1], beforeCredential.MatchString); at >= 0 {
			words = append(words[:at+1], "…")
		}
		commands = append(commands, strings.Join(words, " "))
	}
	if arrays == 0 {
		return nil, false
	}
	return commands, true
}

func redisNumber(text []byte, kind byte) (n int, rest []byte, ok bool) {
	if len(text) == 0 || text[0] != kind {
		return 0, nil, false
	}
	line, rest, found := bytes.Cut(text[1:], []byte("\r\n"))
	number, err := strconv.ParseUint(string(line[:min(len(line), 12)]), 10, 30)
	return int(number), rest, found && err == nil
}

func redisWord(word []byte) string {
	text := start(word)
	if len(text) < min(len(word), lookedAt-3) || strings.ContainsFunc(text, unprintable) {
		return "…"
	}
	return text
}
