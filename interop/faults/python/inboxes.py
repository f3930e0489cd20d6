"""Receivers that store an event in PostgreSQL, for a worker to find. table.py says which are correct."""

import json
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from urllib.error import HTTPError

from psycopg2.extensions import cursor as Cursor

from common import Event, call_with_key
from parts import Receiver, Step, do_work, finish, forever, mark_done, poll, store, transaction

DUE = "from inbox where status = 'new' and due_at <= now() order by due_at limit 1 for update skip locked"
NEXT = f"select body {DUE}"
LEASE = f"update inbox set due_at = now() + interval '1 s' where id = (select id {DUE}) returning body"
START = f"update inbox set status = 'processing' where id = (select id {DUE}) returning body"


def take(sql: str, handle: Callable[[Event], None]) -> bool:
    """Commits sql, and then handles the event that it found."""
    with transaction() as db:
        db.execute(sql)
        row = db.fetchone()
    if row:
        handle(json.loads(row[0]))
    return row is not None


def take_locked(handle: Callable[[Cursor, Event], None]) -> bool:
    """Holds the row's lock throughout."""
    with transaction() as db:
        db.execute(NEXT)
        row = db.fetchone()
        if row:
            event = json.loads(row[0])
            handle(db, event)
            mark_done(db, event)
    return row is not None


def take_and_call() -> bool:
    """An event whose call fails holds up no other."""
    with transaction() as db:
        db.execute(NEXT)
        row = db.fetchone()
        if row:
            event = json.loads(row[0])
            try:
                call_with_key(event)
            except (OSError, HTTPException):
                db.execute("update inbox set due_at = now() + interval '1 s' where id = %s", (event["id"],))
            else:
                mark_done(db, event)
    return row is not None


def call_ignoring_status(_: Cursor, event: Event) -> None:
    with suppress(HTTPError):
        call_with_key(event)


def work_then_mark(event: Event) -> None:
    with transaction() as db:
        do_work(db, event)
    with transaction() as db:
        mark_done(db, event)


def with_worker(step: Step) -> Receiver:
    return Receiver(store, lambda: forever(step))


KINDS: dict[str, Callable[[], Receiver]] = {
    "inbox": lambda: with_worker(lambda: take_locked(do_work)),
    "lease": lambda: with_worker(lambda: take(LEASE, finish)),
    "idempotent-call": lambda: with_worker(take_and_call),
    "left-processing": lambda: with_worker(lambda: take(START, finish)),
    "status-ignored": lambda: with_worker(lambda: take_locked(call_ignoring_status)),
    "repeats": lambda: with_worker(lambda: take(NEXT, work_then_mark)),
    "worker-dies": lambda: Receiver(store, lambda: poll(lambda: take_locked(do_work))),
}
