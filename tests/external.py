"""The `external` author's calls, each on a run opened anew, as `twin tool` makes them."""

from pathlib import Path

from twin.evals import tool_calls


def use_tool(folder, name, args):
    with tool_calls.opened(Path(folder)) as run:
        return tool_calls.use_tool(run, name, args)


def current_brief(folder):
    with tool_calls.opened(Path(folder)) as run:
        return tool_calls.current_brief(run)
