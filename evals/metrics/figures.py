"""The paper's measurements of one run, and of many pooled. docs/measurements.md defines each."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from twin.evals.metrics.hypotheses import Hypothesis, hypotheses_of
from twin.evals.metrics.shares import Share
from twin.evals.metrics.story import PROBES, Story
from twin.journal.result import Result, result_of

FORMAT = 1
FILENAME = "measurements.json"


class Figures(BaseModel):
    """Each title is the figure's name in tables."""

    against_humans: Share = Field(Share(), title="Actions on cleared levels, against humans'")
    probes: Share = Field(Share(), title="Actions that were probes")
    predicted: Share = Field(Share(), title="Committed predictions exact")
    predicted_first_seen: Share = Field(Share(), title="Exact on first-seen pairs")
    predicted_untaken: Share = Field(Share(), title="Exact on actions never taken")
    error_cells: Share = Field(Share(), title="Cells that hold 90% of that error")
    first_goal_right: Share = Field(Share(), title="First goal hypothesis right")
    goal_precision: Share = Field(Share(), title="Goal precision per action")
    goal_recall: Share = Field(Share(), title="Goal recall per action")

    @classmethod
    def pooled(cls, many: Sequence["Figures"]) -> "Figures":
        return cls(**{name: sum((getattr(one, name) for one in many), Share()) for name in cls.model_fields})

    def rows(self) -> list[tuple[str, Share]]:
        return [(field.title or name, getattr(self, name)) for name, field in Figures.model_fields.items()]


class Level(BaseModel):
    actions: int
    human: int | None
    cleared: bool


class Measurements(BaseModel):
    format: int = FORMAT
    result: Result
    figures: Figures
    levels: list[Level]
    hypotheses: list[Hypothesis]
    untaken_note: str = Field("", description="Why actions never taken were not measured.")


def measurements_of(story: Story) -> Measurements:
    """All that the journal can tell. Runs no twin and no game."""
    result, hypotheses = result_of(story), hypotheses_of(story)
    counts = zip_longest(range(result.levels), result.actions_per_level, story.opening.baselines[: result.levels])
    levels = [
        Level(actions=actions or 0, human=human, cleared=number < result.levels_completed)
        for number, (_, actions, human) in enumerate(counts)
    ]
    compared = [level for level in levels if level.cleared and level.human]
    committed = story.committed
    figures = Figures(
        against_humans=Share(count=sum(one.actions for one in compared), of=sum(one.human or 0 for one in compared)),
        probes=Share.among(step.purpose in PROBES for step in committed),
        predicted=Share.among(step.exact for step in committed),
        predicted_first_seen=Share.among(step.exact for step in committed if step.first_seen),
        first_goal_right=_first_goal_right(hypotheses, {step.level for step in committed if step.cleared}),
        goal_precision=Share.among(step.cleared for step in committed if step.called_win),
        goal_recall=Share.among(step.called_win for step in committed if step.cleared),
    )
    return Measurements(result=result, figures=figures, levels=levels, hypotheses=hypotheses)


def with_saved_untaken(measured: Measurements, folder: Path) -> Measurements:
    """Takes the two figures that need an engine from `twin measure`'s file, if that covers this very log."""
    try:
        saved = Measurements.model_validate_json((folder / FILENAME).read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError, ValidationError):
        return measured
    if (saved.format, saved.result.head) == (FORMAT, measured.result.head):
        measured.figures.predicted_untaken = saved.figures.predicted_untaken
        measured.figures.error_cells = saved.figures.error_cells
        measured.untaken_note = saved.untaken_note
    return measured


def _first_goal_right(hypotheses: list[Hypothesis], cleared: set[int]) -> Share:
    """A level cleared with no hypothesis counts against. One whose first is still open does not count."""
    fates = {hypothesis.level: hypothesis.fate for hypothesis in reversed(hypotheses)}
    settled = cleared | {level for level, fate in fates.items() if fate != "open"}
    return Share.among(fates.get(level) == "confirmed" for level in settled)
