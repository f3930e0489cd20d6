package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestVersionsAreSpelledForEachRegistry(t *testing.T) {
	for version, want := range map[string]versions{
		"v1.2.0":                 {"1.2.0", "1.2.0"},
		"10.0.3":                 {"10.0.3", "10.0.3"},
		"v1.2.0-rc.1":            {"1.2.0-rc.1", "1.2.0rc1"},
		"v1.2.0-beta.0":          {"1.2.0-beta.0", "1.2.0b0"},
		"v1.2.0-dirty":           {"0.0.0-build-v1-2-0-dirty", "0.0.0.dev0+build.v1.2.0.dirty"},
		"v1.2.0-rc.1-3-g27f06c4": {"0.0.0-build-v1-2-0-rc-1-3-g27f06c4", "0.0.0.dev0+build.v1.2.0.rc.1.3.g27f06c4"},
		"v1.02.0":                {"0.0.0-build-v1-02-0", "0.0.0.dev0+build.v1.02.0"},
		"0123456":                {"0.0.0-build-0123456", "0.0.0.dev0+build.0123456"},
		"Nightly__2+":            {"0.0.0-build-nightly-2", "0.0.0.dev0+build.nightly.2"},
	} {
		if got := versionsOf(version); got != want {
			t.Errorf("%s: got %v, want %v", version, got, want)
		}
	}
}

// scripts/check-dist.sh installs this machine's packages. These are the others.
func TestPackagesForOtherPlatforms(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"sursa-sim", "sursa-sim.exe"} {
		if err := os.WriteFile(name, []byte("program"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := run([]string{"v1.2.0", ".", "windows/amd64=sursa-sim.exe", "freebsd/amd64=sursa-sim", "darwin/arm64=sursa-sim"}); err != nil {
		t.Fatal(err)
	}

	for path, want := range map[string]map[string]any{
		"sursa-sim-1.2.0.tgz": {
			"name": "sursa-sim", "scripts": nil, "os": nil,
			"optionalDependencies": map[string]any{"@sursa-sim/win32-x64": "1.2.0", "@sursa-sim/darwin-arm64": "1.2.0"},
		},
		"sursa-sim-win32-x64-1.2.0.tgz":    {"name": "@sursa-sim/win32-x64", "scripts": nil, "os": []any{"win32"}, "cpu": []any{"x64"}},
		"sursa-sim-darwin-arm64-1.2.0.tgz": {"name": "@sursa-sim/darwin-arm64", "scripts": nil, "os": []any{"darwin"}, "cpu": []any{"arm64"}},
	} {
		got := readManifest(t, path)
		for key, value := range want {
			if diff := cmp.Diff(value, got[key]); diff != "" {
				t.Errorf("%s, %s:\n%s", path, key, diff)
			}
		}
	}

	for path, script := range map[string]string{
		"sursa_sim-1.2.0-py3-none-win_amd64.whl":         "sursa_sim-1.2.0.data/scripts/sursa-sim.exe",
		"sursa_sim-1.2.0-py3-none-macosx_12_0_arm64.whl": "sursa_sim-1.2.0.data/scripts/sursa-sim",
	} {
		wheel, err := zip.OpenReader(path)
		if err != nil {
			t.Fatal(err)
		}
		const dataDescriptor = 0x8
		if got := wheel.File[0]; got.Name != script || got.Mode() != 0o755 || got.Flags&dataDescriptor != 0 {
			t.Errorf("%s holds %s with mode %v and flags %#x", path, got.Name, got.Mode(), got.Flags)
		}
		_ = wheel.Close() // it was only read
	}

	if stray, _ := filepath.Glob("*freebsd*"); stray != nil {
		t.Errorf("a platform without tags got %v", stray)
	}
}

func readManifest(t *testing.T, path string) map[string]any {
	t.Helper()
	packed, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		t.Fatal(err)
	}
	archive := tar.NewReader(unpacked)
	if _, err := archive.Next(); err != nil {
		t.Fatal(err)
	}
	var fields map[string]any
	if err := json.NewDecoder(archive).Decode(&fields); err != nil {
		t.Fatal(err)
	}
	return fields
}
