"""Handles the events in the inbox, after they have been answered."""

import json
import logging
import sqlite3
import time
from typing import NoReturn
from urllib.parse import quote

import api
import inbox

IDLE_S = 0.05

NEXT = "SELECT id, body FROM inbox WHERE due_at <= unixepoch() ORDER BY due_at, rowid LIMIT 1"
CLAIM = "UPDATE inbox SET due_at = NULL WHERE id = ? AND due_at IS NOT NULL"
POSTPONE = "UPDATE inbox SET due_at = unixepoch() + 60 WHERE id = ? AND due_at IS NOT NULL"
ADD_HISTORY = "INSERT INTO history (event_id, card_id, type) VALUES (?, ?, ?)"
# created_at has whole seconds, so sequence settles a tie.
SAVE_CARD = """
    INSERT INTO cards (id, event_id, created_at, sequence, card) VALUES (?, ?, unixepoch(?), ?, ?)
    ON CONFLICT (id) DO UPDATE
    SET event_id = excluded.event_id, created_at = excluded.created_at, sequence = excluded.sequence, card = excluded.card
    WHERE excluded.created_at > created_at
       OR excluded.created_at = created_at AND coalesce(excluded.sequence >= sequence, TRUE)"""


def handle(db: sqlite3.Connection, event: inbox.Event) -> None:
    card_id = event["object"]["id"]
    card = (event.get("data") or {}).get("card")
    # A thin event has no card, and one from the feed has no sequence to order
    # it by: for both, the API says how the card is now.
    if card is None or "sequence" not in event:
        card = api.get("/v1/cards/" + quote(card_id, safe=""))
    text = None if card is None else json.dumps(card)

    # The work and the mark that it is done commit together, so a crash cannot repeat it.
    with db:
        if db.execute(CLAIM, (event["id"],)).rowcount:
            db.execute(SAVE_CARD, (card_id, event["id"], event["created_at"], event.get("sequence"), text))
            db.execute(ADD_HISTORY, (event["id"], card_id, event["type"]))


def handle_due(db: sqlite3.Connection) -> None:
    """An event that fails waits a minute, and holds up no other."""
    while row := db.execute(NEXT).fetchone():
        event_id, body = row
        try:
            handle(db, json.loads(body))
        except Exception:
            logging.exception("%s will be tried again", event_id)
            with db:
                db.execute(POSTPONE, (event_id,))


def work() -> NoReturn:
    db = inbox.connect()
    while True:
        try:
            handle_due(db)
        except sqlite3.Error:
            logging.exception("cannot use the inbox")
            time.sleep(5)
        time.sleep(IDLE_S)
