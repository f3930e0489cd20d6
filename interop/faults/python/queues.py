"""Receivers that use Redis. table.py says which are correct."""

import json
import logging
import os
import threading
import time
from collections.abc import Callable
from typing import Any

from redis import Redis, RedisError

from common import FLAW, Event, call_with_key
from parts import Receiver, do_work, finish, forever, handle, store, transaction

redis = Redis.from_url(os.environ["REDIS_URL"])


def push(event: Event) -> None:
    redis.rpush("jobs", json.dumps(event))


def take_safely() -> bool:
    """A job stays in "taken" until it is done, and is looked for there first."""
    job: Any = redis.lindex("taken", 0) or redis.blmove("jobs", "taken", 1, "LEFT", "RIGHT")
    if job:
        handle(json.loads(job))
        redis.lrem("taken", 1, job)
    return job is not None


def seen_in_redis(event: Event) -> None:
    if redis.set("seen:" + event["id"], 1, nx=True):
        with transaction() as db:
            do_work(db, event)


def with_rq(sweep: bool) -> Receiver:
    """RQ loses a job that it has popped and not yet started. Only a sweep of the inbox makes up for that."""
    import rq  # only where it is used, so that the others start sooner

    queue = rq.Queue(connection=redis)

    def accept(event: Event) -> None:
        if store(event):
            queue.enqueue(finish, event, description=event["id"])

    def queue_overdue() -> bool:
        time.sleep(0.25)
        with transaction() as db:
            db.execute("update inbox set due_at = now() where status = 'new' and due_at < now() - interval '1 s' returning body")
            events = [json.loads(row[0]) for row in db.fetchall()]
        for event in events:
            queue.enqueue(finish, event, description=event["id"])
        return bool(events)

    def run_worker() -> bool:
        """Returns when Redis fails."""
        worker = rq.SimpleWorker([queue], connection=redis)
        worker.request_stop = lambda *_: os._exit(0)  # or SIGTERM would look like a failure, and start another
        worker.work(logging_level="WARNING")
        return False

    def work() -> None:
        if sweep:
            threading.Thread(target=forever, args=(queue_overdue,), daemon=True).start()
        forever(run_worker)

    return Receiver(accept, work)


def finish_row(number: int) -> None:
    with transaction() as db:
        db.execute("update inbox set status = 'done' where number = %s and status = 'new' returning body", (number,))
        for (body,) in db.fetchall():
            do_work(db, json.loads(body))
            if FLAW == "gives-up":
                call_with_key(json.loads(body))


def with_stock_rq() -> Receiver:
    """RQ's own forking worker and timers. A job carries only its row's key."""
    import rq

    queue = rq.Queue(connection=redis)
    retries = {"one-attempt": None, "gives-up": rq.Retry(max=3, interval=[1, 2, 4])}
    retry = retries.get(FLAW or "", rq.Retry(max=100, interval=300))

    def enqueue(condition: str, *values: str) -> None:
        with transaction() as db:
            db.execute(f"update inbox set due_at = now() where status = 'new' and {condition} returning number", values)
            rows = db.fetchall()
        for (number,) in rows:
            queue.enqueue(finish_row, number, retry=retry)

    def accept(event: Event) -> None:
        store(event)
        enqueue("id = %s", event["id"])  # a duplicate too, since its first attempt may have ended here

    def work() -> None:
        """The worker returns when Redis fails, and when it is asked to stop."""
        asked_to_stop = threading.Event()
        while not asked_to_stop.is_set():
            worker = rq.Worker([queue], connection=redis)
            worker.handle_warm_shutdown_request = asked_to_stop.set
            try:
                worker.work(logging_level="WARNING", with_scheduler=True)
            except RedisError as error:
                logging.error("%r", error)
            asked_to_stop.wait(1)

    if FLAW in retries:
        return Receiver(accept, work)
    return Receiver(accept, work, sweep=lambda: enqueue("due_at < now() - interval '10 min'"))


KINDS: dict[str, Callable[[], Receiver]] = {
    "redis-queue": lambda: Receiver(push, lambda: forever(take_safely)),
    "rq": with_stock_rq,
    "rq-tuned": lambda: with_rq(sweep=True),
    "never-queued": lambda: with_rq(sweep=False),
    "seen-in-redis": lambda: Receiver(seen_in_redis),
}
