"""The `external` author's calls, each on a run opened anew, as `twin tool` makes them."""

from twin.evals import tool_calls
from twin.graph import runs


def use_tool(folder, name, args):
    with runs.find(folder) as run:
        return tool_calls.use_tool(run, name, args)


def current_brief(folder):
    with runs.find(folder) as run:
        return tool_calls.current_brief(run)
