"""Each version of the twin as a difference from the last."""

import difflib
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from os.path import commonprefix
from typing import NamedTuple

from twin.changes import Change
from twin.evals.metrics.story import Story
from twin.evals.report.halts import as_text
from twin.journal.entries import Json
from twin.looks import is_look

MAX_FACTS, FACT_WIDTH = 8, 180
MAX_DIFF_LINES = 1500
LOOK_NAMES = {"skin": "skin", "bar": "step bar", "mended": "mend", "memorised": "memorised patch"}


class Edit(NamedTuple):
    at: int
    by: str
    why: str
    summary: str
    diff: list[str]


def edits_of(story: Story) -> Iterator[Edit]:
    before, known, told = "", dict[str, object](), set[str]()
    for number, (version, change) in enumerate(zip(story.versions, story.twin_changes, strict=True)):
        lines = _diff(before, version.source)
        shown = lines if number else [f" {line}" for line in version.source.splitlines()]
        fitted = [line for row in change.changes or () if (line := _fitted_line(Change._make(row))) not in told]
        told.update(fitted)  # fitting afresh reports again what it had found before
        diff = shown[:MAX_DIFF_LINES] + _more(len(shown) - MAX_DIFF_LINES, "lines")
        if fitted:
            diff += ["@@ fitting @@", *fitted[:MAX_FACTS], *_more(len(fitted) - MAX_FACTS, "changes")]
        diff += _fact_lines(known, change.set, change.drop)
        yield Edit(version.at, version.by, version.why, _summary(lines, [*change.set, *change.drop]), diff)
        before = version.source
        known |= change.set
        for key in change.drop:
            del known[key]


def _summary(lines: list[str], keys: list[str]) -> str:
    if lines:
        signs = Counter(line[0] for line in lines)
        return f"+{signs['+']} \N{MINUS SIGN}{signs['-']}"
    kinds = Counter(next((name for kind, name in LOOK_NAMES.items() if is_look(key, kind)), "fact") for key in keys)
    return ", ".join(f"{name} \N{MULTIPLICATION SIGN}{count:,}" for name, count in kinds.items()) or "no change"


def _diff(before: str, after: str) -> list[str]:
    if before == after:
        return []
    return list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]


def _fitted_line(change: Change) -> str:
    cells = f", cells: {change.cells:,}" if change.cells else ""
    return f"*action {change.entry}, {change.kind} {_excerpt(change.name, 0)}".rstrip() + cells


def _fact_lines(known: Json, changed: Json, dropped: list[str]) -> list[str]:
    lines = []
    for key in islice(chain(changed, dropped), MAX_FACTS):
        texts = {sign: as_text(facts[key]) for sign, facts in (("-", known), ("+", changed)) if key in facts}
        alike = len(commonprefix([*texts.values()])) if len(texts) == 2 else 0  # noqa: RUF071 (not paths)
        start = alike - FACT_WIDTH // 3 if alike > FACT_WIDTH * 2 // 3 else 0  # so that the change is in view
        lines += [f"{sign}{_excerpt(key, 0)} = {_excerpt(text, start)}" for sign, text in texts.items()]
    more = len(changed) + len(dropped) - MAX_FACTS
    return ["@@ facts @@", *lines, *_more(more, "facts")] if lines else []


def _excerpt(text: str, start: int) -> str:
    end = start + FACT_WIDTH
    return f"{'…' if start else ''}{text[start:end]}{'…' if len(text) > end else ''}"


def _more(count: int, unit: str) -> list[str]:
    return [f"@@ {count:,} more {unit} @@"] if count > 0 else []
