"""What the host sends to start a worker in either sandbox."""

import base64
import json
import marshal
from functools import cache
from pathlib import Path

import twin

ROOT = Path(twin.__file__).parent
SHIPPED = ("*.py", "kit/*.py", "sandbox/__init__.py", "sandbox/base.py", "sandbox/requests/*.py", "sandbox/worker/*.py")

# The worker's whole environment. A fixed hash seed makes the order of sets, and so plans, repeat.
ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
}


@cache
def sources() -> dict[str, str]:
    """Read once, so that every worker of a run has the same code."""
    paths = (path for pattern in SHIPPED for path in ROOT.glob(pattern))
    return {path.relative_to(ROOT.parent).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def python_arguments() -> list[str]:
    return ["-P", "-s", "-c", sources()["twin/sandbox/worker/boot.py"]]


def first_line(*, numpy_folder: str | None, same_python: bool = False) -> bytes:
    """A worker that runs on this very Python is sent compiled code, which saves a third of its start."""
    settings = {"numpy_folder": numpy_folder}
    modules = {path: _compiled(path, text) if same_python else text for path, text in sources().items()}
    return json.dumps({"modules": modules, "compiled": same_python, "settings": settings}).encode() + b"\n"


@cache
def _compiled(path: str, source: str) -> str:
    return base64.b64encode(marshal.dumps(compile(source, path, "exec", dont_inherit=True, optimize=0))).decode()
