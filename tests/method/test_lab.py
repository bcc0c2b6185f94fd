"""Fitting and the gate together, through a real sandbox."""

from contextlib import closing

import pytest

from tests.method.toys import ROOM, changed, played
from twin.changes import Change, Span
from twin.sandbox import open_sandbox
from twin.sandbox.follower import Follower, TwinFaultError
from twin.sandbox.lab import Lab
from twin.sandbox.predictor import Predictor
from twin.script import cues_of
from twin.version import Twin

LOG = played(changed(ROOM, "    return g", "    g[40, 40 + s.used] = 11 * (s.used > 0)\n    return g"), [4] * 4)
WATCHED = [Span(1, 3, (40, 40, 1, 20))]


@pytest.fixture(scope="module")
def sandbox():
    with closing(open_sandbox("local")) as box:
        yield box


@pytest.fixture(scope="module")
def lab(sandbox):
    return Lab(sandbox)


def test_a_watched_step_sends_only_itself_and_the_gate_still_sees_no_frame(sandbox, lab, monkeypatch):
    twin, predictor, sent, call = Twin(ROOM), Predictor(sandbox), [], Follower.call
    predictor.replay(twin, LOG[:1])
    lab.fit(twin, LOG[:1], 0)

    def spy(follower, loaded, request, *rest, **options):
        sent.append((loaded, request))
        return call(follower, loaded, request, *rest, **options)

    monkeypatch.setattr(Follower, "call", spy)
    for at in (1, 2, 3, 4):
        log = LOG[: at + 1]
        assert predictor.replay(twin, log).mismatches == (at,)
        fit = lab.fit(twin, log, at, watched=WATCHED)
        twin, memorised = fit.twin, (Change("memorised", at, "watched", None, 1, (40, 40 + at, 1, 1)),)
        assert (predictor.replay(twin, log).clean, fit.changes) == ((True, memorised) if at < 4 else (False, ()))
    assert all(loaded is None and len(request.get("entries", [])) <= 1 for loaded, request in sent)
    assert not any(cue.first_frame for _, request in sent for cue in cues_of(request.get("script", [])))
    assert predictor.replay(twin, LOG) == Predictor(sandbox).replay(twin, LOG)


def test_with_facts_off_nothing_is_filled_in(lab):
    assert lab.fit(Twin(ROOM), LOG, 0, watched=WATCHED, mend=True, facts=False).twin == Twin(ROOM)


def test_a_stop_condition_sees_both_frames_the_state_and_the_kit(lab):
    condition = "s.dot == (0, 3) and find(frame, '9') == [(0, 3)] and before[0, 2] == 9"
    assert [lab.holds(Twin(ROOM), LOG[:end], condition) for end in (3, 4, 5)] == [False, True, False]
    with pytest.raises(TwinFaultError, match="NameError"):
        lab.holds(Twin(ROOM), LOG, "nothing")


def test_scratch_code_leaves_no_trace_in_the_twin(lab):
    assert lab.scratch(Twin(ROOM), LOG, "MOVES[4] = (1, 0); log.clear(); print(state_at)").startswith("<function")
    assert lab.holds(Twin(ROOM), LOG, "s.dot == (0, 4)")
