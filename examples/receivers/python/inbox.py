"""The SQLite inbox, which the server and the reconciler both fill."""

import json
import os
import sqlite3
import time
from pathlib import Path
from typing import Any

Event = dict[str, Any]

TYPES = {"card.published", "card.updated", "card.verified", "card.archived"}
SCHEMA = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")


def connect() -> sqlite3.Connection:
    """A connection belongs to the thread that opened it."""
    db = sqlite3.connect(os.environ.get("DATABASE", "inbox.db"))
    try:
        db.executescript(SCHEMA)
    except sqlite3.OperationalError:
        # When two instances turn a new file to WAL at once, SQLite refuses one without waiting.
        time.sleep(1)
        db.executescript(SCHEMA)
    return db


def store(db: sqlite3.Connection, body: str) -> bool:
    """Stores an event's JSON as it came, and reports whether it is a new one for the worker."""
    event: Event = json.loads(body)
    if event.get("test") or event.get("type") not in TYPES:
        return False
    with db:
        added = db.execute(
            "INSERT INTO inbox (id, body) VALUES (?, ?) ON CONFLICT (id) DO NOTHING",
            (event["id"], body),
        )
    return added.rowcount > 0
