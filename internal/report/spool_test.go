package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestASpoolDropsLinesForAReaderThatHasStalled(t *testing.T) {
	const lines = 5000
	read, write := io.Pipe()
	spool := NewSpool(write, TextNotice)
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
	if spool.Close() != nil || kept < 1024 || dropped == 0 || kept+dropped != lines {
		t.Errorf("%d kept, %d dropped", kept, dropped)
	}
}

func TestASpoolLosesNothingForAReaderThatIsBehind(t *testing.T) {
	const writes, size = 8, spoolBytes
	var out strings.Builder
	spool := NewSpool(&out, LagNotice)
	for range writes {
		fmt.Fprintln(spool, strings.Repeat("x", size-1))
	}
	if err := spool.Close(); err != nil || out.Len() != writes*size {
		t.Errorf("%d bytes came through: %v", out.Len(), err)
	}
}
