"""The verdict and the route, put into words and pictures. Briefs and tool replies share them."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from twin import prompts
from twin.authors import views
from twin.authors.pictures import png
from twin.authors.routes import Route, goal_faults
from twin.authors.workbench import Workbench
from twin.counterexamples import Counterexample, first_causes
from twin.frames import Grid
from twin.goals import Candidate

SHOWN_EXAMPLES = 3
PICTURED_CELLS = 60  # a smaller mistake is plain from its crop
GREY = 3


@dataclass
class Report:
    text: str
    pictures: list[str] = field(default_factory=list)


def verdict_report(bench: Workbench, worse_than: int | None = None, frame_shown: int | None = None) -> Report:
    verdict, report = bench.verdict(), Report("")
    examples = [
        _example(bench, example, report.pictures, detailed=number == 0, frame_shown=frame_shown)
        for number, example in enumerate(bench.counterexamples()[:SHOWN_EXAMPLES])
    ]
    report.text = prompts.render(
        "parts/verdict",
        worse=worse_than,
        wrong=len(verdict.mismatches),
        entries=verdict.entries,
        follow_on=len(verdict.mismatches) - len(first_causes(verdict)),
        examples=examples,
        holes=_holes(bench),
        learned=_learned(bench),
        fitting_fault=bench.fitting_fault,
    )
    return report


def _example(
    bench: Workbench, example: Counterexample, pictures: list[str], detailed: bool, frame_shown: int | None
) -> dict[str, Any]:
    at, entry = example.at, bench.log[example.at]
    values = vars(example) | {"action": entry.action, "level": entry.level, "frames": len(entry.animation) + 1}
    values |= {"alike": " ".join(f"#{index}" for index in example.alike[:10]), "change": "", "diff": "", "rows": ""}
    if example.predicted is not None:
        panels = mismatch_panels(bench, at, example.predicted)
        pictured = detailed and bench.vision and example.wrong_cells >= PICTURED_CELLS
        pictures += [png(list(panels.values()), zoom=5)] if pictured else []
        diff = views.differences(list(panels.values()), views.CROP_CELLS // (1 if detailed else 4))
        values |= {"panels": " | ".join(panels), "diff": diff, "pictured": pictured}
    if not entry.starts:
        values["change"] = views.changes(bench.log[at - 1].frame, entry.frame)
    elif detailed and example.kind == "parse" and example.error and at != frame_shown:
        values["rows"] = views.rows([entry.frame])
    return values


def mismatch_panels(bench: Workbench, at: int, predicted: Grid) -> dict[str, Grid]:
    before = {} if bench.log[at].starts else {"before": bench.log[at - 1].frame}
    return {**before, "twin": predicted, "real": bench.log[at].frame}


def route_report(bench: Workbench, route: Route, playing: bool = False, with_candidates: bool = False) -> Report:
    reachable, pictures = "", []
    if route.search and route.search.reachable is not None and not route.actions:
        reachable = views.patch_list(route.search.reachable, 8) or "none"
        frame = bench.log[-1].frame
        veil = (np.indices(frame.shape).sum(0) % 2 == 0) & (route.search.reachable == 0)
        pictures = [png([np.where(veil, GREY, frame)], zoom=6)] * bench.vision
    text = prompts.render(
        "parts/route",
        route=route,
        search=route.search,
        actions=views.action_list(route.actions),
        goal_faults=goal_faults(bench),
        reachable=reachable,
        candidates=candidate_lines(bench.candidates()) if with_candidates else "",
        holes=_holes(bench),
        learned=_learned(bench),
        fitting_fault=bench.fitting_fault,
        vision=bench.vision,
        playing=playing,
    )
    return Report(text, pictures)


def description(bench: Workbench) -> str:
    """The twin's own view of the latest state."""
    if "describe" not in bench.verdict().hooks or not bench.verdict().clean:
        return ""
    return bench.lab.scratch(bench.twin, bench.log, "print(describe(state_at(-1)))").rstrip()


def candidate_lines(candidates: list[Candidate]) -> str:
    return "\n".join(f"- {why}: {views.action_list(actions, 30)}" for why, actions in candidates[:5])


def _holes(bench: Workbench) -> str:
    """Those that have left their guess, each with its level if it has one."""
    named = [(*json.loads(key)[1:], value) for key, value in bench.twin.holes.items()]
    return ", ".join(f"{name}{'' if level is None else [level]}={value}" for name, level, value in named[-16:])[:400]


def _learned(bench: Workbench) -> str:
    """How many facts `learn` has recorded, and the latest that are not rows of a map."""
    holes = bench.twin.holes
    learned = {key: value for key, value in bench.twin.facts.items() if key not in holes}
    latest = [f"{key}={value!r:.60}" for key, value in learned.items() if not key.startswith('["map", ')][-4:]
    return "; ".join([f"{len(learned)} in all", *latest]) if learned else ""
