"""`twin tool` and `twin mcp`: the `external` author's two doors."""

import base64
import hashlib
import json
import sys
from typing import Annotated, Any

from typer import Argument, Exit, Option

from twin.cli.options import Json, RunFolder
from twin.errors import BadInputError

MAX_STDIN = 1_000_000
BLIND = {"status", "reason", "levels_completed", "levels", "actions"}  # no name, and no score to infer baselines from


def tool(
    folder: RunFolder,
    name: Annotated[str | None, Argument(help="A tool. With none, print the brief and the tools.")] = None,
    arguments: Annotated[str, Argument(metavar="[JSON]", help="The tool's arguments.")] = "{}",
    stdin: Annotated[str | None, Option(metavar="FIELD", help="Read this argument as raw text from stdin.")] = None,
    as_json: Json = False,
) -> None:
    """Call an author's tool on a waiting run."""
    from twin import prompts
    from twin.evals.tool_calls import current_brief, manual_of, opened, reason_of, role_of, use_tool
    from twin.journal.result import result_of

    given = _arguments(arguments, stdin)
    with opened(folder) as run:
        news = use_tool(run, name, given) if name else current_brief(run)
        result = result_of(run.history).model_copy(update={"reason": reason_of(run)})
        manual, tools = ("", []) if name else (manual_of(run), role_of(run).specifications())
    paths = [_save_picture(picture) for picture in news.pictures]
    if as_json:
        preface = {} if name else {"manual": manual, "tools": tools}
        print(json.dumps({**preface, "text": news.text, "pictures": paths, **result.model_dump(include=BLIND)}))
    else:
        if not name:
            print(manual, prompts.render("command_line", tools=tools), "", sep="\n\n")
        print(news.text, *(prompts.phrase("picture_file", path=path) for path in paths), sep="\n")
    raise Exit(int(result.status == "error"))


def mcp(folder: RunFolder) -> None:
    """Serve a waiting run's brief and tools over MCP."""
    from twin.cli.mcp_server import serve

    serve(folder)


def _arguments(text: str, stdin_field: str | None) -> Any:
    try:
        arguments = json.loads(text)
        if stdin_field and isinstance(arguments, dict):
            arguments[stdin_field] = sys.stdin.buffer.read(MAX_STDIN).decode("utf-8-sig")
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"the arguments must be JSON, in UTF-8: {error}") from None
    return arguments


def _save_picture(picture: str) -> str:
    """Not in the run's folder, whose name may be the game's."""
    from platformdirs import user_cache_path

    path = user_cache_path("twin") / "pictures" / f"{hashlib.sha256(picture.encode()).hexdigest()[:16]}.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(base64.b64decode(picture))
    return str(path)
