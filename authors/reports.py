"""The verdict and the route, put into words and pictures. Briefs and tool replies share them."""

import json
from collections.abc import Mapping
from typing import Any

from twin import prompts
from twin.authors import views
from twin.authors.pictures import png
from twin.authors.role import Report
from twin.authors.workbench import Workbench
from twin.counterexamples import Counterexample, first_causes
from twin.frames import Action, Grid
from twin.goals import Candidate
from twin.sandbox.searcher import Search
from twin.verdict import GoalFault

SHOWN_EXAMPLES = 3
PICTURED_CELLS = 60  # a smaller mistake is plain from its crop


def verdict_report(bench: Workbench, frame_shown: int | None = None) -> Report:
    verdict, report = bench.verdict(), Report("")
    examples = [
        _example(bench, example, report.pictures, detailed=number == 0, frame_shown=frame_shown)
        for number, example in enumerate(bench.counterexamples()[:SHOWN_EXAMPLES])
    ]
    report.text = prompts.render(
        "parts/verdict",
        wrong=len(verdict.mismatches),
        entries=verdict.entries,
        follow_on=len(verdict.mismatches) - len(first_causes(verdict)),
        examples=examples,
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
        pictured = detailed and bench.settings.vision and example.wrong_cells >= PICTURED_CELLS
        if pictured:
            pictures.append(png(list(panels.values()), zoom=5))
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


def finding(
    actions: list[Action], purpose: str, search: Search | None, fault: str | None, goal_faults: Mapping[GoalFault, int]
) -> str:
    """What Plan found, in the words that the author reads."""
    unplanned = search and search.reachable is not None and not actions
    reachable = views.patch_list(search.reachable, 8) if search and search.reachable is not None and unplanned else ""
    values = {"search": search, "fault": fault, "goal_faults": goal_faults, "reachable": reachable}
    return prompts.render(
        "parts/finding", count=len(actions), actions=views.action_list(actions), purpose=purpose, **values
    )


def facts_line(bench: Workbench) -> str:
    return prompts.render("parts/facts", holes=_holes(bench), learned=_learned(bench), fault=bench.fitting_fault)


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
