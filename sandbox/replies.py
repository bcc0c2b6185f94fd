"""Decodes what a child wrote, which may be anything."""

import json

import numpy as np

from twin.sandbox.base import Message, TwinDiedError
from twin.sandbox.worker.protocol import GARBLED, NESTING_LIMIT

NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def decode(line: bytes) -> Message:
    if line.count(b"[") + line.count(b"{") > NESTING_LIMIT and _depth(line) > NESTING_LIMIT:
        raise TwinDiedError(f"The reply was nested too deeply (limit {NESTING_LIMIT} levels). Return flatter data.")
    try:
        reply = json.loads(line.decode("ascii"))
    except ValueError:
        raise TwinDiedError(GARBLED) from None
    if b"\\ud" in line or b"\\uD" in line:  # half a surrogate pair could be neither stored nor printed
        reply = json.loads(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))
    if not isinstance(reply, dict):
        raise TwinDiedError(GARBLED)
    return reply


def _depth(line: bytes) -> int:
    """Measured before decoding, so that neither the decoder nor any later walk can overflow the stack."""
    unescaped = line.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, NOT_STRUCTURE), np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~(quotes | np.logical_xor.accumulate(quotes))]
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    return int(steps.cumsum(dtype=np.int32).max(initial=0))
