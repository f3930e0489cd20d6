package stores

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/hex"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/subject/protocol"
)

// Event says how to recognise one of ours in a store.
type Event struct {
	ID, CardID string
	// Mark is the word in its title, if it has one.
	Mark string
	// CreatedAt, the times in Data, and a number near Sequence are never moved, since
	// a receiver may keep them to put events in order.
	CreatedAt time.Time
	Data      string
	Sequence  int64
}

type event struct {
	Event
	made  time.Time
	times []time.Time
}

// isOwn reports whether a stored value is from the event itself.
func (e *event) isOwn(text string, at storedTime) bool {
	const nearby = 10_000
	n, err := strconv.ParseInt(text, 10, 64)
	return err == nil && max(n-e.Sequence, e.Sequence-n) < nearby || slices.ContainsFunc(e.times, at.is)
}

var quotedTime = regexp.MustCompile(`"(\d{4}-[^"]{15,31})"`)

func newEvent(e Event) *event {
	const enough = 64 << 10
	made := &event{Event: e, made: time.Now(), times: []time.Time{e.CreatedAt.Truncate(time.Second)}}
	for _, match := range quotedTime.FindAllStringSubmatch(e.Data[:min(len(e.Data), enough)], -1) {
		for _, t := range writtenTimes(match[1]) {
			made.times = append(made.times, t.Time)
		}
	}
	made.Data = ""
	return made
}

// A token is twelve hexadecimal digits in a row. Our ids and marks end in one,
// and so do UUIDs and most other names that a queue gives its jobs.
const tokenLength = 12

// recentEvents is for how many events a large place is searched.
const recentEvents = 2000

// meaning is what a token stands for.
type meaning struct {
	kind  tokenKind
	event *event
}

type tokenKind int

const (
	eventID tokenKind = iota + 1
	eventMark
	cardID
	// jobName was made up by the receiver while it worked on one event, which may not be known.
	jobName
	// shared was made up by the receiver, but not for one event.
	shared
	// heard came to the receiver from a store, so another has made it up.
	heard
	// underWay is in a command that has had no reply yet.
	underWay
)

// events holds the run's events, and the tokens in the receiver's commands.
type events struct {
	mu     sync.RWMutex
	begun  bool
	all    []*event
	byID   map[string]*event
	tokens map[string]meaning
}

func newEvents() *events {
	return &events{byID: map[string]*event{}, tokens: map[string]meaning{}}
}

// Expect makes an event known, before it is sent.
func (s *Stores) Expect(e Event) {
	x := s.events
	x.mu.Lock()
	defer x.mu.Unlock()
	added := newEvent(e)
	x.begun, x.all, x.byID[e.ID] = true, append(x.all, added), added
	for kind, word := range map[tokenKind]string{eventID: e.ID, eventMark: e.Mark, cardID: e.CardID} {
		if runs := hexRuns([]byte(word)); len(runs) > 0 {
			x.tokens[lastToken(runs[len(runs)-1])] = meaning{kind, added}
		}
	}
}

func (x *events) forget() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.all = nil
	clear(x.byID)
	clear(x.tokens)
}

func (x *events) haveBegun() bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.begun
}

func (x *events) get(id string) *event {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.byID[id]
}

func (x *events) getAll(ids []string) []*event {
	var all []*event
	for _, id := range ids {
		if e := x.get(id); e != nil {
			all = append(all, e)
		}
	}
	return all
}

// words returns the ids of the latest events and of their cards.
func (x *events) words() []string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	var words []string
	for _, e := range x.all[max(len(x.all)-recentEvents, 0):] {
		words = append(words, e.ID, e.CardID)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// commandTokens are the runs of digits in a command and in its reply, each with
// the event that they name, if that is just one.
type commandTokens struct {
	sent, received   []string
	sentFor, heardOf *event
}

func (x *events) tokensOf(op *protocol.Operation) commandTokens {
	t := commandTokens{
		sent:     runsIn(op.Request),
		received: runsIn(op.Reply),
	}
	t.sentFor, t.heardOf = ownersOf(x.meanings(t.sent)).only(), ownersOf(x.meanings(t.received)).only()
	return t
}

func runsIn(message []byte) []string {
	const enough, layers = 16 << 10, 1
	return unpackedRuns(message[:min(len(message), enough)], layers)
}

// noteUnderWay takes a command before it is sent, and returns the tokens that are new in it. A worker
// that waits in a pop can hear a new job's name before the command that made it up has had its reply.
func (x *events) noteUnderWay(op *protocol.Operation) (coined []string) {
	tokens := randomTokens(runsIn(op.Request))
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, token := range tokens {
		if x.tokens[token].kind == 0 {
			x.tokens[token], coined = meaning{kind: underWay}, append(coined, token)
		}
	}
	return coined
}

// noteTokens learns who has made up each token of a command.
func (x *events) noteTokens(t commandTokens, why cause) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, token := range randomTokens(t.sent) {
		known := x.tokens[token]
		switch isNew := known.kind == 0 || known.kind == underWay; {
		case isNew && why == forEvent:
			x.tokens[token] = meaning{jobName, t.sentFor}
		case isNew, known.kind == jobName && known.event != nil && t.sentFor != nil && t.sentFor != known.event:
			x.tokens[token] = meaning{kind: shared}
		}
	}
	for _, token := range randomTokens(t.received) {
		if x.tokens[token].kind == 0 {
			x.tokens[token] = meaning{kind: heard}
		}
	}
}

// randomTokens leaves out the runs that may be plain numbers, such as times.
func randomTokens(runs []string) []string {
	var tokens []string
	for _, run := range runs {
		if strings.ContainsAny(run, "abcdef") {
			tokens = append(tokens, lastToken(run))
		}
	}
	return tokens
}

// meanings returns what the runs of digits hold. A token may stand anywhere in a
// run, since the byte after it in a binary format can be a digit by chance.
func (x *events) meanings(runs []string) []meaning {
	x.mu.RLock()
	defer x.mu.RUnlock()
	var found []meaning
	for _, run := range runs {
		for end := tokenLength; end <= len(run); end++ {
			if m, known := x.tokens[run[end-tokenLength:end]]; known && !slices.Contains(found, m) {
				found = append(found, m)
			}
		}
	}
	return found
}

func lastToken(run string) string { return run[len(run)-tokenLength:] }

// hexRuns returns the runs of hexadecimal digits that can hold a token, in lower case.
func hexRuns(text []byte) []string {
	var found []string
	for _, run := range runsOf(text, isHex, tokenLength) {
		found = append(found, strings.ToLower(string(run)))
	}
	return found
}

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'f' }

func isBase64(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '+' || c == '/'
}

func runsOf(text []byte, belongs func(byte) bool, shortest int) [][]byte {
	var found [][]byte
	start := 0
	for end := 0; end <= len(text); end++ {
		if end < len(text) && belongs(text[end]) {
			continue
		}
		if end-start >= shortest {
			found = append(found, text[start:end])
		}
		start = end + 1
	}
	return found
}

// unpackedRuns is hexRuns for a stored value, which a queue may have encoded or
// compressed, and in several layers.
func unpackedRuns(value []byte, layers int) []string {
	const shortestEncoded = 44
	if digits, isBytea := bytes.CutPrefix(value, []byte(`\x`)); isBytea {
		if decoded, err := hex.AppendDecode(nil, digits); err == nil {
			value = decoded
		}
	}
	found := hexRuns(value)
	if layers == 0 {
		return found
	}
	if inflated := inflate(value); inflated != nil {
		return unpackedRuns(inflated, layers-1)
	}
	for _, run := range runsOf(value, isBase64, shortestEncoded) {
		decoded, _ := base64.RawStdEncoding.AppendDecode(nil, run) // what comes before a bad end will do
		found = append(found, unpackedRuns(decoded, layers-1)...)
	}
	return found
}

// inflate returns the start of what zlib or gzip has compressed, or nil.
func inflate(value []byte) []byte {
	const most = 1 << 20
	var from io.Reader
	var err error
	switch {
	case bytes.HasPrefix(value, []byte{0x78}):
		from, err = zlib.NewReader(bytes.NewReader(value))
	case bytes.HasPrefix(value, []byte{0x1f, 0x8b}):
		from, err = gzip.NewReader(bytes.NewReader(value))
	}
	if from == nil || err != nil {
		return nil
	}
	inflated, err := io.ReadAll(io.LimitReader(from, most))
	if err != nil {
		return nil
	}
	return inflated
}
