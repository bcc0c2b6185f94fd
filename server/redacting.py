"""A journal with no credential in it. Format 1 kept a scorecard's cookies inside the chain."""

import json
from collections.abc import Iterator
from itertools import islice

from twin.journal.storage import Journal, Row, link


def public_rows(journal: Journal, start: int) -> Iterator[Row]:
    """The stored rows, or for a run that holds cookies, a chain of their own without them."""
    opening = next(journal.read())
    if "cookies" not in (opening.body["session"].get("card") or {}):
        return journal.read(start)
    return islice(_without_cookies(journal.read()), start, None)


def _without_cookies(rows: Iterator[Row]) -> Iterator[Row]:
    new_hashes: dict[str, str] = {}
    last = ""
    for row in rows:
        body = row.body
        if card := (body.get("session") or {}).get("card"):
            card["cookies"] = {}
        if "head" in body:
            body["head"] = new_hashes.get(body["head"], body["head"])
        text = json.dumps(body, separators=(",", ":"))
        last = new_hashes[row.hash] = link(last, row.kind, text)
        yield Row(row.seq, row.kind, text, last)
