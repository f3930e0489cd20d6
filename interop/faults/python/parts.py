"""What the receivers are built of. Each part is correct."""

import json
import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

import psycopg2
from psycopg2.extensions import cursor as Cursor

from common import Event

Step = Callable[[], bool]  # says whether it found work

DATABASE_URL = os.environ["DATABASE_URL"]


@dataclass
class Receiver:
    accept: Callable[[Event], object]  # the answer is 204 when it returns
    work: Callable[[], object] | None = None  # the worker process
    sweep: Callable[[], object] | None = None  # runs now and then in the web process
    error_status: int = 500  # the answer when accept raises


idle: list[psycopg2.extensions.connection] = []


@contextmanager
def transaction() -> Iterator[Cursor]:
    """Takes a connection from a pool. One that has met an error is not used again."""
    try:
        connection = idle.pop()
    except IndexError:
        connection = psycopg2.connect(DATABASE_URL)
    try:
        with connection, connection.cursor() as db:
            yield db
    except Exception:
        connection.close()
        raise
    idle.append(connection)


def do_work(db: Cursor, event: Event) -> None:
    values = (event["id"], event["object"]["id"], event["created_at"], event.get("sequence"))
    db.execute("insert into effects values (%s, %s, %s, %s)", values)


def mark_seen(db: Cursor, event: Event) -> bool:
    """Reports whether the event is new."""
    db.execute("insert into seen values (%s) on conflict do nothing", (event["id"],))
    return db.rowcount == 1


def work_once(db: Cursor, event: Event) -> None:
    if mark_seen(db, event):
        do_work(db, event)


def handle(event: Event) -> None:
    with transaction() as db:
        work_once(db, event)


def store(event: Event) -> bool:
    """Reports whether the event is new."""
    with transaction() as db:
        db.execute("insert into inbox values (%s, %s) on conflict do nothing", (event["id"], json.dumps(event)))
        return db.rowcount == 1


def mark_done(db: Cursor, event: Event) -> bool:
    """Reports whether the event was still to do."""
    db.execute("update inbox set status = 'done' where id = %s and status <> 'done'", (event["id"],))
    return db.rowcount == 1


def finish(event: Event) -> None:
    with transaction() as db:
        if mark_done(db, event):
            do_work(db, event)


def poll(step: Step) -> NoReturn:
    """Repeats a step until it raises."""
    while True:
        if not step():
            time.sleep(0.025)


def forever(step: Step) -> NoReturn:
    while True:
        try:
            poll(step)
        except Exception as error:
            logging.error("%r", error)
            time.sleep(0.2)
