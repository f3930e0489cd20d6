"""Receivers that do the work before they answer. table.py says which are correct."""

import threading
from collections.abc import Callable
from contextlib import closing

import psycopg2

from common import Event
from parts import DATABASE_URL, Receiver, do_work, handle, mark_seen, transaction, work_once


def no_pool(event: Event) -> None:
    with closing(psycopg2.connect(DATABASE_URL)) as connection, connection, connection.cursor() as db:
        work_once(db, event)


def seen_apart(event: Event) -> None:
    with transaction() as db:
        new = mark_seen(db, event)
    if new:
        with transaction() as db:
            do_work(db, event)


def never_reopened() -> Receiver:
    connection = psycopg2.connect(DATABASE_URL)
    turn = threading.Lock()

    def accept(event: Event) -> None:
        with turn, connection, connection.cursor() as db:
            work_once(db, event)

    return Receiver(accept)


KINDS: dict[str, Callable[[], Receiver]] = {
    "transaction": lambda: Receiver(handle),
    "no-pool": lambda: Receiver(no_pool),
    "swallow": lambda: Receiver(handle, error_status=200),
    "gone": lambda: Receiver(handle, error_status=410),
    "seen-apart": lambda: Receiver(seen_apart),
    "never-reopened": never_reopened,
}
