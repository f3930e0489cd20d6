#!/usr/bin/env bash
# Type-checks each example and holds it to every probe, with full and thin payloads.
# Needs Go, Node.js 20 with a C++ compiler, jq, sqlite3, mypy and Flask.
#
#   make build && SURSA_SIM=bin/sursa-sim examples/receivers/check.sh [go] [node] [python]
# shellcheck disable=SC2016 # $DATABASE is for the shell that runs a source
set -euo pipefail

sim=$(realpath "$(command -v "${SURSA_SIM:-sursa-sim}")")
python=${PYTHON:-/usr/bin/python3}
here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset SURSA_SIM_TO SURSA_WEBHOOK_SECRET

# check SERVER RECONCILER
check() {
  local payload query='cmd:sqlite3 -cmd ".timeout 5000" "$DATABASE"'
  for payload in full thin; do
    echo "== $example, $payload payloads"
    rm -f "$work/records"
    DATABASE="$work/$example.db" "$sim" check --strict --quiet --journal "$work/records" --payload "$payload" \
      --exec "$1" --reconcile "$2" \
      --handled "$query 'SELECT event_id FROM history'" \
      --state "$query 'SELECT id, card FROM cards'"
    # Exit code 0 also covers "partly verified".
    jq -es 'map(select(.kind == "summary")) | last | .verdict == "passed"' "$work/records" >/dev/null
  done
}

[ $# -gt 0 ] || set -- go node python
for example; do
  cd "$here/$example"
  case $example in
  go)
    go vet .
    go build -o receiver .
    check ./receiver './receiver reconcile'
    ;;
  node)
    npm ci --no-audit --no-fund
    npm run --silent typecheck
    check 'node server.js' 'node reconcile.js'
    ;;
  python)
    mypy --strict --python-executable "$python" .
    check "$python server.py" "$python reconcile.py"
    ;;
  esac
done
