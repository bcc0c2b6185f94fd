"""What `twin check` and `twin plan` share: a twin's file, replayed on a recording."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

if TYPE_CHECKING:
    from twin.log import Log
    from twin.sandbox.base import Sandbox
    from twin.verdict import Verdict
    from twin.version import Twin

TwinFile = Annotated[Path, Argument(metavar="TWIN", help="A twin's Python file.")]
Recording = Annotated[Path, Argument(help="A toolkit JSONL file, plain or .xz, or a run's folder.")]


def read_log(recording: Path) -> "Log":
    if recording.is_dir():
        from twin.graph import runs

        return runs.read(recording).log
    from twin.games.recordings import read_recording

    return read_recording(recording)


@contextmanager
def replayed(twin_file: Path, log: "Log", sandbox: str) -> Iterator[tuple["Sandbox", "Twin", "Verdict"]]:
    """The twin with its facts fitted, as they would be in play."""
    from twin.files import read_twin
    from twin.sandbox import choose_sandbox, open_sandbox
    from twin.sandbox.judging import fit_and_judge

    twin = read_twin(twin_file)
    with closing(open_sandbox(choose_sandbox(sandbox))) as box:
        fit, verdict = fit_and_judge(twin, log, box)
        yield box, fit.twin, verdict
