"""An engine is one running instance of a local game. It knows nothing of logs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from twin.errors import BadInputError
from twin.frames import Action
from twin.games.base import GameManual

type Answer = dict[str, Any]  # in the toolkit's words: frame, state, levels_completed, available_actions


class EngineError(Exception):
    """The game's own code failed, or took too long."""


@dataclass(frozen=True)
class About:
    """What is known of a game once it has loaded."""

    levels: int
    actions: tuple[int, ...]
    manual: GameManual | None = None
    id: str = ""  # where only loading the game tells its full id

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "About":
        manual = fields["manual"] and GameManual.from_json(fields["manual"])
        return cls(int(fields["levels"]), tuple(fields["actions"]), manual, str(fields["id"]))


class Engine(Protocol):
    about: About

    def step(self, action: Action) -> Answer:
        """The first action is the RESET that opens the game."""

    def close(self) -> None: ...


@contextmanager
def game_code() -> Iterator[None]:
    """Whatever is raised inside becomes an `EngineError` of one line."""
    try:
        yield
    except EngineError:
        raise
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, BadInputError) else f"{type(error).__name__}: {error}"
        raise EngineError(" ".join(cause.split())[:300]) from error
