import json
import lzma

import pytest
from arcengine import ActionInput, FrameData, GameAction

from tests.games.plays import actions_of, play, solution
from twin.errors import BadInputError
from twin.games import recordings
from twin.games.catalog import open_game
from twin.games.recordings import read_recording, recording_lines


@pytest.fixture(scope="module")
def log():
    return play(open_game("lamps"), [(6, 12, 31), 0, *solution("lamps")])


@pytest.fixture
def lines(log):
    return list(recording_lines("lamps-v1", 4, log))


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "recording"
        path.write_bytes(content if isinstance(content, bytes) else "".join(f"{line}\n" for line in content).encode())
        return read_recording(path)

    return read


def agents_line(line, **changes):
    """As the recorder of ARC-AGI-3-Agents writes it: the engine's FrameData, with numbers for actions."""
    data = json.loads(line)["data"]
    taken = ActionInput(id=GameAction[data["action_input"]["id"]], data=data["action_input"]["data"])
    frame = FrameData(**data | {"action_input": taken} | changes)
    return json.dumps({"timestamp": "", "data": json.loads(frame.model_dump_json())})


def test_a_log_survives_the_round_trip(log, lines, read):
    assert any(entry.animation for entry in log)
    assert read(lines) == log


def test_what_the_toolkit_records_reads_as_our_log_and_has_our_fields(log, lines, server, tmp_path):
    server.arcade.recordings_dir = str(tmp_path / "recorded")
    wrapper = server.arcade.make("lamps", save_recording=True)
    for action in actions_of(log):
        wrapper.step(GameAction.from_id(action.id), {"x": action.x, "y": action.y} if action.id else None)
    [path] = tmp_path.glob("recorded/*/*.jsonl")
    assert read_recording(path) == log
    for theirs, ours in zip(path.read_text().splitlines(), lines, strict=True):
        assert json.loads(theirs)["data"] | {"guid": ""} == json.loads(ours)["data"] | {"guid": ""}


@pytest.mark.parametrize("compress", [bytes, lzma.compress])
def test_a_bom_crlf_and_blank_lines_change_nothing(compress, log, lines, read):
    assert read(compress(("\r\n \r\n".join(lines)).encode("utf-8-sig"))) == log


@pytest.mark.parametrize("count", ["levels_completed", "score"])
def test_the_agents_format_is_read_with_its_notes_and_scorecard(count, log, lines, read):
    first, *rest = (agents_line(line).replace("levels_completed", count) for line in lines)
    note, scorecard = '{"data": {"tokens": 12}}', '{"data": {"score": 3, "state": "WIN", "actions": 9}}'
    assert read([first, note, *rest, scorecard]) == log


@pytest.mark.parametrize("length", [2, None])
def test_a_recording_that_lost_its_actions_is_refused(length, lines, read):
    with pytest.raises(BadInputError, match="did not keep the actions"):
        read([agents_line(line, action_input=ActionInput(), full_reset=False) for line in lines[:length]])


def test_a_cut_off_end_is_named(lines, read):
    text = "\n".join(lines).encode()
    with pytest.raises(BadInputError, match=f"line {len(lines)} is cut off"):
        read(text[:-100])
    with pytest.raises(BadInputError, match="xz data is cut off"):
        read(lzma.compress(text)[:-30])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"frame": [[[1]]]}, "64x64"),
        ({"frame": [[[16] * 64] * 64]}, "0-15"),
        ({"frame": [[[0.5] * 64] * 64]}, "integers"),
        ({"frame": None}, "line 2"),
        ({"state": "PAUSED"}, "not a game's state"),
        ({"levels_completed": -1}, "not a count"),
        ({"action_input": {"id": "ACTION10"}}, "not an action"),
        ({"action_input": {"id": 6, "data": {"x": 64, "y": 0}}}, "not a click"),
        ({"action_input": {"id": 6, "data": {}}}, "has no 'x'"),
    ],
)
def test_a_malformed_line_is_named(changes, cause, lines, read):
    with pytest.raises(BadInputError, match=cause) as refusal:
        read([lines[0], json.dumps({"data": json.loads(lines[1])["data"] | changes})])
    assert "line 2" in str(refusal.value)


def test_what_is_no_recording_is_named(lines, read, tmp_path):
    cases = [(b"", "no frames"), (b"\xff\xfe", "UTF-8"), (["x"], "not JSON"), (["[]"], "not an event")]
    for content, cause in [*cases, (lines[1:], "opening frame is missing")]:
        with pytest.raises(BadInputError, match=cause):
            read(content)
    with pytest.raises(BadInputError, match="cannot read"):
        read_recording(tmp_path / "none")


@pytest.mark.parametrize("compress", [bytes, lzma.compress])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_LINE_BYTES", "MAX_LINES"])
def test_the_limits_hold_for_what_xz_expands_to(limit, compress, read, monkeypatch):
    monkeypatch.setattr(recordings, limit, 1000)
    with pytest.raises(BadInputError, match="limit"):
        read(compress(b"\n" * 2000 + b"x" * 2000))
