//go:build unix

package cli

import "os"

// enableEscapes has nothing to do: every terminal here obeys them.
func enableEscapes(*os.File) bool { return true }
