"""The goal hypotheses that a run played for, and what became of each."""

import re
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel, Field

from twin.evals.metrics.story import Step, Story
from twin.journal.entries import TWINS_GOAL, UNTRIED

PREDICATE = re.compile(r"^(?:def goal_reached\b|goal_reached *=).*?(?=^[^\s)]|\Z)", re.DOTALL | re.MULTILINE)

type Fate = Literal["confirmed", "refuted", "overtaken", "dropped", "open"]


class Hypothesis(BaseModel):
    level: int
    what: str
    predicate: str = Field(description="The source of goal_reached, where that is what was played for.")
    first: int = Field(description="The first action taken for it.")
    last: int
    actions: int = 0
    fate: Fate = "open"


def hypotheses_of(story: Story) -> list[Hypothesis]:
    """Probes and repairs along the way do not end a hypothesis: only its test, a rival or the level's end does."""
    found: list[Hypothesis] = []
    for step in story.committed:
        held = found[-1] if found and found[-1].fate == "open" else None
        if step.called_win or (step.purpose in ("goal", "candidate") and step.why != UNTRIED):
            what = step.why if step.purpose in ("goal", "candidate") and step.why else TWINS_GOAL
            predicate = _predicate(story.versions[step.version].source) if what == TWINS_GOAL else ""
            if held and (held.what, held.predicate) != (what, predicate):
                held.fate, held = "dropped", None
            if not held:
                held = Hypothesis(level=step.level, what=what, predicate=predicate, first=step.n, last=step.n)
                found.append(held)
            held.last, held.actions, held.fate = step.n, held.actions + 1, _fate(step)
        elif held and step.cleared:
            held.fate = "overtaken"
    return found


def _fate(step: Step) -> Fate:
    """A wrong frame blames the dynamics: the state that was thought to win was never reached."""
    if step.called_win or step.ends_route:
        return "confirmed" if step.cleared else "refuted" if step.exact else "open"
    return "overtaken" if step.cleared else "open"


@lru_cache(maxsize=8)
def _predicate(source: str) -> str:
    return "".join(PREDICATE.findall(source)[-1:]).strip()
