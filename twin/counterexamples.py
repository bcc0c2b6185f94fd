"""Turns a dirty verdict into a few counterexamples, ranked by how much mending each would buy."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from twin.frames import Grid
from twin.log import Log
from twin.verdict import Verdict

MAX_CAUSES = 64
EVIDENCE_WINDOW = 400

type Kind = Literal["wrong_step", "hidden_state", "crash", "parse"]


@dataclass(frozen=True)
class Counterexample:
    """The earliest of a group of failures with the same kind, action and colours around the wrong cells."""

    at: int
    kind: Kind
    predicted: Grid | None
    error: str | None
    wrong_cells: int
    alike: tuple[int, ...]  # the rest of the group
    outcomes: int  # how many different things the game did across the group
    evidence: int  # correctly predicted steps in which this action changed these colours
    conflicts_with: int | None  # an entry with the same frame and action, and another result
    diverges_from: int | None = None  # as that, in another attempt that was the same from its first frame on
    looks_random: bool = False  # chance is a likelier cause of that than a state that outlives RESET


def first_causes(verdict: Verdict) -> list[int]:
    """A twin that is wrong tends to stay wrong, so only a crash, or a failure that follows a match, counts."""
    wrong = set(verdict.mismatches)
    causes = [at for at in verdict.mismatches if at - 1 not in wrong or at in verdict.errors]
    return causes[:MAX_CAUSES]


def rank(verdict: Verdict, log: Log, predicted: Mapping[int, Grid]) -> list[Counterexample]:
    """`predicted` holds the twin's frames at the first causes. The earliest failure leads, as it may cause the rest."""
    conflicts = _conflicts(log)
    divergences = {} if "chance" in verdict.hooks else _divergences(log, "reset" in verdict.hooks)
    groups: dict[tuple[Kind, int, str | frozenset[int]], list[int]] = defaultdict(list)
    for at in first_causes(verdict):
        kind: Kind = "hidden_state" if at in conflicts or at in divergences else "wrong_step"
        if at in verdict.parse_errors or (log[at].starts and at not in verdict.errors):
            kind = "parse"
        elif at in verdict.errors:
            kind = "crash"
        context: str | frozenset[int] = verdict.errors.get(at, "")
        if not context and at in predicted:
            context = frozenset(log[at if kind == "parse" else at - 1].frame[predicted[at] != log[at].frame].tolist())
        groups[kind, log[at].action.id * (kind != "parse"), context].append(at)
    backed = _changes_predicted(verdict, log)
    found = []
    for (kind, action, context), (at, *alike) in groups.items():
        shown = [index for index in (at, *alike) if index in predicted]
        outcomes = {log[index].frame[predicted[index] != log[index].frame].tobytes() for index in shown}
        evidence = sum(context <= colours for colours in backed[action]) if isinstance(context, frozenset) else 0
        wrong_cells = int((predicted[at] != log[at].frame).sum()) if at in predicted else 0
        error = verdict.errors.get(at)
        details = wrong_cells, tuple(alike), max(len(outcomes), 1), evidence, conflicts.get(at)
        found.append(Counterexample(at, kind, predicted.get(at), error, *details, *divergences.get(at, (None, False))))
    return sorted(found, key=lambda example: (example.at != verdict.first_mismatch, -_weight(example), example.at))


def _weight(example: Counterexample) -> float:
    return (1 + len(example.alike)) * (1 + math.log(example.outcomes)) * (1 + 1 / (1 + example.evidence))


def _conflicts(log: Log) -> dict[int, int]:
    results: dict[object, dict[str, int]] = defaultdict(dict)
    conflicts = {}
    for at in range(1, len(log)):
        if not log[at].starts:
            seen = results[log[at - 1].digest, log[at].action]
            if other := next((index for digest, index in seen.items() if digest != log[at].digest), None):
                conflicts[at] = other
            seen[log[at].digest] = at
    return conflicts


def _divergences(log: Log, has_reset: bool) -> dict[int, tuple[int, bool]]:
    """Where two attempts that were alike from their first frames on part ways: the other entry, and if it looks random.

    No log can tell chance from hidden state. It looks random if a result came back after another, or despite `reset`.
    """
    histories: dict[object, int] = {}  # each numbered by the entry that first completed it
    takers: dict[object, list[int]] = defaultdict(list)  # the entries that took an action after a history
    history = 0
    for at, entry in enumerate(log):
        if entry.starts or not at:
            history = histories.setdefault((entry.level, entry.digest), at)
        else:
            takers[history, entry.action].append(at)
            history = histories.setdefault((history, entry.action, entry.digest), at)
    found = {}
    for entries in takers.values():
        results = {log[at].digest: at for at in entries}
        if len(results) > 1:
            came_back = sum(log[a].digest != log[b].digest for a, b in pairwise(entries)) >= len(results)
            for at in entries:
                other = next(other for digest, other in results.items() if digest != log[at].digest)
                found[at] = other, has_reset or came_back
    return found


def _changes_predicted(verdict: Verdict, log: Log) -> dict[int, list[frozenset[int]]]:
    wrong, backed = set(verdict.mismatches), defaultdict(list)
    for at in range(max(len(log) - EVIDENCE_WINDOW, 1), len(log)):
        if at not in wrong and not log[at].starts:
            before = log[at - 1].frame
            backed[log[at].action.id].append(frozenset(np.unique(before[before != log[at].frame]).tolist()))
    return backed
