"""The `external` author's end of a waiting run, for `twin tool` and `twin mcp`. It never names the game."""

from pathlib import Path
from typing import Any

from twin import prompts
from twin.authors.briefs import ensure_brief
from twin.authors.external import call_tool, unread
from twin.authors.reports import Report
from twin.authors.tools import parse_call
from twin.errors import BadInputError
from twin.evals.playing import find, holding, play_on
from twin.graph.result import Result, result_of
from twin.graph.run import Run


def current_brief(folder: Path) -> tuple[Report, Result]:
    with holding(find(folder)) as run:
        _catch_up(run)
        return _news(run, whole_wall=True)


def use_tool(folder: Path, name: str, args: Any) -> tuple[Report, Result]:
    """Calls a tool, and if that ends the turn, plays on to the next brief."""
    parse_call(name, args)
    with holding(find(folder)) as run:
        if _catch_up(run):  # the call was written against a brief that no longer stands
            news, result = _news(run, whole_wall=True)
            return Report(f"{prompts.phrase('moved_on')}\n\n{news.text}", news.pictures), result
        if run.history.stop:
            raise BadInputError(f"the run is not waiting for an author: its status is {run.history.stop['status']}")
        with run.exclusive():
            call_tool(run.bench, name, args)
            if run.history.authors_turn:
                ensure_brief(run.bench)
                run.save_result()
        if not run.history.authors_turn:
            play_on(run)
        return _news(run, whole_wall=False)


def _catch_up(run: Run) -> bool:
    """Plays on a run that was cut off between two briefs."""
    if run.settings.author != "external":
        raise BadInputError(f"this run's author is {run.settings.author}: resume it with --author external first")
    if run.history.stop or run.history.authors_turn:
        return False
    play_on(run)
    return True


def _news(run: Run, whole_wall: bool) -> tuple[Report, Result]:
    result = result_of(run.history)
    if result.status == "waiting":
        return unread(run.history, whole_wall), result
    last_reply = "" if whole_wall else unread(run.history).text
    return Report(f"{last_reply}\n\n{prompts.phrase('ended', **result.model_dump())}".strip()), result
