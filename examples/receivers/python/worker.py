"""Handles the events in the inbox, after they have been answered."""

import json
import logging
import sqlite3
import time
from typing import NoReturn

import api
import inbox

IDLE_S = 0.05

NEXT = "SELECT id, body FROM inbox WHERE due_at <= ? ORDER BY due_at, rowid LIMIT 1"
CLAIM = "UPDATE inbox SET due_at = NULL WHERE id = ? AND due_at IS NOT NULL"
ADD_HISTORY = "INSERT INTO history (event_id, card_id, type) VALUES (?, ?, ?)"
# The wait doubles with each failure, from 0.1 s to over 3 minutes.
POSTPONE = """
    UPDATE inbox SET failures = failures + 1, due_at = ? + (100 << min(failures, 11))
    WHERE id = ? AND due_at IS NOT NULL"""
# created_at has whole seconds, so sequence settles a tie.
SAVE_CARD = """
    INSERT INTO cards (id, created_at, sequence, card) VALUES (?, unixepoch(?), ?, ?)
    ON CONFLICT (id) DO UPDATE
    SET created_at = excluded.created_at, sequence = excluded.sequence, card = excluded.card
    WHERE excluded.created_at > created_at
       OR excluded.created_at = created_at AND coalesce(excluded.sequence >= sequence, TRUE)"""


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def handle(db: sqlite3.Connection, event: inbox.Event) -> None:
    card_id = event["object"]["id"]
    card = (event.get("data") or {}).get("card")
    # A thin event has no card, and one from the feed has no sequence to order
    # it by: for both, the API says how the card is now.
    if not card or "sequence" not in event:
        card = api.get_card(card_id)
    text = None if card is None else json.dumps(card)

    # The work and the mark that it is done commit together, so a crash cannot repeat it.
    with db:
        if db.execute(CLAIM, (event["id"],)).rowcount:
            db.execute(SAVE_CARD, (card_id, event["created_at"], event.get("sequence"), text))
            db.execute(ADD_HISTORY, (event["id"], card_id, event["type"]))


def handle_due(db: sqlite3.Connection) -> None:
    """An event that fails is tried again later, and holds up no other."""
    while row := db.execute(NEXT, (now_ms(),)).fetchone():
        event_id, body = row
        try:
            handle(db, json.loads(body))
        except Exception:
            logging.exception("%s will be tried again", event_id)
            with db:
                db.execute(POSTPONE, (now_ms(), event_id))


def work() -> NoReturn:
    db = inbox.connect()
    while True:
        try:
            handle_due(db)
        except sqlite3.Error:
            logging.exception("cannot use the inbox")
            time.sleep(0.5)
        time.sleep(IDLE_S)
