"""The `twin` command. Commands import what they need when they run, so that `--help` is instant."""

import os
import sys

import typer

from twin.cli import auditing, authoring, benching, checking, evaluating, measuring, planning, playing, submitting
from twin.errors import BadInputError, StopRunError

app = typer.Typer(
    help="Wins unseen ARC-AGI-3 games by writing a simulator of them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    playing.play,
    playing.resume,
    authoring.tool,
    authoring.mcp,
    checking.check,
    planning.plan,
    playing.export,
):
    app.command()(command)
app.command("eval")(evaluating.evaluate)
app.command()(evaluating.compare)
app.command()(measuring.report)
app.command()(measuring.measure)
app.command()(submitting.submit)
app.command()(submitting.close)
app.command()(auditing.audit)
app.command()(benching.bench)


@app.callback()
def _load_keys() -> None:
    from dotenv import load_dotenv

    load_dotenv(".env", encoding="utf-8-sig")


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
