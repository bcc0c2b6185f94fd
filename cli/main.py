"""The `twin` command. Commands import what they need when they run, so that `--help` is instant."""

import os
import sys
from typing import Annotated

import typer

from twin.cli import (
    auditing,
    authoring,
    benching,
    checking,
    doctor,
    evaluating,
    measuring,
    planning,
    playing,
    submitting,
)
from twin.cli.options import add_with_settings
from twin.errors import BadInputError, StopRunError

app = typer.Typer(
    help="Wins unseen ARC-AGI-3 games by writing a simulator of them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
add_with_settings(app, "play", playing.play)
add_with_settings(app, "resume", playing.resume, "player", "twin", "seed", "online", "competition")
app.command()(authoring.tool)
app.command()(authoring.mcp)
app.command()(checking.check)
app.command()(planning.plan)
app.command()(playing.export)
add_with_settings(app, "eval", evaluating.evaluate)
app.command()(evaluating.compare)
app.command()(measuring.report)
app.command()(measuring.measure)
app.command()(submitting.submit)
app.command()(submitting.close)
app.command()(auditing.audit)
add_with_settings(app, "doctor", doctor.doctor, "twin", "seed")
app.command()(benching.bench)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"twin {version('twin')}")
        raise typer.Exit


@app.callback()
def _load_keys(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print Twin's version.")] = False,
) -> None:
    from dotenv import load_dotenv

    try:
        load_dotenv(".env", encoding="utf-8-sig")
    except (OSError, ValueError):
        raise BadInputError(".env cannot be read as UTF-8 text: save it so") from None


def main() -> None:
    # Twin's arrays are tiny, and starting a pool of BLAS threads costs more than they ever save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        sys.exit(app(standalone_mode=False))
    except BadInputError as error:
        _fail(str(error), 2)
    except StopRunError as error:
        _fail(str(error), 1)
    except typer.TyperException as error:
        _fail(error.format_message(), 2, one_line=len(sys.argv) > 1)
    except typer.Abort:
        _fail("interrupted", 130)


def _fail(message: str, code: int, one_line: bool = True) -> None:
    print(f"twin: {' '.join(message.splitlines())}" if one_line else message, file=sys.stderr)
    sys.exit(code)
