"""A run's settings. `Settings` is what a server's callers may choose; `Context` adds paths and endpoints."""

import os
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from platformdirs import user_data_path
from pydantic import ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from twin.authors.chat.settings import ChatSettings
from twin.authors.settings import BenchSettings
from twin.errors import BadInputError
from twin.sandbox import choose_sandbox

FIXED_AT_START = ("player", "online", "competition", "seed")
NOT_STORED = ("out", "runs_dir", "twin", "journal_url", "card")


class Settings(BenchSettings):
    author: Literal["auto", "model", "external", "builtin"] = Field(
        "auto", description="Who writes the twin. auto is model when OPENAI_API_KEY is set, else builtin."
    )
    sandbox: Literal["auto", "local", "e2b"] = Field(
        "auto", description="Where the twin runs. auto is e2b when E2B_API_KEY is set, else local."
    )
    max_actions: int | None = Field(None, ge=0, description="Actions in the whole game. No limit by default.")
    max_level_actions: int | None = Field(
        None, ge=0, description="Actions on one level. By default five times the human baseline, or 300 with none."
    )
    max_seconds: float | None = Field(None, gt=0, description="Wall-clock time for the game. No limit by default.")
    seed: int = Field(0, description="Seeds the builtin author and local games.")
    online: bool = Field(False, description="Play live on the ARC service, on a scorecard.")
    competition: bool = Field(False, description="Play online in competition mode.")


class Context(Settings, ChatSettings):
    model_config = ConfigDict(extra="forbid")

    player: Literal["twin", "direct", "coding", "random"] = Field(
        "twin", description="Twin, or a baseline with no twin."
    )
    games_dir: Path | None = Field(None, description="A folder of games.")
    out: Path | None = Field(None, description="The run's folder. By default a new one in runs_dir.")
    runs_dir: Path = Path("runs")
    twin: Path | None = Field(None, description="The twin to start from.")
    journal_url: str | None = Field(None, repr=False, description="Postgres, in place of SQLite in the run's folder.")
    card: dict[str, Any] | None = Field(None, repr=False, description="A scorecard that a sweep shares.")

    @field_validator("twin")
    @classmethod
    def _is_for_twin(cls, path: Path | None, others: ValidationInfo) -> Path | None:
        if path and others.data.get("player", "twin") != "twin":
            raise ValueError("a baseline has no twin")
        return path

    @field_validator("journal_url")
    @classmethod
    def _is_postgres(cls, url: str | None) -> str | None:
        if url and not re.match(r"postgres(ql)?(\+\w+)?://", url):
            raise ValueError("must be a URL that begins with postgresql://")
        return url

    @classmethod
    def of(cls, **settings: Any) -> "Context":
        """None leaves a setting unset."""
        try:
            return cls(**{name: value for name, value in settings.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            raise BadInputError(f"setting {problem['loc'][0]}: {problem['msg']}") from None

    @property
    def root(self) -> Path:
        return (self.out.resolve().parent if self.out else self.runs_dir).resolve()

    def stored(self, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
        """What the journal keeps: defaults made definite, or an earlier run's settings under those given now."""
        values = self.model_dump(mode="json", exclude=set(NOT_STORED), exclude_unset=earlier is not None)
        if self.games_dir:
            values["games_dir"] = str(self.games_dir.expanduser().resolve())
        if earlier is not None:
            return earlier | {name: v for name, v in values.items() if name not in FIXED_AT_START and v != "auto"}
        if self.player != "twin":
            values["author"] = "builtin" if self.player == "random" else "model"  # that is, whether a model is paid
        elif self.author == "auto":
            chosen = os.environ.get("OPENAI_API_KEY") or self.base_url or self.model != Settings().model
            values["author"] = "model" if chosen else "builtin"
        values["sandbox"] = choose_sandbox(self.sandbox)
        return values | {"online": self.online or self.competition or bool(self.card)}


def context_of(given: Settings) -> Context:
    """A server's callers give `Settings`, and its own environment supplies the paths."""
    if isinstance(given, Context):
        return given
    own = Context.of(
        games_dir=os.environ.get("TWIN_GAMES_DIR") or None,
        runs_dir=Path(os.environ.get("TWIN_RUNS_DIR") or user_data_path("twin") / "runs").expanduser(),
        journal_url=os.environ.get("TWIN_JOURNAL_URL") or None,
    )
    return own.model_copy(update=given.model_dump(exclude_unset=True))


def release() -> str:
    return version("twin")
