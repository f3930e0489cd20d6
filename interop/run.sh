#!/usr/bin/env bash
# Holds check's verdicts, and send's deliveries, against other people's code.
# Needs Node.js 20, jq, and Debian's webhook and python3-django.
#
#   make build && SURSA_SIM=bin/sursa-sim interop/run.sh
# shellcheck disable=SC2016 # $PORT is for the receiver's shell, and $cause for jq
set -euo pipefail

sim=$(realpath "$(command -v "${SURSA_SIM:-sursa-sim}")")
python=${PYTHON:-/usr/bin/python3}
cd "$(dirname "$0")"
npm ci --no-audit --no-fund
npx tsc

work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT
SURSA_WEBHOOK_SECRET=$("$sim" secret)
export SURSA_WEBHOOK_SECRET
unset SURSA_SIM_TO
failures=0

# It keeps a port for our servers until its input closes, which is when we end.
coproc keeper {
  PYTHONPATH=faults "$python" -c '
import servers, sys
with servers.kept_port() as port:
    print(port, flush=True)
    sys.stdin.read()'
}
read -r port <&"${keeper[0]}"

# compare NAME GOT WANT
compare() {
  if [ "$2" = "$3" ]; then
    echo "ok    $1"
    return
  fi
  printf 'FAIL  %s\n  got:  %s\n  want: %s\n' "$1" "$2" "$3"
  jq -c 'select(.status == "fail" or .status == "warn") | {id, cause, fix}' "$work/records"
  cat "$work/messages"
  failures=$((failures + 1))
}

# verdict COMMAND CAUSE WANT: WANT is the exit code and every probe that fails
# or warns, by id. CAUSE must match the cause or the fix of one of them.
verdict() {
  local code=0 found
  "$sim" check --json --exec "$1" >"$work/records" 2>"$work/messages" || code=$?
  found=$(jq -rs --arg cause "$2" '
    map(select(.kind == "result" and (.status == "fail" or .status == "warn")))
    | sort_by(.id) | map(" \(.status):\(.id)") + if $cause == "" or any(.cause + " " + .fix | test($cause)) then [] else [" but not /\($cause)/"] end
    | join("")' "$work/records")
  compare "check: $1" "$code$found" "$3"
}

# delivers COMMAND WANT SEND-FLAGS...: WANT is the exit code, and the outcome of each request.
delivers() {
  local command=$1 want=$2 code=0
  shift 2
  PORT=$port sh -c "exec $command" >"$work/messages" 2>&1 &
  server=$!
  for _ in $(seq 200); do
    if (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then break; fi
    kill -0 "$server" 2>/dev/null || { server= && cat "$work/messages" && exit 1; }
    sleep 0.1
  done
  "$sim" send card.verified --json --to "127.0.0.1:$port/sursa" "$@" >"$work/records" || code=$?
  kill "$server"
  wait "$server" || true
  server=
  compare "send: $command ${1:-}" "$code $(jq -rs 'map(select(.kind == "attempt") | .outcome) | join(" ")' "$work/records")" "$want"
}

webhook='webhook -hooks hooks.json -ip 127.0.0.1 -port $PORT -urlprefix ""'

delivers 'node express.js converted' '0 right right right succeeded right' --inject stale,future,forged,duplicate
delivers 'node express.js converted' '0 succeeded' --previous-secret "$("$sim" secret)"
delivers "$webhook" '0 succeeded'
delivers "$webhook" '1 wrong succeeded' --inject forged

verdict 'node express.js converted' '' '0'
verdict 'node express.js unconverted' 'cannot read Sursa.s secret' '1 fail:delivery/genuine'
verdict 'node express.js unconverted silent' 'base64url' '1 fail:delivery/genuine'
verdict 'node express.js unconverted-at-start' 'base64url' '1 fail:delivery/genuine'
verdict 'node express.js json-parsed' 'parsed as JSON' '1 fail:delivery/genuine'
verdict 'node express.js json-stringified' 'express\.raw' '1 warn:body/large fail:body/raw-bytes'
verdict 'node express.js stripe' 'one way only' '1 fail:timestamp/future warn:timestamp/not-a-number'
verdict "$python django_csrf.py" 'CSRF' '1 fail:delivery/genuine'
verdict "$webhook" 'does not verify' "1$(printf ' %s' \
  warn:secret/unset fail:signature/{changed-body,changed-timestamp,downgrade} warn:signature/known-id \
  fail:signature/{malformed,missing,test-event,wrong-secret} \
  fail:timestamp/{fallback,future} warn:timestamp/not-a-number fail:timestamp/stale)"

[ "$failures" = 0 ]
