"""What the host sends to start a worker in either sandbox."""

import json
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


def first_line(*, numpy_folder: str | None) -> bytes:
    settings = {"numpy_folder": numpy_folder}
    return json.dumps({"sources": sources(), "settings": settings}).encode() + b"\n"
