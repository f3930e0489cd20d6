package port

import (
	"errors"

	"golang.org/x/sys/windows"
)

// claim takes a name that one run at a time can hold. The system frees
// it however we end.
func claim(name string) (release func(), free bool) {
	handle, err := windows.CreateMutex(nil, false, windows.StringToUTF16Ptr(`Local\sursa-sim-port-`+name))
	release = func() { _ = windows.CloseHandle(handle) }
	if err != nil {
		release()
		return func() {}, !errors.Is(err, windows.ERROR_ALREADY_EXISTS)
	}
	return release, true
}
