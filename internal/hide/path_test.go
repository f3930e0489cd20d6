package hide

import (
	"strings"
	"testing"
)

func TestPathTokens(t *testing.T) {
	for address, want := range map[string]string{
		"http://localhost:3000/hooks/9f8e7d6c5b4a39281706f5e4d3c2b1a0/in":    "9f8e7d6c5b4a39281706f5e4d3c2b1a0",
		"http://localhost/webhook/3fa85f64-5717-4562-b3fc-2c963f66afa6?v=1":  "3fa85f64-5717-4562-b3fc-2c963f66afa6",
		"http://localhost/api/v2/sursa-webhook-receiver/KnowledgeBaseEvents": "",
		"http://9f8e7d6c5b4a39281706f5e4d3c2b1a0.test/sursa":                 "",
	} {
		if got := strings.Join(PathTokens(address), " "); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
