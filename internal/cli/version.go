package cli

import "runtime/debug"

// release is set by scripts/dist.sh, through the linker.
var release string

// version is that of the release, or else the module's as the Go toolchain
// recorded it.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
