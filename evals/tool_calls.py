"""The `external` author's end of a waiting run, for `twin tool` and `twin mcp`. It never names the game."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from twin.authors.desk import Desk
from twin.authors.external import call_tool, unread
from twin.authors.role import Report, Role
from twin.authors.tools import TWIN_AUTHOR
from twin.errors import BadInputError, StopRunError
from twin.evals.baselines.models import ROLES, ModelPlayer
from twin.evals.playing import play_on
from twin.graph import runs
from twin.graph.run import Run
from twin.journal.copies import save_copies
from twin.journal.result import result_of
from twin.prompts import phrase


@contextmanager
def opened(folder: Path) -> Iterator[Run]:
    """Holds the run, and with it one sandbox for all calls."""
    with nameless(folder.resolve()):
        found = runs.find(folder)
    with nameless(found.folder, found.history.opening.game_id), found as run:
        if run.settings.author != "external":
            raise BadInputError(f"this run's author is {run.settings.author}: resume it with --author external first")
        yield run


@contextmanager
def nameless(folder: Path, game_id: str = "") -> Iterator[None]:
    """Takes the game's name out of an error on its way to the author."""
    try:
        yield
    except BadInputError as error:
        raise BadInputError(_without_name(str(error), folder, game_id)) from None
    except StopRunError as error:
        raise StopRunError(error.status, _without_name(error.reason, folder, game_id)) from None


def role_of(run: Run) -> Role[Any]:
    return TWIN_AUTHOR if run.history.player == "twin" else ROLES[run.history.player]


def manual_of(run: Run) -> str:
    return role_of(run).manual(_desk(run))


def reason_of(run: Run) -> str:
    """Why the run stopped, if it has."""
    stop = run.history.standing.stop
    return _without_name(stop.reason, run.folder, run.history.opening.game_id) if stop else ""


def current_brief(run: Run) -> Report:
    """For a reader who may have seen nothing yet."""
    _catch_up(run)
    news = _news(run, whole_wall=True)
    if run.history.conversation.turns and not run.history.standing.stop:
        recap = role_of(run).recap(_desk(run))
        return Report(f"{recap.text}\n\n{news.text}", recap.pictures + news.pictures)
    return news


def use_tool(run: Run, name: str, args: Any) -> Report:
    """Calls a tool, and if that ends the turn, plays on to the next brief."""
    role_of(run).parse(name, args)
    if _catch_up(run):  # the call was written against a brief that no longer stands
        news = _news(run, whole_wall=True)
        return Report(f"{phrase('moved_on')}\n\n{news.text}", news.pictures)
    if stop := run.history.standing.stop:
        raise BadInputError(f"the run is not waiting for an author: its status is {stop.status}")
    call_tool(_desk(run), role_of(run), name, args)
    if run.history.agenda.authors_turn:
        save_copies(run.history)
    else:
        play_on(run)
    return _news(run, whole_wall=False)


def _desk(run: Run) -> Desk:
    return run.bench if run.history.player == "twin" else ModelPlayer(run).desk


def _catch_up(run: Run) -> bool:
    """Plays on a run that was cut off between two briefs."""
    if run.history.standing.stop or run.history.agenda.authors_turn:
        return False
    play_on(run)
    return True


def _news(run: Run, whole_wall: bool) -> Report:
    if not run.history.standing.stop:
        return unread(run.history.conversation, whole_wall)
    last_reply = "" if whole_wall else unread(run.history.conversation).text
    ending = phrase("ended", **result_of(run.history).model_dump() | {"reason": reason_of(run)})
    return Report(f"{last_reply}\n\n{ending}".strip())


def _without_name(text: str, folder: Path, game_id: str) -> str:
    """Paths go too: a sweep names each run's folder after its game, and a game's own folder does likewise."""
    text = re.sub(r"(?<![\w:/])/[^\s:,;'\"]+", "[path]", text.replace(str(folder), "[path]"))
    words = [word for word in re.findall(r"[^\W_]+", game_id) if len(word) > 2]
    for name in filter(None, [game_id, *words]):
        text = re.sub(re.escape(name), "[game]", text, flags=re.IGNORECASE)
    return text.replace(f"run {folder.name} ", "run [path] ")
