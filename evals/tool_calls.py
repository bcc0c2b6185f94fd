"""The `external` author's end of a waiting run, for `twin tool` and `twin mcp`. It never names the game."""

from typing import Any

from twin.authors.external import call_tool, unread
from twin.authors.role import Report
from twin.authors.tools import TWIN_AUTHOR
from twin.errors import BadInputError
from twin.evals.playing import play_on
from twin.graph.run import Run
from twin.journal.copies import save_copies
from twin.journal.result import result_of
from twin.prompts import phrase


def current_brief(run: Run) -> Report:
    """For a reader who may have seen nothing yet."""
    _catch_up(run)
    news = _news(run, whole_wall=True)
    if run.history.conversation.turns and not run.history.standing.stop:
        recap = TWIN_AUTHOR.recap(run.bench)
        return Report(f"{recap.text}\n\n{news.text}", recap.pictures + news.pictures)
    return news


def use_tool(run: Run, name: str, args: Any) -> Report:
    """Calls a tool, and if that ends the turn, plays on to the next brief."""
    TWIN_AUTHOR.parse(name, args)
    if _catch_up(run):  # the call was written against a brief that no longer stands
        news = _news(run, whole_wall=True)
        return Report(f"{phrase('moved_on')}\n\n{news.text}", news.pictures)
    if stop := run.history.standing.stop:
        raise BadInputError(f"the run is not waiting for an author: its status is {stop.status}")
    call_tool(run.bench, TWIN_AUTHOR, name, args)
    if run.history.agenda.authors_turn:
        save_copies(run.history)
    else:
        play_on(run)
    return _news(run, whole_wall=False)


def _catch_up(run: Run) -> bool:
    """Plays on a run that was cut off between two briefs."""
    if run.settings.author != "external":
        raise BadInputError(f"this run's author is {run.settings.author}: resume it with --author external first")
    if run.history.standing.stop or run.history.agenda.authors_turn:
        return False
    play_on(run)
    return True


def _news(run: Run, whole_wall: bool) -> Report:
    if not run.history.standing.stop:
        return unread(run.history.conversation, whole_wall)
    last_reply = "" if whole_wall else unread(run.history.conversation).text
    return Report(f"{last_reply}\n\n{phrase('ended', **result_of(run.history).model_dump())}".strip())
