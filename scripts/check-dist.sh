#!/usr/bin/env bash
# Proves that each way to install works away from the checkout: the archive, the npm
# packages and the wheel that dist.sh built for this machine, and `go install` in a
# fresh clone of HEAD. npm and pip get the local files and no registry.
#
#   DIST     where dist.sh put them (default: dist)
#   PYTHON   a Python with the modules venv and wheel (default: /usr/bin/python3)
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
python=${PYTHON:-/usr/bin/python3}
system=$(dirname "$(node -p process.execPath)"):/usr/bin:/bin

fail() {
	echo "check-dist: $*" >&2
	exit 1
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# begin NAME BIN moves to an empty folder. From then on, "${isolated[@]}" runs a
# command with only BIN and the system on its PATH, and none of the caller's settings.
begin() {
	how=$1
	cd "$(mktemp -d "$work/run.XXXXXX")"
	isolated=(env -i PATH="$2:$system" HOME="$(mktemp -d "$work/home.XXXXXX")" npm_config_offline=true)
}

# expect WANT GOT WHAT compares exit codes.
expect() {
	if [ "$2" -ne "$1" ]; then
		cat "$work/output" >&2
		fail "$how: $3 exited with $2, not $1"
	fi
}

# step WANT COMMAND...
step() {
	local want=$1 got=0
	shift
	"${isolated[@]}" "$@" >"$work/output" 2>&1 </dev/null || got=$?
	expect "$want" "$got" "\`$*\`"
}

# interrupt SIGNAL process|group SIM... signals a check that is waiting for its
# receiver. It must have ended the receiver by the time that it exits.
interrupt() {
	local signal=$1 whom=$2 got=0 pid
	shift 2
	rm -f receiver.pid
	set -m # a group of its own, as at a terminal
	"${isolated[@]}" "$@" check --wait 30s --exec 'echo $$ >receiver.pid; exec sleep 60' >"$work/output" 2>&1 </dev/null &
	pid=$!
	set +m
	until [ -s receiver.pid ]; do
		kill -0 "$pid" 2>/dev/null || fail "$how: check did not start its receiver: $(cat "$work/output")"
		sleep 0.05
	done
	case $whom in
	process) kill -s "$signal" "$pid" ;;
	group) kill -s "$signal" -- "-$pid" ;;
	esac
	wait "$pid" || got=$?
	expect 130 "$got" "after SIG$signal to its $whom, \`$* check\`"
	if kill -0 "$(cat receiver.pid)" 2>/dev/null; then
		fail "$how: after SIG$signal to its $whom, \`$* check\` left the receiver running"
	fi
}

# outlives_hang_up SIM... starts a check under nohup, hangs up, and then kills the
# launcher. The receiver must outlive the first, and not the second.
outlives_hang_up() {
	local pid tries=200
	rm -f receiver.pid
	set -m
	"${isolated[@]}" nohup "$@" check --wait 30s --exec 'echo $$ >receiver.pid; exec sleep 60' >"$work/output" 2>&1 </dev/null &
	pid=$!
	set +m
	until [ -s receiver.pid ]; do
		kill -0 "$pid" 2>/dev/null || fail "$how: check did not start its receiver: $(cat "$work/output")"
		sleep 0.05
	done
	kill -s HUP -- "-$pid"
	sleep 1
	kill -0 "$(cat receiver.pid)" || fail "$how: nohup did not hold"
	kill -s KILL "$pid"
	while kill -0 "$(cat receiver.pid)" 2>/dev/null; do
		((tries--)) || fail "$how: the run outlived a SIGKILL of its launcher"
		sleep 0.05
	done
}

# signals SIM... sends each signal to that process alone, as a supervisor does.
signals() {
	for signal in INT TERM HUP; do
		interrupt "$signal" process "$@"
	done
}

# prove SIM... tries each exit code, and leaves the version in $reported.
prove() {
	step 0 "$@" demo --pace instant
	step 0 "$@" check --exec 'sursa-sim receive'
	step 1 "$@" check --exec 'sursa-sim receive --flaw accept-future'
	step 2 "$@" check --no-such-flag
	interrupt INT group "$@"
	step 0 "$@" --version
	reported=$(sed 's/^sursa-sim version //' "$work/output")
	echo "ok  $how: $reported"
}

# prove_release SIM... is prove for what dist.sh built.
prove_release() {
	prove "$@"
	[ "$reported" = "$version" ] || fail "$how does not report version $version"
}

cd "${DIST:-dist}" 2>/dev/null || fail "there are no archives: run scripts/dist.sh first"
dist=$PWD
platform=$(go env GOHOSTOS)_$(go env GOHOSTARCH)
archives=(sursa-sim_*_"$platform".tar.gz)
archive=${archives[0]}
[ -f "$archive" ] || fail "there is no archive for $platform: run scripts/dist.sh first"
name=${archive%.tar.gz}
version=${name#sursa-sim_}
version=${version%_"$platform"}

for file in "$archive" sursa-sim-*.tgz sursa_sim-*.whl; do
	grep -qF "  $file" SHA256SUMS || fail "SHA256SUMS does not list $file"
done
if command -v sha256sum >/dev/null; then sha256sum -c SHA256SUMS; else shasum -a 256 -c SHA256SUMS; fi

begin archive "$work/$name"
tar -xzf "$dist/$archive" -C "$work"
go version -m "$work/$name/sursa-sim" | grep 'CGO_ENABLED=0' >/dev/null || fail "$archive was not built without cgo"
prove_release sursa-sim
signals sursa-sim

launcher=("$dist"/sursa-sim-[0-9]*.tgz)
program=("$dist/sursa-sim-$(node -p 'process.platform + "-" + process.arch')"-*.tgz)

begin "npm, without the platform's package" node_modules/.bin
step 0 npm install --no-save --prefix . "${launcher[@]}"
step 2 sursa-sim --version
grep -q 'is not installed' "$work/output" || fail "$how: the launcher does not name the cause"

begin npx "$work/nothing"
step 0 npm install --no-save --prefix . "${launcher[@]}" "${program[@]}"
prove_release npx sursa-sim
interrupt INT process node_modules/.bin/sursa-sim
interrupt TERM process node_modules/.bin/sursa-sim
outlives_hang_up node_modules/.bin/sursa-sim
step 0 npx sursa-sim init --dotenv .env.test

begin "npm --global" "$work/global/bin"
step 0 npm install --global --prefix "$work/global" "${launcher[@]}" "${program[@]}"
prove_release sursa-sim

begin pip "$work/venv/bin"
for wheel in "$dist"/sursa_sim-*.whl; do
	# This holds each file to the wheel's RECORD, which pip does not.
	step 0 "$python" -m wheel unpack --dest "$work/unpacked" "$wheel"
done
step 0 "$python" -m venv "$work/venv"
step 0 pip install --no-index --find-links "$dist" sursa-sim
prove_release sursa-sim
signals sursa-sim

begin "go install" "$work/installed"
git -c advice.detachedHead=false clone --quiet "file://$checkout" "$work/clone"
# auto is Go's default. A machine may have turned it off, and then no commit is recorded.
GOBIN="$work/installed" go -C "$work/clone" install -buildvcs=auto .
commit=$(git -C "$work/clone" rev-parse HEAD)
rm -rf "$work/clone"
prove sursa-sim
# Go records a release's tag, or else a version that ends in the commit.
[[ $reported == *-"${commit:0:12}" ]] ||
	git -C "$checkout" tag --points-at "$commit" | grep -qxF "$reported" ||
	fail "$how: the version does not name the commit $commit"
