"""Reads from Sursa's API."""

import json
import os
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen


def get(path: str) -> dict[str, Any]:
    """Any answer but a 2xx raises HTTPError."""
    request = Request(os.environ["SURSA_API_URL"] + path)
    request.add_unredirected_header("Authorization", "Bearer " + os.environ["SURSA_API_KEY"])
    with urlopen(request, timeout=10) as response:
        body: dict[str, Any] = json.load(response)
        return body


def get_card(card_id: str) -> dict[str, Any] | None:
    """Returns a card as it is now, or None if Sursa no longer has it."""
    try:
        return get("/v1/cards/" + quote(card_id, safe=""))
    except HTTPError as error:
        if error.code != 404:
            raise
    # A wrong SURSA_API_URL gives 404 too, so believe it only if the feed is there.
    get("/v1/webhook-events?limit=1")
    return None
