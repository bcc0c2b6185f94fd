"""Options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run's folder.")]

# Each is a field of graph.Context, which holds the defaults. It is not imported here because pydantic is slow to load.
SETTINGS: dict[str, tuple[type, str]] = {
    "games_dir": (Path, "A folder of games, to play offline."),
    "player": (str, "twin (default), or a baseline: direct, coding or random."),
    "author": (str, "model, external or builtin. Default: model if OPENAI_API_KEY is set, else builtin."),
    "sandbox": (str, "local or e2b. Default: e2b if E2B_API_KEY is set, else local."),
    "model": (str, "An OpenAI-compatible model, anthropic:NAME or google_genai:NAME. Default: gpt-6.1-sol."),
    "base_url": (str, "An OpenAI-compatible server."),
    "api": (str, "responses (default), or chat for Chat Completions."),
    "effort": (str, "Reasoning effort: none, low, medium, high (default) or xhigh."),
    "vision": (bool, "Whether briefs carry pictures. Default: yes."),
    "twin": (Path, "The twin to start from."),
    "max_actions": (int, "Actions in the whole game."),
    "max_level_actions": (int, "Actions on one level. Default: five times the human baseline, or 300."),
    "max_cost": (float, "Dollars to spend on the model for one game. Default: 25."),
    "max_tokens": (int, "Tokens to spend on one game. Default: 10 million if the price is unknown."),
    "search_seconds": (float, "Time for one search. Default: 30."),
    "request_seconds": (float, "Time for one request to the model. Default: 900."),
    "seed": (int, "Seeds the builtin author and local games. Default: 0."),
    "online": (bool, "Play live on the ARC service."),
    "competition": (bool, "Play online in competition mode."),
}

SandboxName = Annotated[str, Option(help=SETTINGS["sandbox"][1], show_default=False)]


def with_settings[Command: Callable[..., None]](*left_out: str) -> Callable[[Command], Command]:
    """Offers a command's `**settings` as options. One that is not given arrives as None."""

    def decorate(command: Any) -> Any:
        signature = inspect.signature(command)
        own = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
        for name, (kind, text) in SETTINGS.items():
            if name not in left_out:
                annotation = Annotated[kind | None, Option(help=text)]  # type: ignore[valid-type]
                own.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
        command.__signature__ = signature.replace(parameters=own)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
        return command

    return decorate
