"""Runs the receiver that KIND names: its web process, or with the argument "worker" its worker."""

import json
import logging
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import inboxes
import inline
import queues
from common import is_signed, keep_sweeping
from parts import Receiver


def serve(receiver: Receiver) -> None:
    if receiver.sweep:
        keep_sweeping(receiver.sweep)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"]))
            self.send_response_only(self.accept(body) if is_signed(self.headers.get, body) else 400)
            self.end_headers()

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
