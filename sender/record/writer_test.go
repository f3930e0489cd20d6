package record

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"sync/atomic"
	"testing"
)

// lagging notes how many records had been taken and not yet written at any write.
type lagging struct {
	bytes.Buffer
	taken         atomic.Int64
	written, most int64
}

func (l *lagging) Write(p []byte) (int, error) {
	l.most = max(l.most, l.taken.Load()-l.written)
	l.written += int64(bytes.Count(p, []byte("\n")))
	return l.Buffer.Write(p)
}

func TestAWriterKeepsOrderAndHoldsTwoBatchesAtMost(t *testing.T) {
	const perBatch = 8
	var out lagging
	w := NewWriter(&out)
	body := strings.Repeat("x", batchBytes/perBatch)
	var want []Record
	for i := range 20*perBatch + 3 {
		want = append(want, &Attempt{Attempt: i, Request: Request{Body: body}})
		if err := w.Write(want[i]); err != nil {
			t.Fatal(err)
		}
		out.taken.Add(1)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	same(t, readAll(t, NewReader(&out.Buffer)), want)
	if out.most > 2*perBatch {
		t.Errorf("it held %d records", out.most)
	}
}

func TestAFailedBatchFailsAWriteWithinTheNext(t *testing.T) {
	in, out := io.Pipe()
	err := in.Close()
	w := NewWriter(out)
	for i := 0; err == nil && i < 2*batchBytes/usualSize; i++ {
		err = w.Write(&Lag{i})
	}
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestARecordThatCannotBeEncodedCostsNoneBeforeIt(t *testing.T) {
	var out bytes.Buffer
	w := NewWriter(&out)
	err := errors.Join(w.Write(&Lag{1}), w.Write(&Wait{RealS: math.NaN()}), w.Close())
	if err == nil || !strings.Contains(err.Error(), "NaN") {
		t.Errorf("got %v", err)
	}
	same(t, readAll(t, NewReader(&out)), []Record{&Lag{1}})
}
