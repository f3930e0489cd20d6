package process

import "golang.org/x/sys/unix"

// adoptOrphans makes us the parent of a member whose own parent has ended. In a container
// nobody else may reap it, and a server such as Rails' takes an unreaped one for running.
func adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, the system's first process reaps them
}
