"""Each version of the twin as a difference from the last, with the counterexample that called for it."""

import difflib
import json
from itertools import chain, islice
from os.path import commonprefix
from typing import Any

from twin.evals.metrics.story import Story
from twin.journal.entries import Json

MAX_FACTS, FACT_WIDTH = 8, 180
MAX_DIFF_LINES = 1500


def edits_of(story: Story) -> list[dict[str, Any]]:
    edits, before, known = [], "", dict[str, Any]()
    for number, (version, change) in enumerate(zip(story.versions, story.twin_changes, strict=True)):
        changed, dropped = change.set, change.drop
        lines = _diff(before, version.source)
        shown = lines if number else [f" {line}" for line in version.source.splitlines()]
        shown = shown[:MAX_DIFF_LINES] + _more(len(shown) - MAX_DIFF_LINES, "lines")
        edits.append(
            {
                "at": version.at,
                "by": version.by,
                "why": version.why,
                "cause": _cause(story, version.at) if number else "start",
                "added": sum(line[0] == "+" for line in lines),
                "removed": sum(line[0] == "-" for line in lines),
                "facts": len(changed) + len(dropped),
                "diff": [*shown, *_fact_lines(known, changed, dropped)],
            }
        )
        before = version.source
        known |= changed
        for key in dropped:
            del known[key]
    return edits


def _cause(story: Story, at: int) -> str:
    """Play halts at the first surprise, so an edit answers the last action before it."""
    if not at:
        return "opening"
    step = story.steps[at - 1]
    if step.cleared:
        return "new_level" if step.exact else "missed_win"
    if step.mismatch:
        return "mismatch"
    return "false_goal" if step.called_win else "no_route"


def _diff(before: str, after: str) -> list[str]:
    if before == after:
        return []
    return list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]


def _fact_lines(known: Json, changed: Json, dropped: list[str]) -> list[str]:
    lines = []
    for key in islice(chain(changed, dropped), MAX_FACTS):
        texts = {sign: _text(facts[key]) for sign, facts in (("-", known), ("+", changed)) if key in facts}
        alike = len(commonprefix([*texts.values()])) if len(texts) == 2 else 0  # noqa: RUF071 (not paths)
        start = alike - FACT_WIDTH // 3 if alike > FACT_WIDTH * 2 // 3 else 0  # so that the change is in view
        lines += [f"{sign}{_excerpt(key, 0)} = {_excerpt(text, start)}" for sign, text in texts.items()]
    more = len(changed) + len(dropped) - MAX_FACTS
    return ["@@ facts @@", *lines, *_more(more, "facts")] if lines else []


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _excerpt(text: str, start: int) -> str:
    return "…" * bool(start) + text[start : start + FACT_WIDTH] + "…" * (len(text) > start + FACT_WIDTH)


def _more(count: int, unit: str) -> list[str]:
    return [f"@@ {count:,} more {unit} @@"] * (count > 0)
