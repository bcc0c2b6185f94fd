"""The paper's measurements of one run, and of many pooled. docs/measurements.md defines each."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from math import ceil
from pathlib import Path
from statistics import StatisticsError, correlation
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from twin.evals.metrics.hypotheses import Hypothesis, hypotheses_of
from twin.evals.metrics.shares import Ratio, Share
from twin.evals.metrics.story import PROBES, Step, Story
from twin.journal.result import Result, result_of

FORMAT = 1
FILENAME = "measurements.json"
PAPER = {
    "fewer_than_humans": "88.3% (158 / 179)",
    "probes": "7.1%",
    "predicted_first_seen": "79%",
    "predicted_untaken": "about 70%",
    "labels": "65 to 1",
    "first_goal_right": "87.2%",
    "goal_precision": "21.4%",
    "goal_recall": "77.1%",
}
PAPER_CORRELATION = 0.77
FEWEST_GAMES = 3  # any two points lie on a line


class Row(NamedTuple):
    title: str
    share: Share
    paper: str


class Figures(BaseModel):
    """Each title is the figure's name in tables."""

    against_humans: Share = Field(Share(), title="Actions on cleared levels, against humans'")
    fewer_than_humans: Share = Field(Share(), title="Levels cleared in fewer actions than humans")
    probes: Share = Field(Share(), title="Actions that were probes")
    predicted: Share = Field(Share(), title="Committed predictions exact")
    predicted_first_seen: Share = Field(Share(), title="Exact on first-seen pairs")
    predicted_cells: Share = Field(Share(), title="Changed cells predicted on those")
    predicted_untaken: Share = Field(Share(), title="Exact on actions never taken")
    error_cells: Share = Field(Share(), title="Cells that hold 90% of that error")
    labels: Ratio = Field(Ratio(), title="Dynamics labels to goal labels")
    refutations: Ratio = Field(Ratio(), title="Refutations of dynamics to those of the goal")
    first_goal_right: Share = Field(Share(), title="First goal hypothesis right")
    goal_precision: Share = Field(Share(), title="Goal precision per action")
    goal_recall: Share = Field(Share(), title="Goal recall per action")
    false_goals_early: Share = Field(Share(), title="False goal claims in a level's first third")
    false_goals_midway: Share = Field(Share(), title="False goal claims in its second third")
    false_goals_late: Share = Field(Share(), title="False goal claims in its last third")
    plan_success: Share = Field(Share(), title="Plans for the goal that cleared the level")

    @classmethod
    def pooled(cls, many: Sequence["Figures"]) -> "Figures":
        return cls(**{name: sum((getattr(one, name) for one in many), nothing) for name, nothing in cls()})

    def table(self) -> list[Row]:
        return [Row(Figures.model_fields[name].title or name, share, PAPER.get(name, "")) for name, share in self]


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
    committed, thirds = story.committed, _thirds_of_false_goals(story.steps)
    figures = Figures(
        against_humans=Share(count=sum(one.actions for one in compared), of=sum(one.human or 0 for one in compared)),
        fewer_than_humans=Share.among(one.actions < (one.human or 0) for one in compared),
        probes=Share.among(step.purpose in PROBES for step in committed),
        predicted=Share.among(step.exact for step in committed),
        predicted_first_seen=Share.among(step.exact for step in committed if step.first_seen),
        predicted_cells=Share(count=story.foresight.predicted_cells, of=story.foresight.changed_cells),
        labels=Ratio(count=len(story.steps), of=sum(step.cleared for step in story.steps)),
        refutations=Ratio(
            count=sum(step.mismatch and not step.cleared for step in committed),
            of=sum(map(_refutes_goal, committed)),
        ),
        first_goal_right=_first_goal_right(hypotheses, {step.level for step in committed if step.cleared}),
        goal_precision=Share.among(step.cleared for step in committed if step.called_win),
        goal_recall=Share.among(step.called_win for step in committed if step.cleared),
        false_goals_early=Share.among(third == 1 for third in thirds),
        false_goals_midway=Share.among(third == 2 for third in thirds),
        false_goals_late=Share.among(third == 3 for third in thirds),
        plan_success=Share.among(step.cleared for step in committed if _ends_plan(step)),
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


def goal_plan_correlation(runs: Sequence[Measurements]) -> float | None:
    """Pearson's, over games, of goal precision with plan success. A game's seeds are pooled first."""
    by_game = defaultdict(list)
    for run in runs:
        by_game[run.result.game_id].append(run.figures)
    games = [game for game in map(Figures.pooled, by_game.values()) if game.goal_precision.of and game.plan_success.of]
    precisions = [game.goal_precision.share or 0 for game in games]
    successes = [game.plan_success.share or 0 for game in games]
    try:
        return correlation(precisions, successes) if len(games) >= FEWEST_GAMES else None
    except StatisticsError:  # one of the two is the same in every game
        return None


def _refutes_goal(step: Step) -> bool:
    """A false claim on a wrong frame blames the dynamics, since the state that was thought to win was never reached."""
    return not step.called_win if step.cleared else step.called_win and step.exact


def _ends_plan(step: Step) -> bool:
    return step.purpose == "goal" and (step.cleared or step.mismatch or step.called_win or step.ends_route)


def _thirds_of_false_goals(steps: list[Step]) -> list[int]:
    """1, 2 or 3 for each false claim, by the actions of its level. One that was never cleared has no known length."""
    thirds, start, claims = [], 0, list[int]()
    for step in steps:
        if step.cleared:
            thirds += [ceil(3 * (n - start) / (step.n - start)) for n in claims]
            start, claims = step.n, []
        elif step.called_win:
            claims.append(step.n)
    return thirds


def _first_goal_right(hypotheses: list[Hypothesis], cleared: set[int]) -> Share:
    """A level cleared with no hypothesis counts against. One whose first is still open does not count."""
    fates = {hypothesis.level: hypothesis.fate for hypothesis in reversed(hypotheses)}
    settled = cleared | {level for level, fate in fates.items() if fate != "open"}
    return Share.among(fates.get(level) == "confirmed" for level in settled)
