#!/bin/sh
# Builds static release archives, npm packages, wheels and their checksums.
#
#   VERSION   what --version prints (default: git describe)
#   TARGETS   OS/ARCH pairs, separated by spaces (default: all six)
#   DIST      where they go (default: dist); earlier ones there are replaced
set -eu
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
targets=${TARGETS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64}
dist=${DIST:-dist}

fail() {
	echo "dist: $*" >&2
	exit 2
}

case $version in
*[!A-Za-z0-9._+-]*) fail "VERSION may hold only letters, digits and . _ + -" ;;
esac
case $targets in
*windows/*) command -v zip >/dev/null || fail "the Windows archives need zip: install it, or leave them out of TARGETS" ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
mkdir "$work/out"
module=$(go list -m)

set -- # gathers OS/ARCH=PROGRAM for packaging
for target in $targets; do
	os=${target%/*} arch=${target#*/}
	name=sursa-sim_${version}_${os}_${arch}
	echo "dist: $name" >&2
	mkdir "$work/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath \
		-ldflags "-s -w -X $module/internal/cli.release=$version" -o "$work/$name/" .
	set -- "$@" "$target=$work/$name/sursa-sim$(GOOS=$os GOARCH=$arch go env GOEXE)"
	for extra in README.md LICENSE docs; do
		if [ -e "$extra" ]; then cp -R "$extra" "$work/$name/"; fi
	done
	if [ "$os" = windows ]; then
		(cd "$work" && zip -qrX "out/$name.zip" "$name")
	else
		# Without COPYFILE_DISABLE, macOS's tar adds a ._ file for each one.
		COPYFILE_DISABLE=1 tar -czf "$work/out/$name.tar.gz" -C "$work" "$name"
	fi
done
go run ./packaging "$version" "$work/out" "$@"

(
	cd "$work/out"
	if command -v sha256sum >/dev/null; then sha256sum sursa*; else shasum -a 256 sursa*; fi >SHA256SUMS
)
mkdir -p "$dist"
rm -f "$dist"/sursa-sim_*.tar.gz "$dist"/sursa-sim_*.zip "$dist"/sursa-sim-*.tgz "$dist"/sursa_sim-*.whl
mv "$work"/out/* "$dist/"
cat "$dist/SHA256SUMS"
