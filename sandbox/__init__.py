"""Where twin code runs: one interface, a local and an E2B back end, and the worker that runs inside both."""

import os
from typing import Literal

from twin.errors import BadInputError
from twin.sandbox.base import Sandbox


def choose_sandbox(name: str) -> Literal["local", "e2b"]:
    if name not in ("auto", "local", "e2b"):
        raise BadInputError(f"the sandbox is local or e2b, not {name!r:.40}")
    return "e2b" if name == "e2b" or (name == "auto" and os.environ.get("E2B_API_KEY")) else "local"


def open_sandbox(name: Literal["local", "e2b"]) -> Sandbox:
    """Nothing starts until a worker is asked for."""
    if name == "e2b":
        from twin.sandbox.e2b import E2BSandbox

        return E2BSandbox()
    from twin.sandbox.local import LocalSandbox

    return LocalSandbox()
