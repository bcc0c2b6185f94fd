"""Options that several commands share."""

import inspect
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from typer import Argument, Option, Typer
from typer.core import TyperCommand
from typer.main import get_command

Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run's folder.")]
SandboxName = Annotated[str, Option(help="Where twins run: local, e2b, or auto for e2b if E2B_API_KEY is set.")]

NOT_FLAGS = ("out", "runs_dir", "journal_url", "card", "manual", "imports", "objects")


def add_with_settings(app: Typer, name: str, command: Callable[..., None], *left_out: str) -> None:
    """Adds a command whose `**settings` are the fields of `Context`. One that is not given arrives as None."""

    class WithSettings(TyperCommand):
        @cached_property
        def settings(self) -> list[Any]:  # made only for the command that is run, since pydantic is slow to load
            return _options(left_out)

        def get_params(self, ctx: Any) -> list[Any]:
            return [*super().get_params(ctx), *self.settings]

    signature = inspect.signature(command)
    own = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
    app.command(name, cls=WithSettings)(_with_parameters(command, own))


def _options(left_out: tuple[str, ...]) -> list[Any]:
    from twin.graph.context import Context

    parameters = []
    for name, field in Context.model_fields.items():
        if name not in (*NOT_FLAGS, *left_out):
            kinds, text = [field.annotation, *get_args(field.annotation)], field.description
            choices = [str(value) for kind in kinds if get_origin(kind) is Literal for value in get_args(kind)]
            kind = next((kind for kind in kinds if kind in (bool, int, float, Path)), str)
            text = text if field.default in (None, False) else f"{text} Default: {field.default}."
            option = Annotated[kind | None, Option(help=text, metavar="|".join(choices) or None)]  # type: ignore[valid-type]
            parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option))
    holder = Typer(add_completion=False)
    holder.command("settings")(_with_parameters(lambda: None, parameters))
    return list(get_command(holder).params)


def _with_parameters(function: Any, parameters: list[inspect.Parameter]) -> Any:
    function.__signature__ = inspect.Signature(parameters)
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return function
