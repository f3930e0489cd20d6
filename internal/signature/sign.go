package signature

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"sync"
)

// The headers that signatures travel in, and those that they cover.
const (
	StandardHeader  = "webhook-signature"
	LegacyHeader    = "X-KB-Signature"
	IDHeader        = "webhook-id"
	TimestampHeader = "webhook-timestamp"
)

// Standard returns the value of webhook-signature, with one signature a secret.
func Standard(id, timestamp string, body []byte, secrets ...*Secret) string {
	out := make([]byte, 0, 96)
	for i, s := range secrets {
		if i > 0 {
			out = append(out, ' ')
		}
		out = base64.StdEncoding.AppendEncode(append(out, "v1,"...), sum(&s.standard, body, id, timestamp))
	}
	return string(out)
}

// Legacy returns the value of X-KB-Signature, with one signature a secret.
func Legacy(timestamp string, body []byte, secrets ...*Secret) string {
	out := append(append(make([]byte, 0, 160), "t="...), timestamp...)
	for _, s := range secrets {
		out = hex.AppendEncode(append(out, ",v1="...), sum(&s.legacy, body, timestamp))
	}
	return string(out)
}

// sum returns the MAC of the fields and the body, joined by dots.
func sum(macs *sync.Pool, body []byte, fields ...string) []byte {
	mac, _ := macs.Get().(hash.Hash)
	defer macs.Put(mac)
	buf := make([]byte, 0, 2*sha256.Size)
	for _, field := range fields {
		buf = append(append(buf, field...), '.')
	}
	mac.Reset()
	mac.Write(buf)
	mac.Write(body)
	return mac.Sum(buf[:0])
}
