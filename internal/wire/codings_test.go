package wire_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/wire"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func gzipped(s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	fmt.Fprint(w, s)
	_ = w.Close()
	return b.String()
}

func chunked(s string) string { return fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(s), s) }

func TestAnAnswerWithTransferCodingsIsHTTP(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\nTransfer-Encoding: "
	for name, c := range map[string]struct {
		says, body string
		truncated  bool
	}{
		"a list":           {says: ok + "gzip, chunked\r\n\r\n" + chunked(gzipped("done")), body: "done"},
		"two lines":        {says: ok + "GZIP\r\ntransfer-encoding: chunked\r\nContent-Length: 1\r\n\r\n" + chunked(gzipped("done")), body: "done"},
		"after an interim": {says: "HTTP/1.1 100 Continue\r\n\r\n" + ok + "identity, chunked\r\n\r\n" + chunked("done"), body: "done"},
		"until the close":  {says: ok + "gzip\r\n\r\n" + gzipped("done"), body: "done"},
		"not gzip at all":  {says: ok + "gzip, chunked\r\n\r\n" + chunked("these bytes are plain"), truncated: true},
		"a bomb":           {says: ok + "gzip\r\n\r\n" + gzipped(strings.Repeat("x", 8<<20)), body: strings.Repeat("x", 64<<10), truncated: true},
	} {
		t.Run(name, func(t *testing.T) {
			url, _ := listen(t, "127.0.0.1:0", func(p peer) { _, _ = p.read(); p.say(c.says) })
			answer := do(t, client(wire.Config{KeepAlive: true}), request(t, url, ""))
			want(t, answer, 200)
			if got := answer.Response; got.Body != c.body || got.Truncated != c.truncated {
				t.Errorf("body %.40q, truncated %v", got.Body, got.Truncated)
			}
		})
	}
}

func TestCodingsDoNotExcuseABrokenHead(t *testing.T) {
	url, _ := listen(t, "127.0.0.1:0", func(p peer) {
		p.say("HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\nno colon\r\n\r\n")
		<-p.done
	})
	want(t, do(t, client(wire.Config{}), request(t, url, "")), record.ErrProtocol)
}
