"""Twin wins games that it has never seen, by writing a simulator of them.

The modules in this folder are the method, as plain functions on numpy. Each link in it leads to a top-level folder
of the repository, which installs as `twin.NAME`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from twin.evals.playing import play, resume
    from twin.evals.sweeps.comparison import compare
    from twin.evals.sweeps.sweeping import sweep

__all__ = ["compare", "play", "resume", "sweep"]

_HOMES = {
    "play": "twin.evals.playing",
    "resume": "twin.evals.playing",
    "sweep": "twin.evals.sweeps.sweeping",
    "compare": "twin.evals.sweeps.comparison",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `import twin` is quick and works in a sandbox, which has only the method.
    if name not in _HOMES:
        raise AttributeError(f"module 'twin' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
