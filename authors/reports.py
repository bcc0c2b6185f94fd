"""What the harness found, put into words: a dirty verdict, a search, and the facts that it filled in."""

from collections.abc import Mapping
from typing import Any

from twin import prompts
from twin.authors import views
from twin.authors.role import Report
from twin.authors.workbench import Workbench
from twin.changes import Change
from twin.counterexamples import Counterexample
from twin.frames import Action
from twin.goals import Candidate
from twin.sandbox.searcher import Search
from twin.verdict import GoalFault

SHOWN_EXAMPLES = 3
SHOWN_STATE = 400  # characters
SHOWN_FACTS = 12


def verdict_report(bench: Workbench) -> Report:
    verdict, examples = bench.verdict(), bench.counterexamples()[:SHOWN_EXAMPLES]
    text = prompts.render(
        "parts/verdict",
        wrong=len(verdict.mismatches),
        examples=[_example(bench, example, detailed=example is examples[0]) for example in examples],
    )
    return Report(text)


def _example(bench: Workbench, example: Counterexample, detailed: bool) -> dict[str, Any]:
    at, entry, predicted = example.at, bench.log[example.at], example.predicted
    values = vars(example) | {"action": entry.action, "level": entry.level, "beside": "", "crops": "", "state": ""}
    if predicted is not None:
        values["crops"] = views.differences([predicted, entry.frame], views.CROP_CELLS // (2 if detailed else 8))
        if not entry.starts:
            values["beside"] = views.beside(bench.log[at - 1].frame, predicted, entry.frame)
    if detailed and not entry.starts and "def parse" in bench.twin.source:
        values["state"] = evaluate(bench, f"state_at({at - 1})").strip()[:SHOWN_STATE]
    return values


def finding(
    actions: list[Action], purpose: str, search: Search | None, fault: str | None, goal_faults: Mapping[GoalFault, int]
) -> str:
    """What Plan found, in the words that the author reads."""
    return prompts.render(
        "parts/finding",
        actions=actions,
        listed=views.action_list,
        purpose=purpose,
        search=search,
        fault=fault,
        goal_faults=goal_faults,
        reachable=views.patch_list(search.reachable, 8) if search and search.reachable is not None else "",
    )


def fact_news(bench: Workbench) -> str:
    """The facts that have changed since the last brief, each with the entry that called for it."""
    by_kind: dict[str, dict[object, Change]] = {}
    for change in bench.history.conversation.untold_changes:
        if change.kind == "memorised" and change.entry not in bench.history.watch_list.entries:
            continue  # an unexplained region is memorised at every step, and would hide the frames that matter
        name = change.entry if change.kind in ("mended", "memorised") else change.name
        by_kind.setdefault(change.kind, {})[name] = change  # only the latest value of each
    kinds = {kind: list(changes.values()) for kind, changes in by_kind.items()}
    fit = bench.last_fit
    fault = fit.fault if fit.twin.id == bench.twin.id else None
    return prompts.render("parts/facts", kinds=kinds, most=SHOWN_FACTS, undetermined=fit.undetermined, fault=fault)


def evaluate(bench: Workbench, expression: str) -> str:
    """Prints an expression, in which `s` is the twin's latest state."""
    code = f"{'s = state_at(-1)' if 'state_at' not in expression else ''}\nprint({expression.strip()}\n)"
    return bench.lab.scratch(bench.twin, bench.log, code)


def candidate_lines(candidates: list[Candidate]) -> str:
    return "\n".join(f"- {why}: {views.action_list(actions, 30)}" for why, actions in candidates[:5])
