"""A twin as files: its source, and beside it the facts that a run saved."""

import json
import tokenize
from pathlib import Path

from twin.errors import BadInputError
from twin.version import MAX_FACTS_BYTES, MAX_SOURCE_BYTES, Twin


def source_bytes(twin: Twin) -> bytes:
    return twin.source.encode(errors="replace")


def facts_bytes(twin: Twin) -> bytes:
    return f'{{"format":2,"facts":{twin.facts_json}}}'.encode()


def read_twin(path: Path) -> Twin:
    facts_path = path.with_name(f"{path.stem}.facts.json")
    for file, limit in ((path, MAX_SOURCE_BYTES), (facts_path, 2 * MAX_FACTS_BYTES)):
        if file.is_file() and (size := file.stat().st_size) > limit:
            raise BadInputError(f"{file} is {size:,} bytes, and the limit is {limit:,}")
    try:
        with tokenize.open(path) as text:  # as Python itself would read it
            source = text.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise BadInputError(f"cannot read the twin {path}: {error.strerror}") from None
    except (SyntaxError, UnicodeError):
        raise BadInputError(f"the twin {path} is not UTF-8 text") from None
    try:
        facts = dict(json.loads(facts_path.read_bytes())["facts"]) if facts_path.is_file() else {}
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise BadInputError(f"{facts_path} is not a facts file that a run wrote: {error!r:.100}") from None
    return Twin(source, facts)
