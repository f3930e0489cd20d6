"""What the plain receivers and the Django one share. Each part is correct."""

import base64
import hmac
import json
import logging
import os
import threading
import time
from collections.abc import Callable
from typing import Any
from urllib.request import Request, urlopen

Event = dict[str, Any]

FLAW = os.environ.get("FLAW")  # the mistake to make, in a receiver that has twins


def is_signed(header: Callable[[str, str], str], body: bytes) -> bool:
    key = base64.urlsafe_b64decode(os.environ.get("SURSA_WEBHOOK_SECRET", "").removeprefix("whsec_") + "==")
    timestamp = header("webhook-timestamp", "")
    if not key or not timestamp.isdecimal() or abs(time.time() - int(timestamp)) > 300:
        return False
    signed = f"{header('webhook-id', '')}.{timestamp}.".encode() + body
    right = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    return any(hmac.compare_digest(given, right) for given in header("webhook-signature", "").encode().split())


def call_with_key(event: Event) -> None:
    body = json.dumps({"text": f"{event['type']} {event['id']}"}).encode()
    headers = {"Content-Type": "application/json", "Idempotency-Key": event["id"]}
    urlopen(Request(os.environ["CHAT_URL"], body, headers), timeout=8).close()


def keep_sweeping(sweep: Callable[[], object]) -> None:
    """Celery and RQ lose a job that has been popped and not yet noted. Only a sweep of the inbox makes up for that."""

    def loop() -> None:
        while True:
            time.sleep(3)
            try:
                sweep()
            except Exception as error:
                logging.error("%r", error)

    threading.Thread(target=loop, daemon=True).start()
