package wire

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"net/http/httputil"
	"regexp"
	"slices"
	"strings"
)

var transferEncoding = regexp.MustCompile(`(?im)^Transfer-Encoding:(.*)\n`)

// readCoded reads an answer whose head net/http has refused, in case that was for
// its transfer codings: net/http knows chunked alone, where RFC 9112 §6.1 allows
// a list. It returns nil if the head is wrong without them too.
func readCoded(head []byte, rest *bufio.Reader) *http.Response {
	var codings []string
	for _, line := range transferEncoding.FindAllSubmatch(head, -1) {
		codings = append(codings, strings.Fields(strings.ReplaceAll(strings.ToLower(string(line[1])), ",", " "))...)
	}
	resp, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(transferEncoding.ReplaceAll(head, nil))), nil)
	if err != nil || len(codings) == 0 {
		return nil
	}
	// The codings decide where the body ends, whatever Content-Length says.
	resp.Close, resp.ContentLength = true, -1
	if resp.StatusCode >= http.StatusOK && resp.StatusCode != http.StatusNoContent && resp.StatusCode != http.StatusNotModified {
		resp.Body = io.NopCloser(&codedBody{from: rest, codings: codings})
	}
	return resp
}

// codedBody undoes the codings of a body. It begins at its first Read, since a
// decompressor reads as soon as it is made, and may wait for that.
type codedBody struct {
	from    io.Reader
	codings []string
}

func (b *codedBody) Read(p []byte) (int, error) {
	for _, coding := range slices.Backward(b.codings) {
		var err error
		switch coding {
		case "chunked":
			b.from = httputil.NewChunkedReader(b.from)
		case "gzip", "x-gzip":
			b.from, err = gzip.NewReader(b.from)
		case "deflate":
			b.from, err = zlib.NewReader(b.from)
		}
		if err != nil {
			return 0, err
		}
	}
	b.codings = nil
	return b.from.Read(p)
}
