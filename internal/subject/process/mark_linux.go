package process

import (
	"bytes"
	"math/rand/v2"
	"os"
	"strconv"
)

// mark is a number that all of a group's processes inherit, in two ways.
//
// A variable is passed on even by a launcher that was running already, as
// pm2 may be. But nginx, gunicorn and others write their title over their
// variables. So the number is also their limit of resident memory, which Linux
// shows to everybody and does not enforce.
type mark uint64

// newMark returns a number of kilobytes far above any machine's memory.
func newMark() mark { return mark(1<<50 + rand.Uint64N(1<<50)) }

// String is the limit in bytes, as /proc has it.
func (m mark) String() string { return strconv.FormatUint(uint64(m)<<10, 10) }

// apply returns a command line and a variable that bear the mark. The mark is in
// the variable's name, so that a sursa-sim which another runs keeps both.
func (m mark) apply(line string) (string, []string) {
	limit := "ulimit -S -m " + strconv.FormatUint(uint64(m), 10) + " 2>/dev/null; "
	return limit + line, []string{"SURSA_SIM_GROUP_" + m.String() + "=1"}
}

func (m mark) isOn(pid int) bool {
	for _, file := range []string{"limits", "environ"} {
		text, _ := os.ReadFile(procPath(pid, file)) // another user's variables cannot be read
		if bytes.Contains(text, []byte(m.String())) {
			return true
		}
	}
	return false
}

// killScript is the watchdog's way to end what has left the process group.
func (m mark) killScript() string {
	return `for p in $(grep -lsF ` + m.String() + ` /proc/[0-9]*/limits /proc/[0-9]*/environ); do p=${p#/proc/}; p=${p%/*}; kill -9 $p -$p; done;`
}
