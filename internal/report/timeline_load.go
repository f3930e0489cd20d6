package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sursa-sim/sursa-sim/internal/text"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// Latencies are counted in buckets that each span 2.2 %, from 1 µs to over an
// hour, so a run of any length needs the same memory.
const (
	bucketsPerDoubling = 32
	latencyBuckets     = 32 * bucketsPerDoubling
	histogramRows      = 8
	histogramWidth     = 40
)

// load holds the figures of a large run.
type load struct {
	buckets [latencyBuckets]int
	timed   int
	slowest float64
	answers map[answerKey]int
}

type answerKey struct {
	status int
	err    string
}

func (l *load) add(a *record.Attempt) {
	if a.Extra() {
		return
	}
	if l.answers == nil {
		l.answers = map[answerKey]int{}
	}
	l.answers[answerKey{a.Status, a.Error}]++
	if a.Unsent() {
		return // it never left, so it has no latency
	}
	l.buckets[min(int(math.Log2(max(a.DurationMS*1000, 1))*bucketsPerDoubling), latencyBuckets-1)]++
	l.timed++
	l.slowest = max(l.slowest, a.DurationMS)
}

// upTo returns the upper bound of a bucket, in milliseconds.
func (l *load) upTo(bucket int) float64 {
	return min(math.Exp2(float64(bucket+1)/bucketsPerDoubling)/1000, l.slowest)
}

// bucketAt returns the bucket that holds the given share of the latencies.
func (l *load) bucketAt(share float64) int {
	left := max(int(math.Ceil(share*float64(l.timed))), 1)
	for bucket, n := range l.buckets {
		left -= n
		if left <= 0 {
			return bucket
		}
	}
	return latencyBuckets - 1
}

func (l *load) print(c *Console, s *record.Summary) {
	if l.timed == 0 {
		return
	}
	c.printf("")
	c.field("", "Rate", fmt.Sprintf("%.0f deliveries a second", float64(s.Succeeded)/s.DurationMS*1000))
	var answers []string
	for _, key := range slices.SortedFunc(maps.Keys(l.answers), func(a, b answerKey) int {
		return cmp.Or(l.answers[b]-l.answers[a], a.status-b.status, strings.Compare(a.err, b.err))
	}) {
		a := record.Attempt{Status: key.status, Error: key.err}
		answers = append(answers, fmt.Sprintf("%s: %d", a.Answer(), l.answers[key]))
	}
	c.field("", "Answers", text.Clip(strings.Join(answers, ", "), 1000))
	at := func(share float64) string { return record.Latency(l.upTo(l.bucketAt(share))) }
	c.field("", "Latency", fmt.Sprintf("p50 %s, p90 %s, p99 %s, max %s", at(0.5), at(0.9), at(0.99), record.Latency(l.slowest)))
	first, last := l.bucketAt(0), l.bucketAt(1)
	step := max((last-first)/histogramRows+1, bucketsPerDoubling/2)
	for from := first; from <= last; from += step {
		to, n := min(from+step-1, last), 0
		for _, count := range l.buckets[from : to+1] {
			n += count
		}
		bar := strings.Repeat("█", (n*histogramWidth+l.timed-1)/l.timed)
		c.printf("  ≤ %8s %9d%s", record.Latency(l.upTo(to)), n, prefixed(" ", c.paint(text.Cyan, bar)))
	}
}
