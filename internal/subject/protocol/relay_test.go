package protocol

import (
	"bytes"
	"net"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5/pgproto3"
)

// sink is a connection that keeps what is written to it.
type sink struct {
	net.Conn
	written []byte
}

func (s *sink) Write(data []byte) (int, error) {
	s.written = append(s.written, data...)
	return len(data), nil
}

// turn divides a conversation into what the client and the server say by turns.
const turn = "\n~\n"

// converse plays a conversation in reads of a size, and returns the shapes of
// its operations. It checks that the bytes pass untouched, and that each operation ends.
func converse(t *testing.T, conversation string, size int) (shapes []string) {
	open := 0
	r := &relay{Link: Link{Ask: func(op Operation) (Ruling, func(Operation) Ruling) {
		shapes = append(shapes, op.Shape)
		open++
		return Pass, func(Operation) Ruling {
			open--
			return Pass
		}
	}}}
	r.requests.to, r.replies.to = new(sink), new(sink)
	r.mu.Lock()
	streams := []*stream{&r.requests, &r.replies}
	var said, rest [2][]byte
	for i, text := range strings.Split(conversation, turn) {
		side := i % 2
		said[side] = append(said[side], text...)
		for text != "" {
			n := min(size, len(text))
			if r.decoder == nil {
				n = len(text) // a connection's first message comes whole
			}
			rest[side] = r.decode(streams[side], append(rest[side], text[:n]...))
			r.flush(streams[side])
			text = text[n:]
		}
	}
	r.abandon()
	for side, s := range streams {
		s.pass(rest[side])
		r.flush(s)
		if got := s.to.(*sink).written; !bytes.Equal(got, said[side]) {
			t.Errorf("passed on %q\nin place of %q", got, said[side])
		}
	}
	if open != 0 {
		t.Errorf("%d operations did not end once", open)
	}
	return shapes
}

func pg(messages ...pgproto3.Message) (text string) {
	for _, message := range messages {
		text += string(pgEncode(message))
	}
	return text
}

// my numbers packets from first.
func my(first byte, payloads ...string) (text string) {
	for i, payload := range payloads {
		text += string(mysqlPacket(first+byte(i), payload))
	}
	return text
}

func conversations() map[string][]string {
	const ok, eof, column = "\x00\x00\x00\x02\x00\x00\x00", "\xfe\x00\x00\x02\x00", "\x03def"
	mysqlLogin := func(capabilities string) []string {
		return []string{"", my(0, "\x0a8.0\x00iiiicccccccc\x00\xff\xf7\x21\x02\x00\xff\xff"),
			my(1, capabilities+strings.Repeat("\x00", 28)+"me\x00\x07hunter2app\x00"), my(2, ok)}
	}
	ready, done := &pgproto3.ReadyForQuery{TxStatus: 'I'}, &pgproto3.CommandComplete{CommandTag: []byte("SELECT 1")}
	return map[string][]string{
		"select ? from t + commit": {
			pg(&pgproto3.SSLRequest{}), "N",
			pg(&pgproto3.StartupMessage{ProtocolVersion: 3 << 16, Parameters: map[string]string{"user": "me"}}), pg(&pgproto3.AuthenticationCleartextPassword{}),
			pg(&pgproto3.PasswordMessage{Password: "hunter2"}), pg(&pgproto3.AuthenticationOk{}, ready),
			pg(&pgproto3.Parse{Name: "a", Query: "select $1 from t"}, &pgproto3.Flush{}), pg(&pgproto3.ParseComplete{}),
			pg(&pgproto3.Bind{PreparedStatement: "a"}, &pgproto3.Execute{}, &pgproto3.Sync{}, &pgproto3.Query{String: "commit"}),
			pg(&pgproto3.BindComplete{}, &pgproto3.DataRow{}, done, ready, &pgproto3.NotificationResponse{}, done, ready),
		},
		"select ? + delete from t": append(mysqlLogin("\x08\x82\x00\x00"),
			my(0, "\x16select ?"), my(1, "\x00\x07\x00\x00\x00\x01\x00\x01\x00\x00\x00\x00", column, eof, column, eof),
			my(0, "\x17\x07\x00\x00\x00"), my(1, "\x01", column, eof, "\x00\x00row", eof),
			my(0, "\x19\x07\x00\x00\x00")+my(0, "\x03delete from t"), my(1, ok)),
		// These have attributes, as MySQL 8's clients send.
		"begin + commit": append(mysqlLogin("\x08\x82\x00\x09"),
			my(0, "\x03\x00\x01begin"), my(1, ok), my(0, "\x03\x01\x01\x00\x01\xfe\x00\x05trace\x02idcommit"), my(1, ok)),
		"EVALSHA abc a + PING": {
			"*4\r\n$7\r\nevalsha\r\n$3\r\nabc\r\n$1\r\n1\r\n$1\r\na\r\n", "%1\r\n+a\r\n*2\r\n$-1\r\n,1.5\r\n",
			"*2\r\n$9\r\nsubscribe\r\n$1\r\na\r\nPING\r\n", "*3\r\n$9\r\nsubscribe\r\n$1\r\na\r\n:1\r\n*2\r\n$4\r\npong\r\n$0\r\n\r\n",
		},
	}
}

func TestReadsMayEndAnywhere(t *testing.T) {
	for want, turns := range conversations() {
		for _, size := range []int{1, 2, 7, 1000} {
			if got := strings.Join(converse(t, strings.Join(turns, turn), size), " + "); got != want {
				t.Errorf("in reads of %d: got %s, want %s", size, got, want)
			}
		}
	}
}

func TestWhatCannotBeReadIsOpaque(t *testing.T) {
	for _, c := range []struct{ turns, want []string }{
		{[]string{"GET / HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n"}, []string{opaqueRequest}},
		{[]string{"", "INFO {}\r\n", "SUB jobs 1\r\n", "+OK\r\n", "", "MSG jobs"}, []string{opaqueRequest, opaquePush}},
		{[]string{"PING\r\n", "no such reply", "PING\r\n"}, []string{"PING", opaqueRequest}},
		{[]string{"\x16\x03\x01\x00\x01\x01", "\x16\x03\x03\x00\x01\x02", "\x17\x03\x03\x00\x01x"}, []string{opaqueRequest}},
	} {
		if diff := cmp.Diff(c.want, converse(t, strings.Join(c.turns, turn), 1000)); diff != "" {
			t.Errorf("%q\n%s", c.turns, diff)
		}
	}
}

func FuzzBytesPassUntouched(f *testing.F) {
	for _, turns := range conversations() {
		f.Add(strings.Join(turns, turn), uint8(200))
	}
	f.Fuzz(func(t *testing.T, conversation string, size uint8) { converse(t, conversation, 1+int(size)) })
}

func FuzzSQLShowsNoValue(f *testing.F) {
	f.Add(`with a(b) as (select -1::int[], ARRAY[$1], E'\'' from "t".u) insert into v values (1), (1); savepoint`, `it's \`)
	f.Add("set a = `b` # c\n; $a$ /* d", "$$ --")
	f.Fuzz(func(t *testing.T, text, value string) {
		for d, escapes := range map[dialect]*strings.Replacer{postgresSQL: strings.NewReplacer("'", "''"), mysqlSQL: strings.NewReplacer("'", `\'`, `\`, `\\`)} {
			readSQL(text, d)
			if shape := readSQL("select '"+escapes.Replace(value)+"', 'hunter2' from t", d).Shape; shape != "select ? from t" {
				t.Error(shape)
			}
		}
	})
}
