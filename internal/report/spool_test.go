package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestASpoolNeverWaitsForItsReader(t *testing.T) {
	const lines = 5000
	read, write := io.Pipe()
	spool := NewSpool(write)
	for range lines {
		fmt.Fprintln(spool, strings.Repeat("x", 1023))
	}
	kept, dropped := 0, 0
	for in := bufio.NewScanner(read); kept+dropped < lines && in.Scan(); {
		var n int
		if _, err := fmt.Sscanf(in.Text(), "[%d lines were dropped", &n); err != nil {
			kept++
		}
		dropped += n
	}
	if spool.Close(); kept < 1024 || dropped == 0 || kept+dropped != lines {
		t.Errorf("%d kept, %d dropped", kept, dropped)
	}
}
