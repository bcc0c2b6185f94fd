"""A run's settings. `Settings` is what a server's callers may choose; `Context` adds paths and endpoints."""

import os
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, get_args

from pydantic import ConfigDict, Field, ValidationError, ValidationInfo, field_validator, model_validator

from twin.authors.chat.settings import ChatSettings
from twin.authors.settings import BenchSettings
from twin.errors import BadInputError
from twin.games.base import MAX_LEVELS
from twin.games.catalog import EPISODES
from twin.games.process import STEP_SECONDS
from twin.graph import parts
from twin.journal.history import History
from twin.journal.result import Result
from twin.sandbox import choose_sandbox

FIXED_AT_START = ("player", "online", "competition", "seed", "episodes")
NOT_STORED = ("out", "runs_dir", "twin", "journal_url", "card")
PLAYERS_WITH_A_TWIN = ("twin", "unchecked")
PAID_AUTHORS = ("model", "codex", "claude")

AuthorName = Literal["auto", "model", "external", "builtin", "codex", "claude"]


class Settings(BenchSettings):
    author: AuthorName = Field(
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
    episodes: int = Field(EPISODES, ge=1, le=MAX_LEVELS, description="Levels in a Gymnasium environment.")
    step_seconds: float = Field(STEP_SECONDS, gt=0, le=86_400, description="Time for a local game to take one step.")
    manual: str | None = Field(None, max_length=100_000, description="Text for the author, in place of Twin's manual.")
    online: bool = Field(False, description="Play live on the ARC service, on a scorecard.")
    competition: bool = Field(False, description="Play online in competition mode.")

    @classmethod
    def checked(cls, settings: dict[str, Any]) -> Self:
        try:
            return cls(**settings)
        except ValidationError as error:
            problem = error.errors()[0]
            raise BadInputError(f"setting {problem['loc'][0]}: {problem['msg']}") from None


class Context(Settings, ChatSettings):
    model_config = ConfigDict(extra="forbid")
    may_import: ClassVar[bool] = True

    author: AuthorName | str = Field(  # type: ignore[assignment]
        "auto", description=f"{Settings.model_fields['author'].description} Or your own, as MODULE:NAME."
    )
    player: Literal["twin", "direct", "coding", "unchecked", "random"] = Field(
        "twin", description="Twin, or a baseline that plays with no gate."
    )
    prompts: Path | None = Field(None, description="A folder of templates that override Twin's own.")
    games_dir: Path | None = Field(None, description="A folder of games.")
    out: Path | None = Field(None, description="The run's folder. By default a new one in runs_dir.")
    runs_dir: Path = Path("runs")
    twin: Path | None = Field(None, description="The twin to start from.")
    journal_url: str | None = Field(None, repr=False, description="Postgres, in place of SQLite in the run's folder.")
    card: dict[str, Any] | None = Field(None, repr=False, description="A scorecard that a sweep shares.")
    imports: dict[str, str] = Field({}, description="The import path of each part that is the user's own.")
    objects: dict[str, Any] = Field({}, exclude=True, repr=False, description="The parts that were given as objects.")

    @model_validator(mode="before")
    @classmethod
    def _set_parts_aside(cls, given: Any) -> Any:
        """Leaves `model` and `author` as names, and imports nothing. Stored settings already have their `imports`."""
        if not isinstance(given, dict) or "imports" in given:
            return given
        given, imports, objects = dict(given), {}, {}
        if "game" in given:
            objects["game"] = given.pop("game")
        for part in ("model", "author"):
            value = given.get(part, "")
            if not isinstance(value, str):
                objects[part], imports[part], given[part] = value, parts.NO_PATH, parts.name_of(value)
            elif parts.names_a_module(value) if part == "model" else parts.is_import_path(value):
                imports[part] = value
        return given | {name: found for name, found in {"imports": imports, "objects": objects}.items() if found}

    @field_validator("author")
    @classmethod
    def _is_an_author(cls, name: str) -> str:
        if name not in get_args(AuthorName) and not parts.is_import_path(name):
            raise ValueError(f"must be one of {', '.join(get_args(AuthorName))}, or an import path, MODULE:NAME")
        return name

    @field_validator("twin")
    @classmethod
    def _is_for_twin(cls, path: Path | None, others: ValidationInfo) -> Path | None:
        if path and others.data.get("player", "twin") not in PLAYERS_WITH_A_TWIN:
            raise ValueError("a baseline has no twin, unless it is unchecked")
        return path

    @field_validator("journal_url")
    @classmethod
    def _is_postgres(cls, url: str | None) -> str | None:
        if url and not re.match(r"postgres(ql)?(\+\w+)?://", url):
            raise ValueError("must be a URL that begins with postgresql://")
        return url

    @classmethod
    def of(cls, **settings: Any) -> Self:
        """None leaves a setting unset."""
        return cls.checked({name: value for name, value in settings.items() if value is not None})

    @property
    def owner(self) -> str | None:
        """Who asks, on a server with authentication."""
        return None

    @property
    def root(self) -> Path:
        return (self.out.resolve().parent if self.out else self.runs_dir).resolve()

    def may_open(self, history: History) -> bool:
        return True

    def told(self, text: str) -> str:
        """A message as the caller may read it. A server leaves out its folders."""
        return text

    def shown(self, result: Result) -> Result:
        return result

    def part(self, name: Literal["model", "author"]) -> Any:
        """The user's own, or None."""
        return parts.load(name, self.imports[name], self.objects) if name in self.imports else None

    def supplied(self) -> dict[str, Any]:
        """The settings that a run needs from this process, since its journal does not keep them."""
        return {"objects": self.objects} if self.objects else {}

    def stored(self, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
        """What the journal keeps: defaults made definite, or an earlier run's settings under those given now."""
        values = self.model_dump(mode="json", exclude=set(NOT_STORED), exclude_unset=earlier is not None)
        for name in ("games_dir", "prompts"):
            if folder := getattr(self, name):
                values[name] = str(folder.expanduser().resolve())
        imports = values.pop("imports", {})
        if earlier is None:
            values |= self._made_definite()
        else:
            values = {name: value for name, value in values.items() if name not in FIXED_AT_START and value != "auto"}
            imports = {part: path for part, path in earlier.get("imports", {}).items() if part not in values} | imports
            values = {name: value for name, value in earlier.items() if name != "imports"} | values
        if values["author"] == "builtin" and values.get("player", "twin") not in ("twin", "random"):
            raise BadInputError(f"the {values['player']} baseline needs a model or an agent as its author, not builtin")
        asks_the_server = values["author"] == "model" and self.base_url and values["model"] == Settings().model
        if "model" in self.imports or asks_the_server:  # a server that lists only one model is asked for that one
            from twin.authors.chat.client import Chat

            values["model"] = Chat(self, self.part("model")).name
        return values | {"imports": imports} if imports else values

    def _made_definite(self) -> dict[str, Any]:
        author = self.author
        if self.player == "random":
            author = "builtin"  # that is, no model is paid
        elif author == "auto":
            named = self.base_url or "model" in self.imports or self.model != Settings().model
            author = "model" if named or self.player != "twin" or os.environ.get("OPENAI_API_KEY") else "builtin"
        online = self.online or self.competition or bool(self.card)
        return {"author": author, "sandbox": choose_sandbox(self.sandbox), "online": online}


@cache
def release() -> str:
    return version("twin")
