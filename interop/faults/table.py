"""What check must say of each receiver."""

import shlex
import sys
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Program:
    """The commands of a receiver, for a shell in this folder."""

    web: str
    worker: str


PYTHON = shlex.quote(sys.executable)
PROGRAMS = {
    "node": Program("node node/main.js", "node node/main.js worker"),
    "python": Program(f"{PYTHON} python/main.py", f"{PYTHON} python/main.py worker"),
    "django": Program(
        f"{PYTHON} -m gunicorn --chdir python --threads 4 --bind 127.0.0.1:$PORT 'django_app:start()'",
        f"{PYTHON} -m celery --workdir python --app django_app worker --concurrency 2"
        " --without-mingle --without-gossip --without-heartbeat",  # with those, Celery 5.2 can stay idle once Redis is back
    ),
    "rails": Program("puma --bind tcp://127.0.0.1:$PORT rails/config.ru", "sidekiq --require ./rails/app.rb"),
    "go": Program("go/receiver", "go/receiver worker"),
}

# A row's flags. run.py adds --exec, gives --worker its command, and makes the {folder}.
EFFECTS = ("--handled", 'cmd:psql -X "$DATABASE_URL" -Atc "select event_id from effects"')
NEWEST = ("--state", 'cmd:psql -X "$DATABASE_URL" -Atc "select * from newest_effects"')
DATABASE = ("--dependency", "DATABASE_URL")
SQL = DATABASE + EFFECTS + NEWEST  # the work is a row
CHAT = DATABASE + ("--outbound", "CHAT_URL")  # the work is a call
REDIS = ("--dependency", "REDIS_URL")
WORKER = ("--worker", "{worker}")
KEYED = CHAT + ("--idempotent", "CHAT_URL")
CARDS = ("--state", 'cmd:psql -X "$DATABASE_URL" -Atc "select * from cards"')
ROWS_AND_CARDS = DATABASE + EFFECTS + CARDS
MARIADB = DATABASE + ("--handled", 'cmd:mariadb --no-defaults -usursa "$DATABASE" -e "select event_id from effects"')
SQLITE = (
    "--dependency", "sqlite:{folder}/app.db",
    "--handled", 'cmd:sqlite3 -cmd ".timeout 5000" {folder}/app.db "select event_id from effects"',
)
TWO = ("--instances", "2")

NODE_TABLES = "node node/main.js setup"
DJANGO_TABLES = f"{PYTHON} python/django_app.py"
RIVER_TABLES = "go/receiver setup"


@dataclass(frozen=True)
class Row:
    name: str  # PROGRAM/KIND, then /FLAW for a twin with one mistake, /tls for PostgreSQL over TLS, or /two for two instances
    flags: tuple[str, ...]
    status: Literal["pass", "warn", "fail"] = "pass"  # the worst of the run
    probes: tuple[str, ...] = ()  # each must have that status; "a|b" is either
    cause: str = ""  # a regular expression for "PROBLEM: CAUSE", which one of them must match
    also: tuple[str, ...] = ()  # other probes, or topics, in which the same mistake may show
    setup: str = ""  # a command that makes further tables

    @property
    def exit_code(self) -> int:
        return 1 if self.status == "fail" else 0

    @property
    def program(self) -> Program:
        return PROGRAMS[self.name.split("/")[0]]


DOWN = "dependency/down"
CUT = "dependency/cut"
RECOVERS = "dependency/recovers"
REPEAT = "dependency/repeat"
KILL = "crash/mid-work"
SLOW = "dependency/slow"
ERROR = "dependency/error"
OUTAGE = f"{DOWN}|{CUT}|{RECOVERS}"

HAND_MADE = [
    # Correct.
    Row("node/transaction", SQL),
    Row("node/transaction/tls", SQL),
    Row("node/no-pool", SQL),
    Row("node/inbox", SQL + WORKER),
    Row("node/inbox/tls", SQL + WORKER),
    Row("node/lease", SQL + WORKER),
    Row("node/redis-queue", SQL + REDIS + WORKER),
    Row("node/bullmq-tuned", SQL + REDIS + WORKER),
    Row("node/idempotent-call", KEYED + WORKER),
    Row("node/calls-for-one-type", KEYED + WORKER),
    Row("python/transaction", SQL),
    Row("python/no-pool", SQL),
    Row("python/no-pool/tls", SQL),
    Row("python/inbox", SQL + WORKER),
    Row("python/lease", SQL + WORKER),
    Row("python/lease/tls", SQL + WORKER),
    Row("python/redis-queue", SQL + REDIS + WORKER),
    Row("python/rq-tuned", SQL + REDIS + WORKER),
    Row("python/idempotent-call", KEYED + WORKER),
    # Errors are swallowed behind a 2xx.
    Row("node/swallow", SQL, "fail", (DOWN,), "swallows the error"),
    Row("python/swallow", SQL, "fail", (DOWN,), "swallows the error"),
    Row("python/swallow/tls", SQL, "fail", (DOWN,), "swallows the error"),
    # The answer goes before COMMIT.
    Row("node/answer-before-commit", SQL, "fail", (CUT,), "answers before the event is safe"),
    Row("node/answer-before-commit/tls", SQL, "fail", (CUT,), "answers before the event is safe"),
    # An id is marked apart from its work.
    Row("node/seen-apart", SQL, "fail", (CUT,), "marked as seen apart"),
    Row("python/seen-apart", SQL, "fail", (CUT,), "marked as seen apart"),
    Row("python/seen-apart/tls", SQL, "fail", (CUT,), "marked as seen apart"),
    Row("node/seen-in-redis", SQL + REDIS, "fail", (DOWN,), "marked as seen apart"),
    Row("python/seen-in-redis", SQL + REDIS, "fail", (DOWN,), "marked as seen apart"),
    # Only an error frees a claim. Redis is left whole, so that only a kill can show it.
    Row("node/claim-kept", SQL, "fail", (KILL,), "marked as seen apart|nothing frees the claim"),
    # A row is stored and never queued.
    Row("node/never-queued", SQL + REDIS + WORKER, "fail", (f"{DOWN}|{CUT}",), "from queueing it"),
    Row("python/never-queued", SQL + REDIS + WORKER, "fail", (f"{DOWN}|{CUT}",), "from queueing it"),
    # A job is popped and then lost.
    Row("node/popped", SQL + REDIS + WORKER, "fail", (DOWN,), "drops a job that failed"),
    # Rows are left "processing".
    Row("node/left-processing", SQL + WORKER, "fail", (CUT,), "never came back to the event"),
    Row("python/left-processing", SQL + WORKER, "fail", (CUT,), "never came back to the event"),
    # A failed job is marked done.
    Row("node/failed-marked-done", SQL + WORKER, "fail", (CUT,), "marks it done"),
    Row("node/card-error-ignored", KEYED + WORKER, "fail", (ERROR,), "^part-lost"),
    # The worker's loop ends.
    Row("node/loop-ends", SQL, "fail", (RECOVERS,), "loop has ended"),
    # A connection is never reopened, or never returned to its pool.
    Row("node/never-reopened", SQL, "fail", (RECOVERS,), "never opened again"),
    Row("python/never-reopened", SQL, "fail", (RECOVERS,), "never opened again"),
    Row("node/never-returned", SQL, "fail", (f"{CUT}|{RECOVERS}",), "never given back"),
    # An error gets a 410.
    Row("node/gone", SQL, "fail", (DOWN,), "410"),
    Row("python/gone", SQL, "fail", (DOWN,), "410"),
    # A call's status is ignored.
    Row("node/status-ignored", KEYED + WORKER, "fail", ("outbound/down",), "status or its error is ignored"),
    Row("python/status-ignored", KEYED + WORKER, "fail", ("outbound/down",), "status or its error is ignored"),
    # A call is made twice with no fault: for every event, or for a duplicate.
    Row("node/called-twice", CHAT + WORKER, "warn", ("duplicate/retry|delivery/every-type|order/gap",), "^same-call"),
    Row("node/call-before-dedupe", CHAT, "fail", ("duplicate/retry",), "does not recognise"),
    # Work is repeated after a fault.
    Row("node/repeats", SQL + WORKER, "warn", (REPEAT,), "^repeats-in-store"),
    Row("node/repeats-call", CHAT + WORKER, "warn", (REPEAT,), "did work again"),
    Row("python/repeats", SQL + WORKER, "warn", (REPEAT,), "^repeats-in-store"),
    # The answer waits for the outside call.
    Row("node/waits-for-call", KEYED, "warn", ("outbound/slow",), "waits for the call", also=("outbound/refused",)),
    # A call that is refused holds up the queue.
    Row("node/blocked", KEYED + WORKER, "warn", ("outbound/refused",), "^blocked-by-refusal"),
    # A process dies and loses nothing.
    Row("node/dies", SQL, "warn", (OUTAGE,), "ended when its dependency failed"),
    Row("python/worker-dies", SQL + WORKER, "warn", (OUTAGE,), "ended when its dependency failed"),
]

# Real libraries with their own timers: each correct receiver, and then its twins.
LIBRARIES = [
    Row("node/bullmq", KEYED + REDIS + WORKER),
    Row("node/bullmq/one-attempt", KEYED + REDIS + WORKER, "fail", ("outbound/down",), "^call-dropped"),
    Row("node/bullmq/gives-up", KEYED + REDIS + WORKER, "warn", ("outbound/outage",), "was given up"),
    Row("node/bullmq/slow-and-gives-up", KEYED + REDIS + WORKER, "warn", ("outbound/outage",), "was given up"),
    Row("node/bullmq/keys-expire", ROWS_AND_CARDS + REDIS + WORKER, "fail", ("duplicate/late",), "forgets an id too soon"),
    Row("node/pg-boss", ROWS_AND_CARDS + WORKER, setup=NODE_TABLES),
    Row("node/pg-boss/before-commit", ROWS_AND_CARDS + WORKER, "fail", (SLOW,), "^queued-before-commit", setup=NODE_TABLES),
    Row("node/graphile", KEYED + WORKER, setup=NODE_TABLES),
    Row("node/graphile/answers-early", KEYED + WORKER, "fail", (SLOW,), "^answers-early", setup=NODE_TABLES),
    Row("django/celery", KEYED + REDIS + WORKER),
    Row("django/celery/before-commit", KEYED + REDIS + WORKER, "fail", (SLOW,), "^queued-before-commit"),
    Row("django/celery/early-ack", KEYED + REDIS + WORKER, "fail", (KILL,), "^lost-in-crash"),
    Row("django/celery/no-sweep", KEYED + REDIS + WORKER, "warn", (CUT,), "^lost-at-pop"),
    Row("django/celery/no-lock", KEYED + CARDS + REDIS + WORKER, "fail", ("order/race",), "with no lock between them"),
    Row("django/mariadb", MARIADB, setup=DJANGO_TABLES),
    Row("django/mariadb/swallows-deadlock", MARIADB, "fail", (ERROR,), "^swallowed", setup=DJANGO_TABLES),
    Row("django/mariadb/check-then-insert", MARIADB, "fail", ("duplicate/concurrent",), "in two steps", setup=DJANGO_TABLES),
    Row("django/sqlite", SQLITE, setup=DJANGO_TABLES),
    Row("django/sqlite/swallows", SQLITE, "fail", (f"{DOWN}|{ERROR}",), "^swallowed", setup=DJANGO_TABLES),
    Row("python/rq", SQL + REDIS + WORKER),
    Row("python/rq/one-attempt", SQL + REDIS + WORKER, "fail", (CUT,), "^lost-by-worker"),
    Row("python/rq/gives-up", KEYED + REDIS + WORKER, "warn", ("outbound/outage",), "gives a call up", also=(CUT, KILL)),
    Row("rails/sidekiq", KEYED + REDIS + WORKER),
    Row("rails/sidekiq/no-sweep", KEYED + REDIS + WORKER, "fail", (KILL,), "^lost-in-crash"),
    Row("rails/sidekiq/no-lock", KEYED + CARDS + REDIS + WORKER, "fail", ("order/race",), "with no lock between them"),
    Row("go/river", ROWS_AND_CARDS + WORKER, setup=RIVER_TABLES),
    Row("go/river/commit-ignored", ROWS_AND_CARDS + WORKER, "fail", (CUT,), "^lost-by-worker", setup=RIVER_TABLES),
    Row("go/asynq", ROWS_AND_CARDS + REDIS + WORKER),
    Row("go/asynq/one-attempt", ROWS_AND_CARDS + REDIS + WORKER, "fail", (CUT,), "^lost-by-worker"),
    Row("go/asynq/short-retention", ROWS_AND_CARDS + REDIS + WORKER, "fail", ("duplicate/late",), "forgets an id too soon"),
]

TWO_INSTANCES = [
    Row("node/inbox/two", SQL + WORKER + TWO),
    Row("node/stream/two", SQL + REDIS + WORKER + TWO),
    Row("node/unlocked/two", SQL + WORKER + TWO, "fail", (SLOW,), also=("delivery", "duplicate", "order", "body")),
    Row("node/ids-in-memory/two", SQL + TWO, "fail", ("duplicate/retry",)),
    Row("node/lock-in-memory/two", SQL + TWO, "fail", ("duplicate/concurrent",), "in two steps"),
    Row("node/stream/removes-group", SQL + REDIS + WORKER + TWO, "fail", ("crash/rolling",), "Their shutdown removes"),
]

ROWS = LIBRARIES + TWO_INSTANCES + HAND_MADE  # the longest waits first, so that they overlap with the rest
