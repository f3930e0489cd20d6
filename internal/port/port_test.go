package port

import (
	"net"
	"os/exec"
	"sync"
	"testing"
)

func TestAClaimKeepsOutItsOwnPoolAlone(t *testing.T) {
	port, release, err := Tests.ClaimFree()
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	if _, free := Tests.Claim(port); free {
		t.Error("another test got the port")
	}
	endRun, free := Runs.Claim(port)
	if !free {
		t.Fatal("a run did not get the port")
	}
	endRun()
	if endRun, free = Runs.Claim(port); !free {
		t.Fatal("the next run did not get the port")
	}
	endRun()
}

func TestAFreePortCanBeUsedAtOnceWhileChildrenStart(t *testing.T) {
	start := func() { _ = exec.Command("true").Run() } // only the fork matters
	// Before its first child, Go tries out clone without its lock on forks.
	start()
	var starting sync.WaitGroup
	t.Cleanup(starting.Wait)
	for range 4 {
		starting.Go(func() {
			for t.Context().Err() == nil {
				start()
			}
		})
	}
	for range 1000 {
		port, release, err := Tests.ClaimFree()
		if err != nil {
			t.Fatal(err)
		}
		// A child may keep the listener below, so the port must not be picked again.
		t.Cleanup(release)
		l, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err != nil {
			t.Fatal(err)
		}
		_ = l.Close()
	}
}
