"""Receivers that use Redis. table.py says which are correct."""

import json
import os
import threading
import time
from collections.abc import Callable
from typing import Any

from redis import Redis

from parts import Event, Receiver, do_work, finish, forever, handle, store, transaction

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
    import rq  # type: ignore[import]  # only where it is used, so that the others start sooner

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


KINDS: dict[str, Callable[[], Receiver]] = {
    "redis-queue": lambda: Receiver(push, lambda: forever(take_safely)),
    "rq": lambda: with_rq(sweep=True),
    "never-queued": lambda: with_rq(sweep=False),
    "seen-in-redis": lambda: Receiver(seen_in_redis),
}
