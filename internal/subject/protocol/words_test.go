package protocol

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"testing"
)

func TestAWordIsFoundInEachSpelling(t *testing.T) {
	const id, uuid = "evt_01HZX4Q7K2M9AB", "41424344-4546-4748-494a-4b4c4d4e4f50"
	words := Spell(id, "", uuid)
	messages := []string{strings.ToUpper(id), `\x` + hex.EncodeToString([]byte(id)), "\x00\x10ABCDEFGHIJKLMNOP"}
	for _, before := range []string{"", "a", "ab"} {
		messages = append(messages, base64.StdEncoding.EncodeToString([]byte(before+id+"after")))
	}
	for _, message := range messages {
		if !words.In([]byte("another"), []byte(message)) {
			t.Errorf("not found in %q", message)
		}
	}
	if words.In([]byte(id[:9]), []byte(id[9:])) {
		t.Error("found across two messages")
	}
}
