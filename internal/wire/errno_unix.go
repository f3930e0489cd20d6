//go:build unix

package wire

import "syscall"

// The errors of a socket that are this machine's trouble.
const (
	errProcessFiles   = syscall.EMFILE
	errSystemFiles    = syscall.ENFILE
	errNoLocalAddress = syscall.EADDRNOTAVAIL
	errAddressInUse   = syscall.EADDRINUSE
	errNoBuffers      = syscall.ENOBUFS
	errNoMemory       = syscall.ENOMEM
)
