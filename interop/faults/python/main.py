"""Runs the receiver that KIND names: its web process, or with the argument "worker" its worker."""

import base64
import hmac
import json
import logging
import os
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import inboxes
import inline
import queues
from parts import Receiver


def serve(receiver: Receiver) -> None:
    key = base64.urlsafe_b64decode(os.environ["SURSA_WEBHOOK_SECRET"].removeprefix("whsec_") + "==")
    if not key:
        sys.exit("set SURSA_WEBHOOK_SECRET")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"]))
            self.send_response_only(self.accept(body) if self.is_signed(body) else 400)
            self.end_headers()

        def is_signed(self, body: bytes) -> bool:
            timestamp = self.headers.get("webhook-timestamp", "")
            if not timestamp.isdecimal() or abs(time.time() - int(timestamp)) > 300:
                return False
            signed = f"{self.headers['webhook-id']}.{timestamp}.".encode() + body
            right = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
            given = self.headers.get("webhook-signature", "").encode().split()
            return any(hmac.compare_digest(signature, right) for signature in given)

        def accept(self, body: bytes) -> int:
            try:
                receiver.accept(json.loads(body))
            except Exception as error:
                logging.error("%r", error)
                return receiver.error_status
            return 204

    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()


def main() -> None:
    kinds = inline.KINDS | inboxes.KINDS | queues.KINDS
    kind = os.environ.get("KIND", "")
    if kind not in kinds:
        sys.exit("set KIND to one of: " + ", ".join(kinds))
    receiver = kinds[kind]()
    if sys.argv[1:] != ["worker"]:
        serve(receiver)
    elif receiver.work:
        receiver.work()
    else:
        sys.exit(f"{kind} has no worker")


if __name__ == "__main__":
    main()
