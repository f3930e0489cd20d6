"""Verifies the webhook-signature header of a delivery."""

import base64
import hmac
import re
import time

from werkzeug.datastructures import Headers

TOLERANCE_S = 5 * 60


def key_of(secret: str) -> bytes:
    """Sursa's secrets are base64url, which stock Standard Webhooks libraries misread."""
    match = re.fullmatch(r"whsec_([\w+/-]+)=*", secret.strip(), re.ASCII)
    if not match:
        raise ValueError("a webhook secret is whsec_ followed by base64url")
    return base64.urlsafe_b64decode(match[1] + "=" * (-len(match[1]) % 4))


def verify(keys: list[bytes], headers: Headers, body: bytes) -> bool:
    """During a rotation there are two keys and two signatures: any match will do."""
    event_id = headers.get("webhook-id", "")
    timestamp = headers.get("webhook-timestamp", "")
    if not event_id or not re.fullmatch(r"[0-9]{1,12}", timestamp):
        return False
    if abs(time.time() - int(timestamp)) > TOLERANCE_S:
        return False

    signed = f"{event_id}.{timestamp}.".encode() + body
    right = [b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256")) for key in keys]
    # Bytes, because compare_digest raises on a string that is not ASCII.
    given = headers.get("webhook-signature", "").encode().split()
    return any(hmac.compare_digest(g, r) for g in given for r in right)
