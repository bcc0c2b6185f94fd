import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twin.sandbox.base import TwinDiedError
from twin.sandbox.replies import decode
from twin.sandbox.worker.protocol import NESTING_LIMIT


@settings(derandomize=True, deadline=None, database=None)
@given(st.text('[]{}"\\u😀', max_size=9), st.integers(NESTING_LIMIT - 2, NESTING_LIMIT + 2))
def test_only_real_nesting_counts_whatever_the_strings_hold(text, depth):
    reply = text * 99
    for _ in range(depth):
        reply = {text: reply}
    line = json.dumps(reply).encode()
    if depth <= NESTING_LIMIT:
        assert decode(line) == reply
    else:
        with pytest.raises(TwinDiedError, match="nested"):
            decode(line)


@pytest.mark.parametrize("line", [b"", b"null", b'{"a": 1', b"\xff", b'{"a": %b}' % (b"9" * 9999)], ids=range(5))
def test_anything_but_an_object_is_garbage(line):
    with pytest.raises(TwinDiedError, match="garbled"):
        decode(line)


def test_half_a_surrogate_pair_becomes_printable():
    assert decode(b'{"a": "x\\ud800"}') == {"a": "x?"}
