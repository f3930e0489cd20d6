"""What check must say of each receiver."""

from dataclasses import dataclass
from typing import Literal

# A row's flags. run.py adds --exec, and gives --worker its command.
EFFECTS = ("--handled", 'cmd:psql -X "$DATABASE_URL" -Atc "select event_id from effects"')
CARDS = ("--state", 'cmd:psql -X "$DATABASE_URL" -Atc "select * from cards"')
POSTGRES = ("--dependency", "DATABASE_URL")
SQL = POSTGRES + EFFECTS + CARDS  # the work is a row
CHAT = POSTGRES + ("--outbound", "CHAT_URL")  # the work is a call
REDIS = ("--dependency", "REDIS_URL")
WORKER = ("--worker", "{receiver} worker")


@dataclass(frozen=True)
class Row:
    name: str  # LANGUAGE/KIND, and /tls to reach PostgreSQL over TLS
    flags: tuple[str, ...]
    status: Literal["pass", "warn", "fail"] = "pass"  # the worst of the run
    probes: tuple[str, ...] = ()  # each must have that status; "a|b" is either
    cause: str = ""  # a regular expression that the cause from one of them must match


DOWN = "dependency/down"
CUT = "dependency/cut"
RECOVERS = "dependency/recovers"
REPEAT = "dependency/repeat"
KILL = "crash/mid-work"
OUTAGE = f"{DOWN}|{CUT}|{RECOVERS}"

ROWS = [
    # Correct.
    Row("node/transaction", SQL),
    Row("node/transaction/tls", SQL),
    Row("node/no-pool", SQL),
    Row("node/inbox", SQL + WORKER),
    Row("node/inbox/tls", SQL + WORKER),
    Row("node/lease", SQL + WORKER),
    Row("node/redis-queue", SQL + REDIS + WORKER),
    Row("node/bullmq", SQL + REDIS + WORKER),
    Row("node/idempotent-call", CHAT + WORKER),
    Row("python/transaction", SQL),
    Row("python/no-pool", SQL),
    Row("python/no-pool/tls", SQL),
    Row("python/inbox", SQL + WORKER),
    Row("python/lease", SQL + WORKER),
    Row("python/lease/tls", SQL + WORKER),
    Row("python/redis-queue", SQL + REDIS + WORKER),
    Row("python/rq", SQL + REDIS + WORKER),
    Row("python/idempotent-call", CHAT + WORKER),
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
    Row("node/status-ignored", CHAT + WORKER, "fail", ("outbound/down",), "status or its error is ignored"),
    Row("python/status-ignored", CHAT + WORKER, "fail", ("outbound/down",), "status or its error is ignored"),
    # A call is made twice with no fault: for every event, or for a duplicate.
    Row("node/called-twice", CHAT + WORKER, "fail", ("duplicate/retry",), "work twice"),
    Row("node/call-before-dedupe", CHAT, "fail", ("duplicate/retry",), "does not recognise"),
    # Work is repeated after a fault.
    Row("node/repeats", SQL + WORKER, "warn", (REPEAT,), "did work again"),
    Row("node/repeats-call", CHAT + WORKER, "warn", (REPEAT,), "did work again"),
    Row("python/repeats", SQL + WORKER, "warn", (REPEAT,), "did work again"),
    # The answer waits for the outside call.
    Row("node/waits-for-call", CHAT, "warn", ("outbound/slow",), "waits for the call"),
    # A process dies and loses nothing.
    Row("node/dies", SQL, "warn", (OUTAGE,), "ended when its dependency failed"),
    Row("python/worker-dies", SQL + WORKER, "warn", (OUTAGE,), "ended when its dependency failed"),
]
