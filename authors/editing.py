"""A new source from the present one: by a patch, or by undoing an edit."""

import re
from collections.abc import Sequence

from twin.errors import BadInputError
from twin.journal.twins import Version
from twin.prompts import phrase

BLOCK = re.compile(r"^<{5,}[^\n]*\n(.*?)\n?^={5,} *\n(.*?)\n?^>{5,}[^\n]*$", re.DOTALL | re.MULTILINE)


def patched(source: str, patch: str) -> str:
    patch = patch.replace("\r\n", "\n")
    blocks = BLOCK.findall(patch)
    if not blocks or len(blocks) != len(re.findall(r"^<{5,}", patch, re.MULTILINE)):
        raise BadInputError(phrase("no_blocks"))
    for number, (old, new) in enumerate(blocks, 1):
        if old and (count := source.count(old)) != 1:
            raise BadInputError(phrase("ambiguous_block", number=number, count=count, text=old))
        source = source.replace(old, new) if old else f"{source.rstrip()}\n{new}\n"
    return source


def previous_source(versions: Sequence[Version]) -> str:
    """Each undo steps one edit further back."""
    sources: list[str] = []
    for version in versions:
        if version.by != "facts":
            sources = sources[:-1] if version.why == "undo" else [*sources, version.source]
    if len(sources) < 2:
        raise BadInputError(phrase("nothing_to_undo"))
    return sources[-2]
