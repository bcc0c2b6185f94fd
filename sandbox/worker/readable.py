"""Where the standard library and numpy are. On macOS these are the files that a worker may read."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

PACKAGE_FOLDERS = ("site-packages", "dist-packages")


def standard_library() -> Path:
    return Path(os.__file__).parent


def numpy_folder() -> Path:
    spec = find_spec("numpy")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("numpy is not installed")
    return Path(spec.origin).parent


def python_files() -> list[Path]:
    """Entry by entry, because installed packages, games among them, may lie inside the standard library's folder."""
    entries = [entry for entry in standard_library().iterdir() if entry.name not in PACKAGE_FOLDERS]
    extensions = Path(sys.base_exec_prefix, sys.platlibdir, standard_library().name, "lib-dynload")
    return [*entries, extensions, numpy_folder()]
