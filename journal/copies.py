"""The files beside a journal. They are copies from it, so failing to write one loses nothing.

A twin is saved as .twin: a Python file could shadow a package, and would restart `langgraph dev`.
"""

from contextlib import suppress
from pathlib import Path

from twin.files import facts_bytes, source_bytes
from twin.journal.history import History
from twin.journal.result import Result, result_of
from twin.version import Twin

SOURCE_FILE, FACTS_FILE, RESULT_FILE = "latest.twin", "latest.facts.json", "result.json"
FORMAT_1_NAMES = {"twin.py": SOURCE_FILE, "twin.facts.json": FACTS_FILE}


def save_copies(history: History) -> Result:
    folder, result = history.journal.folder, result_of(history)
    save_versions(history)
    with suppress(OSError):
        for old, new in FORMAT_1_NAMES.items():
            if history.opening.format == 1 and (folder / old).exists() and not (folder / new).exists():
                (folder / old).rename(folder / new)
        if history.versions:
            write_whole(folder / SOURCE_FILE, source_bytes(history.twin))
            write_whole(folder / FACTS_FILE, facts_bytes(history.twin))
        write_whole(folder / RESULT_FILE, result.model_dump_json(indent=2).encode())
    return result


def save_versions(history: History, start: int = 0) -> None:
    """Each version whose source changed."""
    versions = history.versions
    with suppress(OSError):
        for number in range(start, len(versions)):
            path = history.journal.folder / "twins" / f"v{number:04}.twin"
            if not (number and versions[number].source == versions[number - 1].source) and not path.exists():
                write_whole(path, source_bytes(Twin(versions[number].source)))


def write_whole(path: Path, content: bytes) -> None:
    """A reader never sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(content)
    draft.replace(path)
