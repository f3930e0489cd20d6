package wire

import "golang.org/x/sys/windows"

// The errors of a socket that are this machine's trouble. Those of package
// syscall are invented numbers here, which Winsock never returns.
const (
	errProcessFiles   = windows.WSAEMFILE
	errSystemFiles    = windows.ERROR_TOO_MANY_OPEN_FILES
	errNoLocalAddress = windows.WSAEADDRNOTAVAIL
	errAddressInUse   = windows.WSAEADDRINUSE
	errNoBuffers      = windows.WSAENOBUFS
	errNoMemory       = windows.ERROR_NOT_ENOUGH_MEMORY
)
