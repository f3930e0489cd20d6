#!/bin/sh
# Proves that both ways to install work away from the checkout: the archive that
# dist.sh built for this machine, and `go install` in a fresh clone of HEAD.
#
#   DIST   where the archives are (default: dist)
set -eu
cd "$(dirname "$0")/.."
checkout=$(pwd)

fail() {
	echo "check-dist: $*" >&2
	exit 1
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# step runs a command in an empty folder, with only $bin and the system on its
# PATH and none of the caller's settings, and expects an exit code.
step() {
	want=$1
	shift
	got=0
	(cd "$(mktemp -d "$work/run.XXXXXX")" && env -i PATH="$bin:/usr/bin:/bin" "$@") >"$work/output" 2>&1 </dev/null || got=$?
	if [ "$got" -ne "$want" ]; then
		cat "$work/output" >&2
		fail "$how: \`$*\` exited with $got, not $want"
	fi
}

prove() {
	how=$1 bin=$2
	[ -x "$bin/sursa-sim" ] || fail "$how: there is no sursa-sim in it"
	step 0 sursa-sim demo --pace instant
	step 0 sursa-sim check --exec 'sursa-sim receive'
	step 1 sursa-sim check --exec 'sursa-sim receive --flaw accept-future'
	step 0 sursa-sim --version
	echo "ok  $how: $(cat "$work/output")"
}

cd "${DIST:-dist}" 2>/dev/null || fail "there are no archives: run scripts/dist.sh first"
platform=$(go env GOHOSTOS)_$(go env GOHOSTARCH)
set -- sursa-sim_*_"$platform".tar.gz
[ -f "$1" ] || fail "there is no archive for $platform: run scripts/dist.sh first"
archive=$1
name=${archive%.tar.gz}
version=${name#sursa-sim_}
version=${version%_"$platform"}

grep -qF "  $archive" SHA256SUMS || fail "SHA256SUMS does not list $archive"
if command -v sha256sum >/dev/null; then sha256sum -c SHA256SUMS; else shasum -a 256 -c SHA256SUMS; fi
tar -xzf "$archive" -C "$work"
prove "$archive" "$work/$name"
[ "$(cat "$work/output")" = "sursa-sim version $version" ] || fail "$archive does not report version $version"
go version -m "$work/$name/sursa-sim" | grep -q 'CGO_ENABLED=0' || fail "$archive was not built without cgo"

git -c advice.detachedHead=false clone --quiet "file://$checkout" "$work/clone"
(cd "$work/clone" && GOBIN="$work/installed" go install .)
rm -rf "$work/clone"
prove "go install" "$work/installed"
