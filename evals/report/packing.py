"""Packs data to travel inside a page, where it is Base64 and so can never be read as markup."""

import base64
import json
import zlib
from collections.abc import Iterable
from itertools import batched
from typing import Any

BATCH = 32  # items; the page inflates only the batches that are looked at


def deflated(raw: bytes) -> str:
    return base64.b64encode(zlib.compress(raw)).decode()


def packed_json(value: Any) -> str:
    return deflated(json.dumps(value, separators=(",", ":")).encode())


def packed_batches(items: Iterable[Any]) -> list[str]:
    return [packed_json(batch) for batch in batched(items, BATCH)]
