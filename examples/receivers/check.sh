#!/usr/bin/env bash
# Type-checks each example and holds it to every probe, with full and thin payloads.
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
  local payload
  for payload in full thin; do
    echo "== $example, $payload payloads"
    "$sim" check --strict --complete --quiet --payload "$payload" "$@"
  done
}

# check_sqlite SERVER RECONCILER: these have no connection to cut, and call no service.
check_sqlite() {
  local query='cmd:sqlite3 -cmd ".timeout 5000" "$DATABASE"'
  DATABASE="$work/$example.db" check --exec "$1" --reconcile "$2" --skip dependency/cut,outbound \
    --handled "$query 'SELECT event_id FROM history'" \
    --state "$query 'SELECT id, card FROM cards'" \
    --hook 'break=sqlite3 "$DATABASE" < break.sql' --hook 'mend=sqlite3 "$DATABASE" < mend.sql'
}

# It needs an empty database in DATABASE_URL.
check_postgres() {
  psql -Xq "$DATABASE_URL" -v ON_ERROR_STOP=1 -f schema.sql
  check --exec 'node server.js' --worker 'node worker.js' --reconcile 'node reconcile.js' \
    --dependency DATABASE_URL --outbound CHAT_URL \
    --state 'cmd:psql -X "$DATABASE_URL" -Atc "SELECT id, card FROM cards"'
}

[ $# -gt 0 ] || set -- go node python postgres
for example; do
  cd "$here/$example"
  case $example in
  go)
    go vet .
    go build -o receiver .
    check_sqlite ./receiver './receiver reconcile'
    ;;
  node)
    npm ci --no-audit --no-fund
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
done
