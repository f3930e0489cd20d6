package receiver

import (
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sursa-sim/sursa-sim/internal/receiver/demodb"
)

// brokenWorld has a database behind a breaker.
func brokenWorld(t *testing.T, config Config, b *breaker) *world {
	db, err := demodb.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			server, err := demodb.Dial(db.Address())
			if err != nil {
				_ = client.Close()
				return
			}
			go b.relay(client, server)
			go b.relay(server, client)
		}
	}()
	config.Database = l.Addr().String()
	return newWorld(t, config)
}

// sweep breaks each message of one event's traffic in turn, retries as Sursa
// would, and returns what went wrong. A kill is played as an outage that lasts
// until the receiver has stopped.
func sweep(t *testing.T, config Config, kill bool) string {
	wrong := map[string]bool{}
	for point := 1; ; point++ {
		b := new(breaker)
		w := brokenWorld(t, config, b)
		e := w.event("e", updated, "c", 0)
		b.set(point, kill)
		status := w.deliver(e)
		for deadline := time.Now().Add(time.Minute); !b.hasFired() && w.isBusy() && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		if kill {
			w.Close()
		}
		if !b.set(0, false) {
			return strings.Join(slices.Sorted(maps.Keys(wrong)), " ")
		}
		if kill {
			w.restart()
		}
		if status == "503" {
			status = w.deliver(e)
		}
		w.idle()
		before := w.Handled() + w.State()
		switch count := strings.Count(w.Handled(), "e card.updated"); {
		case status != "204":
			wrong[status] = true
		case count == 0:
			wrong["lost"] = true
		case count > 1:
			wrong["repeated"] = true
		default:
			w.restart()
			equal(t, w.Handled()+w.State(), before)
		}
		w.Close()
	}
}

func TestAFaultAtEachPointOfTheDatabasesTraffic(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ variant, flaw, afterCuts, afterKills string }{
		{},
		{variant: "lease"},
		{variant: "at-least-once", afterKills: "repeated"},
		{flaw: "swallow-errors", afterCuts: "lost", afterKills: "lost"},
		{flaw: "gone-on-error", afterCuts: "410", afterKills: "410"},
		{flaw: "unchecked-commit", afterCuts: "lost", afterKills: "lost"},
		{flaw: "seen-before-store", afterCuts: "lost", afterKills: "lost"},
		{flaw: "claim-outlives-kill", afterKills: "lost"},
		{flaw: "drop-failed-job", afterCuts: "lost"},
		{flaw: "never-reconnects", afterCuts: "503 lost"},
		{flaw: "work-apart-from-job", afterCuts: "repeated", afterKills: "repeated"},
	} {
		t.Run(c.variant+c.flaw, func(t *testing.T) {
			t.Parallel()
			config := Config{Variants: strings.Fields(c.variant), Flaws: strings.Fields(c.flaw)}
			equal(t, "cuts: "+sweep(t, config, false), "cuts: "+c.afterCuts)
			equal(t, "kills: "+sweep(t, config, true), "kills: "+c.afterKills)
		})
	}
}

func TestAStartWhileTheDatabaseIsDown(t *testing.T) {
	b := new(breaker)
	b.set(1, true)
	w := brokenWorld(t, Config{}, b)
	e := w.event("e", updated, "c", 0)
	equal(t, w.deliver(e), "503")
	b.set(0, false)
	equal(t, w.deliver(e), "204")
	equal(t, w.handledOnce("e"), true)
}
