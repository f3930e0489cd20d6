package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

const toleranceSeconds = 5 * 60

// loadKeys decodes the secrets. They are base64url, which stock Standard
// Webhooks libraries misread.
func loadKeys() ([][]byte, error) {
	var keys [][]byte
	for i, name := range []string{"SURSA_WEBHOOK_SECRET", "SURSA_WEBHOOK_SECRET_PREVIOUS"} {
		secret := strings.TrimSpace(os.Getenv(name))
		if secret == "" && i > 0 {
			continue
		}
		encoded, ok := strings.CutPrefix(secret, "whsec_")
		key, err := base64.RawURLEncoding.DecodeString(encoded)
		if !ok || err != nil || len(key) == 0 {
			return nil, fmt.Errorf("set %s to whsec_ followed by base64url", name)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// verify checks the raw body. During a rotation there are two keys and two
// signatures: any match will do.
func verify(keys [][]byte, header http.Header, body []byte) bool {
	id, timestamp := header.Get("webhook-id"), header.Get("webhook-timestamp")
	sent, err := strconv.ParseInt(timestamp, 10, 64)
	if now := time.Now().Unix(); id == "" || err != nil || sent < now-toleranceSeconds || sent > now+toleranceSeconds {
		return false
	}
	for _, key := range keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(id + "." + timestamp + "."))
		mac.Write(body)
		right := []byte("v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		for _, given := range strings.Fields(header.Get("webhook-signature")) {
			if hmac.Equal([]byte(given), right) {
				return true
			}
		}
	}
	return false
}
