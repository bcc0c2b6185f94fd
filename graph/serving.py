"""A context on a server, where the caller chooses `Settings` and the operator has the last word."""

import math
import os
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from twin.authors.caps import UNPRICED_TOKENS
from twin.authors.chat.client import CONTEXT_TOKENS, REPLY_TOKENS
from twin.authors.chat.settings import DEFAULT_MAX_COST
from twin.errors import BadInputError
from twin.graph.context import Context, Settings
from twin.journal.history import History
from twin.journal.result import Result

AGENTS = ("codex", "claude")
FOLDERS = ("games_dir", "prompts")  # left out of the journal, which callers can read


class Ceilings(BaseModel):
    """The most that one run may have of each setting, over all its sittings."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    max_cost: float = Field(DEFAULT_MAX_COST, ge=0)
    max_tokens: int = Field(UNPRICED_TOKENS, gt=0)
    max_actions: int = Field(20_000, ge=0)
    max_seconds: float = Field(86_400, gt=0)
    search_seconds: float = Field(120, gt=0)
    step_seconds: float = Field(60, gt=0)
    request_seconds: float = Field(1800, gt=0)
    reply_tokens: int = Field(128_000, gt=0)
    context_tokens: int = Field(400_000, gt=0)
    episodes: int = Field(100, gt=0)
    models: list[str] | None = None  # those that a caller may name

    @classmethod
    def of_server(cls) -> "Ceilings":
        try:
            return cls.model_validate_json(os.environ.get("TWIN_CEILINGS") or "{}")
        except ValidationError as error:
            problem = error.errors()[0]
            where = "".join(f" {name}" for name in problem["loc"])
            raise BadInputError(f"the server's TWIN_CEILINGS{where}: {problem['msg']}") from None

    def lowered(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Those of the settings that are above their ceilings, at their ceilings."""
        when_none = {"max_cost": DEFAULT_MAX_COST, "reply_tokens": REPLY_TOKENS, "context_tokens": CONTEXT_TOKENS}
        if "max_tokens" not in self.model_fields_set:  # a priced model is held by its cost alone
            when_none["max_tokens"] = UNPRICED_TOKENS
        lowered = {}
        for name, ceiling in self.model_dump(exclude={"models"}).items():
            asked = settings.get(name, Settings.model_fields[name].default)
            if (when_none.get(name, math.inf) if asked is None else asked) > ceiling:
                lowered[name] = ceiling
        return lowered


class ServedContext(Context):
    may_import = False

    caller: str | None = Field(None, exclude=True)
    ceilings: Ceilings = Field(Ceilings(), exclude=True)

    @classmethod
    def for_caller(cls, caller: str | None, asked: dict[str, Any], own: dict[str, Any]) -> "ServedContext":
        """`own` are the operator's settings, which no caller can change."""
        runs_dir = Path(os.environ.get("TWIN_RUNS_DIR") or user_data_path("twin") / "runs").expanduser()
        from_environment = {name: os.environ.get(f"TWIN_{name.upper()}") or None for name in _FROM_ENVIRONMENT}
        context = cls.of(**from_environment | {"runs_dir": runs_dir} | own, ceilings=Ceilings.of_server())
        if asked.get("price") not in (None, context.price):
            raise BadInputError("setting price: only the server's operator can set it, with TWIN_PRICE")
        chosen = {name: value for name, value in asked.items() if name not in own and name != "price"}
        context = context.model_copy(update=chosen | {"caller": caller})
        within = context.ceilings.lowered(dict(context))
        return context.model_copy(update={name: within[name] for name in within if getattr(context, name) is not None})

    @property
    def owner(self) -> str | None:
        return self.caller

    def may_open(self, history: History) -> bool:
        return history.opening.owner == self.caller

    def supplied(self) -> dict[str, Any]:
        return super().supplied() | {name: getattr(self, name) for name in FOLDERS if getattr(self, name)}

    def stored(self, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
        """Every sitting is checked, so a run cannot keep what the operator has since taken away."""
        values = super().stored(earlier) | {name: (earlier or {}).get(name) for name in FOLDERS}
        author, models = values["author"], self.ceilings.models
        if author in AGENTS and os.environ.get("TWIN_ALLOW_AGENTS") != "1":
            raise BadInputError(f"author {author} spends this server's own login, so it needs TWIN_ALLOW_AGENTS=1")
        if author in ("model", *AGENTS) and models is not None and values["model"] not in models:
            raise BadInputError(f"setting model: this server offers {', '.join(models) or 'none'}")
        return values | self.ceilings.lowered(values) | {"price": self.price}

    def told(self, text: str) -> str:
        folders = [self.root, self.games_dir, self.prompts, Path(__file__).parents[1], Path.cwd(), Path.home()]
        names = {str(form) for folder in folders if folder for form in (folder, folder.expanduser().resolve())}
        for name in sorted(names, key=len, reverse=True):
            if Path(name).is_absolute() and Path(name).name:
                text = text.replace(name, "...")
        return text

    def shown(self, result: Result) -> Result:
        return result.model_copy(
            update={"run": result.run and Path(result.run.name), "reason": self.told(result.reason)}
        )


_FROM_ENVIRONMENT = ("games_dir", "journal_url", "price")
