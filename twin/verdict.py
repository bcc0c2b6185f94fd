"""The judging half of the gate: compares what a twin predicted with what the game showed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from twin.log import Log
from twin.replay import GOAL, OVER

type GoalFault = Literal["false_goal", "missed_win", "missed_game_over", "false_game_over"]


@dataclass(frozen=True)
class Verdict:
    """Covers one twin, source and facts, on the first `entries` entries of the log."""

    twin: str
    entries: int = 0
    hooks: tuple[str, ...] = ()  # the twin's optional functions, and any of hole, chance, skin and step_bar it calls
    mismatches: tuple[int, ...] = ()
    errors: Mapping[int, str] = field(default_factory=dict)
    parse_errors: tuple[int, ...] = ()
    goal_faults: Mapping[GoalFault, int] = field(default_factory=dict)  # the latest entry with each fault

    @property
    def clean(self) -> bool:
        return self.entries > 0 and not self.mismatches

    @property
    def takes_facts(self) -> bool:
        return not {"hole", "chance", "learn", "skin", "step_bar"}.isdisjoint(self.hooks)

    @property
    def transitions(self) -> int:
        return self.entries - 1

    @property
    def first_mismatch(self) -> int | None:
        return self.mismatches[0] if self.mismatches else None

    @property
    def error(self) -> str | None:
        return self.errors.get(self.mismatches[0]) if self.mismatches else None

    def failed(self, log: Log, error: str) -> "Verdict":
        """The twin gave no answer for the rest of the log."""
        mismatches = (*self.mismatches, *range(self.entries, len(log)))
        return replace(self, entries=len(log), mismatches=mismatches, errors={**self.errors, self.entries: error})

    def reopened(self, twin: str, start: int) -> "Verdict":
        """The verdict on the entries before `start`, for a twin that differs only from there on.

        No goal fault may lie past `start`, since it would hide any earlier one of its kind.
        """
        return replace(
            self,
            twin=twin,
            entries=start,
            mismatches=tuple(at for at in self.mismatches if at < start),
            errors={at: error for at, error in self.errors.items() if at < start},
            parse_errors=tuple(at for at in self.parse_errors if at < start),
        )

    def extended(self, log: Log, reply: Mapping[str, Any]) -> "Verdict":
        """Judges the predictions for the entries not yet covered. A reply of the wrong length raises ValueError."""
        errors = {int(index): str(text) for index, text in reply["errors"].items()}
        mismatches, faults = [], dict(self.goal_faults)
        rows = zip(log[self.entries :], reply["digests"], reply["flags"], strict=True)
        for index, (real, digest, flag) in enumerate(rows, self.entries):
            # The last winning board is evidence, like any other, and is not compared.
            if digest != real.digest and (real.phase != "won" or not digest):
                mismatches.append(index)
            elif real.cleared:
                if not flag & GOAL:
                    faults["missed_win"] = index
            elif flag & GOAL:
                faults["false_goal"] = index
            elif bool(flag & OVER) != (real.phase == "game_over"):
                faults["false_game_over" if flag & OVER else "missed_game_over"] = index
        return Verdict(
            self.twin,
            len(log),
            tuple(map(str, reply["hooks"])),
            (*self.mismatches, *mismatches),
            {**self.errors, **errors},
            (*self.parse_errors, *map(int, reply["parse_errors"])),
            faults,
        )
