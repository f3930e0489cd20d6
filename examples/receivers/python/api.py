"""Reads from Sursa's API."""

import json
import os
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def get(path: str) -> dict[str, Any] | None:
    """Returns None for a 404."""
    request = Request(os.environ["SURSA_API_URL"] + path)
    request.add_unredirected_header("Authorization", "Bearer " + os.environ["SURSA_API_KEY"])
    try:
        with urlopen(request, timeout=10) as response:
            body: dict[str, Any] = json.load(response)
            return body
    except HTTPError as error:
        if error.code == 404:
            return None
        raise
