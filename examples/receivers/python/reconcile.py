"""Copies into the inbox whatever the feed has and the inbox lacks. Run it hourly."""

import json
from contextlib import closing
from urllib.parse import urlencode

import api
import inbox


def main() -> None:
    query = {"type": "card.*", "limit": "200"}
    missed = 0
    with closing(inbox.connect()) as db:
        while True:
            page = api.get("/v1/webhook-events?" + urlencode(query))
            missed += sum(inbox.store(db, json.dumps(event)) for event in page["data"])
            if not page.get("next_cursor"):
                break
            query["cursor"] = page["next_cursor"]
    print(f"missed events: {missed}")


if __name__ == "__main__":
    main()
