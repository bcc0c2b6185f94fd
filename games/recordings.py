"""Recordings: JSON lines as the toolkit and ARC-AGI-3-Agents write them, plain or compressed with xz."""

import io
import json
import lzma
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import from_json

from twin.errors import BadInputError
from twin.frames import CLICK, RESET, SIZE, Action
from twin.games.answers import STATES, action_name, transition
from twin.games.base import BUTTONS
from twin.log import Log, Transition, reset_would_restart

MAX_BYTES = 2 * 2**30  # of text, after decompression
MAX_LINE_BYTES = 32 * 2**20  # the engine's longest animation takes 17 MB
MAX_LINES = 200_000

XZ_MAGIC = b"\xfd7zXZ\x00"
ACTION_IDS = {action_name(Action(number)): number for number in range(BUTTONS[-1] + 1)}


def read_recording(path: Path | str) -> list[Transition]:
    """Lines that are not a game's answer, such as an agent's notes and its closing scorecard, are passed over."""
    path = Path(path)
    log: list[Transition] = []
    for number, line in _lines(path):
        try:
            event = from_json(line)
        except ValueError as error:
            fault = "is cut off" if line.lstrip().startswith("{") and not line.endswith("\n") else "is not JSON"
            raise BadInputError(f"{path}: line {number} {fault}") from error
        try:
            answer = event.get("data", event) if isinstance(event, dict) else None
            if not isinstance(answer, dict):
                raise ValueError("it is not an event of a recording")
            if "frame" in answer or "action_input" in answer:
                _append(log, answer)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise BadInputError(f"{path}: line {number}: {cause}") from error
    if not log:
        raise BadInputError(f"{path} holds no frames")
    if {entry.action for entry in log} == {RESET} and len({entry.digest for entry in log}) > 1:
        # Some versions of ARC-AGI-3-Agents write every action as the default one.
        raise BadInputError(f"{path}: every action is RESET, yet frames change: the recorder did not keep the actions")
    return log


def recording_lines(game_id: str, levels: int, log: Log) -> Iterator[str]:
    """The toolkit's format, one line per entry, without line ends. A log keeps no times, so all lines bear this one."""
    timestamp, guid = datetime.now(UTC).isoformat(), str(uuid.uuid4())
    for number, entry in enumerate(log):
        action = entry.action
        click = {"x": action.x, "y": action.y} if action.id == CLICK else {}
        data = {
            "game_id": game_id,
            "state": STATES[entry.phase],
            "levels_completed": entry.level,
            "win_levels": levels,
            "action_input": {"id": action_name(action), "data": click, "reasoning": None},
            "guid": guid,
            "full_reset": action == RESET and (number == 0 or reset_would_restart([log[number - 1]])),
            "available_actions": list(entry.available),
            "frame": [grid.tolist() for grid in (*entry.animation, entry.frame)],
        }
        yield json.dumps({"timestamp": timestamp, "data": data})


def _append(log: list[Transition], answer: dict[str, Any]) -> None:
    action = _action(answer["action_input"])
    if not log and answer["frame"] == []:
        return  # an agent acted before the game had begun
    if not log and action != RESET:
        raise ValueError("the recording does not begin with a RESET, so its opening frame is missing")
    frames = [_cells(frame) for frame in answer["frame"]]
    log.append(transition(log[-1] if log else None, action, {**answer, "frame": frames}))


def _action(taken: Any) -> Action:
    given = taken["id"]
    number = ACTION_IDS.get(given.upper(), given) if isinstance(given, str) else given
    return Action.of([number, taken["data"]["x"], taken["data"]["y"]] if number == CLICK else number)


def _cells(rows: Any) -> Any:
    """Through `bytes`, which is several times quicker than numpy's reading of lists. Odd grids are left to be named."""
    try:
        if len(rows) == SIZE and set(map(len, rows)) == {SIZE}:
            return np.frombuffer(b"".join(map(bytes, rows)), np.uint8).reshape(SIZE, SIZE)
    except (TypeError, ValueError):
        pass
    return rows


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    too_large = BadInputError(f"{path} is too large: the limit is {MAX_BYTES:,} bytes of text in {MAX_LINES:,} lines")
    number = total = 0
    try:
        with (
            path.open("rb") as file,
            lzma.LZMAFile(file) if file.peek().startswith(XZ_MAGIC) else file as stream,
            io.TextIOWrapper(stream, encoding="utf-8-sig") as text,
        ):
            if stream.seekable():  # measured first, since parsing up to the limit would take a minute
                stream.seek(MAX_BYTES)
                if stream.read(1):
                    raise too_large
                stream.seek(0)
            while line := text.readline(MAX_LINE_BYTES + 1):
                number, total = number + 1, total + len(line)
                if len(line) > MAX_LINE_BYTES:
                    raise BadInputError(f"{path}: line {number} is over the limit of {MAX_LINE_BYTES:,} bytes")
                if total > MAX_BYTES or number > MAX_LINES:
                    raise too_large
                if not line.isspace():
                    yield number, line
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInputError(f"{path} is not UTF-8 text") from error
    except (EOFError, lzma.LZMAError) as error:
        raise BadInputError(f"{path}: the xz data is cut off or damaged") from error
