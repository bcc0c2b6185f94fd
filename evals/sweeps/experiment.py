"""What a sweep takes, and what all of its runs must share to be one experiment."""

import json
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Any

from twin import prompts
from twin.errors import BadInputError
from twin.evals.sweeps.results import NEVER_MIXED, Played, values_of
from twin.files import read_twin
from twin.graph.context import NOT_STORED, Context, release

MAX_JOBS, MAX_SEEDS = 256, 1000
LIMITS = ("max_actions", "max_tokens", "max_cost", "max_seconds", "max_level_actions")
# The folder of prompts may move, since it is the words in it that are compared.
MAY_CHANGE = (*LIMITS, "search_seconds", "request_seconds", "step_seconds", "price", "sandbox", "games_dir", "prompts")
IMPORTABLE = ("game", "model", "author")


def require_portable(given: Iterable[tuple[str, Any]]) -> None:
    """Games are played in other processes, which can be sent only text."""
    for name, value in given:
        if name in IMPORTABLE and isinstance(value, str) and value.startswith("__main__:"):
            raise BadInputError(f"a sweep's processes cannot import the {name} {value}: move it to a module of its own")
        if name in IMPORTABLE and not isinstance(value, str | None):
            advice = "give its import path, such as my_module:name"
            raise BadInputError(f"a sweep plays in other processes, so its {name} cannot be an object: {advice}")
        try:
            json.dumps(str(value) if isinstance(value, PurePath) else value)
        except (TypeError, ValueError):
            raise BadInputError(f"a sweep plays in other processes, so {name} cannot be an object") from None


def require_valid(context: Context, jobs: int | None, seeds: int, totals: dict[str, float | None]) -> None:
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise BadInputError(f"jobs must be from 1 to {MAX_JOBS}, not {jobs}")
    if not 1 <= seeds <= MAX_SEEDS:
        raise BadInputError(f"seeds must be from 1 to {MAX_SEEDS}, not {seeds}")
    for name, total in totals.items():
        if total is not None and not 0 <= total < float("inf"):
            raise BadInputError(f"{name.replace('max', 'total')} must be 0 or more, not {total}")
    if seeds > 1 and (context.online or context.competition):
        raise BadInputError("an online sweep takes one seed, since a scorecard keeps only a game's best run")
    if "game" in context.objects:
        raise BadInputError("a sweep takes `games`, not `game`")
    if context.journal_url or context.card:
        raise BadInputError("a sweep keeps its own journals and scorecard, so it takes no journal_url or card")


def shared_settings(context: Context, on_server: bool) -> dict[str, Any]:
    """A server settles `auto` by its own keys."""
    settings = context.model_dump(mode="json", exclude=set(NOT_STORED)) if on_server else context.stored()
    fixed = {name: value for name, value in settings.items() if name not in MAY_CHANGE}
    return fixed | {
        "imports": context.imports,
        "twin": context.twin and read_twin(context.twin).id,
        "server": on_server,
    }


def edition_of(context: Context) -> dict[str, str]:
    """The release and prompts that a run started here would record."""
    return {"release": release(), "prompts": prompts.fingerprint(context.prompts, context.manual)}


def require_same_edition(folder: Path, played: list[Played], edition: dict[str, str]) -> None:
    for name, plural in NEVER_MIXED.items():
        values = values_of(played, name) | ({edition[name]} if edition.get(name) else set())
        if len(values) > 1:
            listed = " and ".join(value or "none" for value in sorted(values))
            raise BadInputError(f"the sweep in {folder} would mix {plural} ({listed}): choose another folder")


def require_same_settings(folder: Path, earlier: dict[str, Any], settings: dict[str, Any]) -> None:
    for name, was in earlier.items():
        if was != settings.get(name, was):
            difference = f"{name} {was!s:.80}, not {settings[name]!s:.80}"
            raise BadInputError(f"{folder} holds a sweep with {difference}: choose another")
