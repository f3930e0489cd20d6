"""Verifies each delivery, stores it, and only then answers."""

import os
import sqlite3
import threading
from contextlib import closing

from flask import Flask, Response, abort, request

import inbox
import worker
from verify import key_of, verify

MAX_BODY = 10 << 20

keys = [key_of(os.environ["SURSA_WEBHOOK_SECRET"])]
if previous := os.environ.get("SURSA_WEBHOOK_SECRET_PREVIOUS"):
    keys.append(key_of(previous))

inbox.connect().close()  # a database that cannot be opened stops the start
threading.Thread(target=worker.work, daemon=True).start()

app = Flask(__name__)


@app.post("/sursa")
def receive() -> Response:
    # Before Flask 2.3, MAX_CONTENT_LENGTH holds only for forms.
    if request.content_length is None:
        abort(411)
    if request.content_length > MAX_BODY:
        abort(413)
    body = request.get_data()  # the signature covers the raw bytes
    if not verify(keys, request.headers, body):
        return Response("invalid signature or timestamp", 400)
    try:
        with closing(inbox.connect()) as db:
            inbox.store(db, body.decode())
    except sqlite3.Error:
        app.logger.exception("cannot store an event")
        return Response(status=503)  # Sursa will send it again
    return Response(status=204)


if __name__ == "__main__":
    app.run(os.environ.get("HOST") or "127.0.0.1", int(os.environ.get("PORT") or 3000))
