package traffic

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func pg(kind string, parts ...string) string {
	body := strings.Join(parts, "\x00") + "\x00"
	return kind + string(binary.BigEndian.AppendUint32(nil, uint32(len(body)+4))) + body
}

func my(number byte, body string) string {
	return string(binary.LittleEndian.AppendUint32(nil, uint32(len(body))|uint32(number)<<24)) + body
}

func resp(words ...string) string {
	text := fmt.Sprintf("*%d\r\n", len(words))
	for _, word := range words {
		text += fmt.Sprintf("$%d\r\n%s\r\n", len(word), word)
	}
	return text
}

const continues = "(continues)"

// conversations hold a client's messages, each with how it reads.
var conversations = map[string][][2]string{
	"PostgreSQL": {
		{"\x00\x00\x00\x08\x04\xd2\x16\x2f", ""},
		{pg("", "\x00\x03\x00\x00user", "me"), ""},
		{pg("p", "select hunter2"), ""},
		{pg("Q", "insert into\n\tseen  values ('é')"), "insert into seen values ('é')"},
		{pg("P", "s1", "insert into a values ($1)") + pg("S"), "prepare insert into a values ($1)"},
		{pg("P", "", "BEGIN") + pg("B", "", "") + pg("E") + pg("P", "", "delete from b") + pg("B", "", ""), "BEGIN; delete from b"},
		{pg("B", "", "s1", "hunter2") + pg("E"), "insert into a values ($1)"},
		{pg("S"), continues},
		{"Quite the middle of a long value", continues},
		{pg("Q", "alter role me password 'hunter2'"), "alter role me password …"},
		{pg("Q", "insert into a_table_with_a_rather_long_name values ('first', 'a_long_credential')"), "insert into a_table_with_a_rather_long_name values ('first …"},
		{pg("X"), ""},
	},
	"MySQL": {
		{my(1, "\x8d\xa6\x0f\x00me\x00hunter2"), ""},
		{my(3, "select hunter2"+strings.Repeat(" ", 'Q'-14)), ""},
		{my(0, "\x03\x00\x01BEGIN"), "BEGIN"},
		{my(0, "\x16insert into a values (?)"+strings.Repeat(" ", 'Q'-25)), "prepare insert into a values (?)"},
		{my(0, "\x17\x07\x00\x00\x00hunter2"), "insert into a values (?)"},
		{my(0, "\x19\x01\x00\x00\x00") + my(0, "\x16delete from b"), "prepare delete from b"},
		{my(0, "\x17\x08\x00\x00\x00"), "delete from b"},
		{my(0, "\x17\x07\x00\x00\x00"), "insert into a values (?)"},
		{my(0, "\x11me\x00hunter2"), continues},
	},
	"Redis": {
		{resp("auth", "hunter2"), ""},
		{resp("HELLO", "3", "AUTH", "me", "hunter2") + resp("SELECT", "1"), "SELECT 1"},
		{resp("MULTI") + resp("LPUSH", "jobs", "\x80\x04pickle") + resp("EXEC"), "MULTI; LPUSH jobs …; EXEC"},
		{resp("evalsha", strings.Repeat("5a", 20), "1", "bull:wait"), "evalsha 5a5a5a5… 1 bull:wait"},
		{resp("HSET", "me", "password", "hunter2"), "HSET me password …"},
		{resp("SET", "key", "a long value")[:32], "SET key"},
		{"long value\r\n", continues},
	},
	"HTTP":  {{"POST /hunter2 HTTP/1.1\r\nHost: a\r\n\r\n", "POST MOCK"}, {"the body", continues}},
	"lines": {{"AUTH LOGIN\r\n", ""}, {"aHVudGVy\r\n", ""}, {`CONNECT {"pass":"hunter2"}`, ""}, {"put job 1\r\n", "put job 1"}, {"COMMIT\n", "COMMIT"}},
	"AMQP":  {{"AMQP\x00\x00\x09\x01", ""}, {"\x01\x00\x00\x00\x00\x00\x20PLAIN\x00me\x00hunter2", ""}},
}

func TestHowCommandsRead(t *testing.T) {
	for name, conversation := range conversations {
		r := NewReader("MOCK")
		for _, c := range conversation {
			got := r.Read([]byte(c[0]))
			if got.Continues {
				got.Text += continues
			}
			if got.Text != c[1] {
				t.Errorf("%s: %q reads %q, want %q", name, c[0], got.Text, c[1])
			}
		}
	}
}

func TestDamagedMessagesReadAsOneShortLine(t *testing.T) {
	for name, conversation := range conversations {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			r := NewReader("MOCK")
			for _, c := range conversation {
				message := []byte(c[0])
				if rapid.Bool().Draw(t, "damaged") {
					message = message[:rapid.IntRange(1, len(message)).Draw(t, "length")]
					message[rapid.IntRange(0, len(message)-1).Draw(t, "place")] = rapid.Byte().Draw(t, "byte")
				}
				StartsTLS(message, 0)
				CarriesData(message)
				text := r.Read(message).Text
				if utf8.RuneCountInString(text) > shownLength+2 || strings.ContainsFunc(text, unprintable) || strings.ContainsAny(text, "\r\n\t") {
					t.Fatalf("%q reads %q", message, text)
				}
			}
		}))
	}
}

func TestAWordIsFoundInOneMessageOnly(t *testing.T) {
	const id = "evt_01HZX4Q7K2M9"
	words := Spell([]string{id})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat("\xff", rapid.IntRange(0, 400).Draw(t, "before")) + id + "after"
		stream := rapid.SampledFrom([]string{text, strings.Replace(text, id, strings.ToLower(id), 1), fmt.Sprintf("%X", text), base64.StdEncoding.EncodeToString([]byte(text))}).Draw(t, "stream")
		var w Window
		found := 0
		for stream != "" {
			n := rapid.IntRange(1, len(stream)).Draw(t, "read")
			w.Advance([]byte(stream[:n]))
			stream = stream[n:]
			if w.Holds(words) {
				found++
			}
		}
		if found != 1 {
			t.Fatalf("it was found %d times", found)
		}
	})
}

func TestTLS(t *testing.T) {
	const hello, cipher, data, alert = "\x16\x03\x01\x00\x01\x01", "\x14\x03\x03\x00\x01\x01", "\x17\x03\x03\x00\x01x", "\x15\x03\x03\x00\x01x"
	if !StartsTLS([]byte(hello), 1) || !StartsTLS([]byte(my(1, strings.Repeat("\x00", 32))+hello), 0) || StartsTLS([]byte(hello), 9) || StartsTLS([]byte(data), 0) {
		t.Error("a hello counts after the opening of PostgreSQL or MySQL, and no later")
	}
	for message, want := range map[string]bool{hello + data: false, cipher: false, alert: false, cipher + data: true, data: true, "the rest": true} {
		if CarriesData([]byte(message)) != want {
			t.Errorf("%q: want %v", message, want)
		}
	}
}
