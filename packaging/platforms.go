package main

// A platform is one of Go's targets, as npm and pip name it.
type platform struct {
	os, cpu   string   // Node's process.platform and process.arch
	wheelTags []string // sorted, as a wheel's file name must have them
}

// The Linux programs are static, so one wheel serves glibc and musl. The macOS
// tags name the oldest system that Go 1.26 builds for.
var platforms = map[string]platform{
	"linux/amd64":   {"linux", "x64", []string{"manylinux2014_x86_64", "manylinux_2_17_x86_64", "musllinux_1_1_x86_64"}},
	"linux/arm64":   {"linux", "arm64", []string{"manylinux2014_aarch64", "manylinux_2_17_aarch64", "musllinux_1_1_aarch64"}},
	"darwin/amd64":  {"darwin", "x64", []string{"macosx_12_0_x86_64"}},
	"darwin/arm64":  {"darwin", "arm64", []string{"macosx_12_0_arm64"}},
	"windows/amd64": {"win32", "x64", []string{"win_amd64"}},
	"windows/arm64": {"win32", "arm64", []string{"win_arm64"}},
}
