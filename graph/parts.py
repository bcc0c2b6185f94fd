"""A user's own model, author or game, given as an object or as an import path, `package.module:name`.

A run stores each part's path, so that any process can go on. An object has none, and must be handed in again.
"""

import inspect
import pkgutil
import re
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from twin.authors.desk import Desk
from twin.errors import BadInputError, StopRunError
from twin.games.own import IMPORT_PATH
from twin.journal.entries import TWINS_GOAL, Aim, Reply

NO_PATH = ""
METHODS = {"model": "bind_tools", "author": "turn"}  # by which each part is known


def is_import_path(text: str) -> bool:
    return bool(IMPORT_PATH.fullmatch(text))


def names_a_module(model: str) -> bool:
    """Whether a model's name is an import path. `anthropic:NAME` and `qwen3:latest` have the same form."""
    if not is_import_path(model):
        return False
    from langchain.chat_models.base import _BUILTIN_PROVIDERS  # LangChain has no public list

    module = model.partition(":")[0]
    if module in _BUILTIN_PROVIDERS:
        return False
    package = module.partition(".")[0]
    if package in sys.modules:
        return True
    found = find_spec(package) or PathFinder.find_spec(package, [str(Path.cwd())])
    return bool(found and (found.origin or package != module))  # any folder would pass for a package with no code


def name_of(given: Any) -> str:
    named = given if hasattr(given, "__qualname__") else type(given)
    return re.sub(r"[^\w.:]", "", f"{named.__module__}:{named.__qualname__}")  # as in <locals>


def load(part: str, path: str, objects: dict[str, Any]) -> Any:
    """A class or a function is called with no arguments, to make the part."""
    given = _imported(part, path) if path else handed_in(part, objects)
    made = given() if inspect.isclass(given) or inspect.isroutine(given) else given
    if not hasattr(made, METHODS[part]):
        raise BadInputError(f"{path or name_of(given)} is no {part}: it has no method {METHODS[part]}")
    return made


def handed_in(part: str, objects: dict[str, Any]) -> Any:
    if part not in objects:
        raise BadInputError(f"this run's {part} was given as an object: hand it in again, as twin.resume({part}=...)")
    return objects[part]


def _imported(part: str, path: str) -> Any:
    """The working folder is searched too, as it is by `python -m`."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:
        raise BadInputError(f"{part} {path} cannot be imported: {type(error).__name__}: {error}") from error


class OwnAuthor:
    """Does the bookkeeping for an author that has only `turn`."""

    def __init__(self, author: Any) -> None:
        self._author = author
        self.plans_for_itself = bool(getattr(author, "plans_for_itself", False))

    def turn(self, desk: Desk) -> None:
        from twin.authors.caps import MAX_TURNS_WITHOUT_ACTION  # slow to load, and every command loads this file

        history, conversation = desk.history, desk.history.conversation
        turns, idle = conversation.turns, conversation.turns_since_action
        if idle >= MAX_TURNS_WITHOUT_ACTION:
            raise StopRunError("blocked", f"the author took {idle} turns without reaching an action")
        self._author.turn(desk)
        if conversation.brief and conversation.turns == turns:  # it keeps no record of its own
            history.record(Reply("", [], conversation.brief.wall, {}))
            if history.agenda.authors_turn:
                history.record(Aim("goal", TWINS_GOAL))
