#!/usr/bin/env bash
# Type-checks each example and holds it to every probe, with full payloads as two
# instances, and with thin ones as one.
# Needs Go, Node.js 20 with a C++ compiler, sqlite3, mypy, Flask, postgresql and redis-server.
#
#   make build && SURSA_SIM=bin/sursa-sim examples/receivers/check.sh [go] [node] [python] [postgres]
# shellcheck disable=SC2016 # $DATABASE is for the shell that runs a source
set -euo pipefail

sim=$(realpath "$(command -v "${SURSA_SIM:-sursa-sim}")")
python=${PYTHON:-/usr/bin/python3}
here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset SURSA_SIM_TO SURSA_WEBHOOK_SECRET

# check FLAG...
check() {
  set -- --strict --complete --quiet --events card.published,card.updated,card.verified,card.archived "$@"
  echo "== $example, full payloads, two instances"
  "$sim" check --instances 2 "$@"
  echo "== $example, thin payloads"
  "$sim" check --payload thin "$@"
}

# check_sqlite SERVER RECONCILER: these call no service.
check_sqlite() {
  local file=$work/$example.db
  DATABASE=$file check --exec "$1" --reconcile "$2" --dependency "sqlite:$file" --skip outbound \
    --handled 'cmd:sqlite3 -cmd ".timeout 5000" "$DATABASE" "SELECT event_id FROM history"'
}

# It needs an empty database in DATABASE_URL.
check_postgres() {
  psql -Xq "$DATABASE_URL" -v ON_ERROR_STOP=1 -f schema.sql
  check --exec 'node server.js' --worker 'node worker.js' --reconcile 'node reconcile.js' \
    --dependency DATABASE_URL --outbound CHAT_URL --idempotent CHAT_URL
}

check_example() {
  cd "$here/$example"
  case $example in
  go)
    go vet .
    go build -o receiver .
    check_sqlite ./receiver './receiver reconcile'
    ;;
  node)
    # Where npm cannot fetch SQLite ready built, optimising it would take minutes.
    CFLAGS=-O0 CXXFLAGS=-O0 npm ci --no-audit --no-fund
    npm run --silent typecheck
    check_sqlite 'node server.js' 'node reconcile.js'
    ;;
  python)
    mypy --strict --python-executable "$python" .
    check_sqlite "$python server.py" "$python reconcile.py"
    ;;
  postgres)
    npm ci --no-audit --no-fund
    npm run --silent typecheck
    export sim example
    export -f check check_postgres
    "$python" "$here/../../interop/faults/servers.py" bash -euo pipefail -c check_postgres
    ;;
  esac
}

# They mostly wait, so they run side by side.
[ $# -gt 0 ] || set -- go node python postgres
running=()
for example; do
  check_example >"$work/$example.log" 2>&1 &
  running+=($!)
done
failed=0
for pid in "${running[@]}"; do
  result=passed
  wait "$pid" || result=FAILED failed=1
  cat "$work/$1.log"
  echo "== $1 $result"
  shift
done
[ $failed = 0 ]
