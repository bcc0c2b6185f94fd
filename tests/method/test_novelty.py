import numpy as np
import pytest

from twin.contract import Simulator
from twin.frames import RESET, Action
from twin.kit import compose
from twin.log import Transition
from twin.novelty import new_kinds, new_kinds_at
from twin.reading import reads

HERO = ("99c 9cc 999", 20, 20)


def scene(*items):
    return compose(np.full((64, 64), 3, np.int8), [HERO, *items])


def logged(*frames, levels):
    log = []
    for frame, level in zip(frames, levels, strict=True):
        log.append(
            Transition.after(log[-1] if log else None, Action(1) if log else RESET, [frame], level, "playing", [1])
        )
    return log


def test_a_new_outline_is_no_news_but_a_new_colour_or_figure_is():
    first = scene(("555 5.. 5..", 5, 5), ("88 88", 40, 40))
    later = scene(("5555 5..5", 5, 5), ("888", 40, 40), ("8.8 .8. 8.8", 50, 50), ("bb", 30, 9))
    assert [kind.sprite for kind in new_kinds(logged(first, later, levels=[0, 1]))] == ["bb", "8.8 .8. 8.8"]


def test_a_kind_is_new_once_and_only_when_it_stands_clear():
    fog = (" ".join(["2" * 20] * 20), 40, 41)
    cross = ("9.9 .9. 9.9", 45, 39)
    log = logged(scene(fog), scene(cross, fog), scene(cross), scene(cross), levels=[0] * 4)
    assert [len(new_kinds_at(log, at)) for at in (1, 2, 3)] == [0, 1, 0]


@pytest.mark.parametrize(
    ("state", "read"),
    [
        ("Const(picture=grid)", False),
        ("Const(picture=grid, walls=grid != 3)", False),
        ("Const(picture=grid), tuple(find(grid, 'bb'))", True),
    ],
)
def test_a_twin_reads_an_object_only_if_it_tells_it_from_floor_and_from_any_wall(state, read):
    source = f"from twin.kit import *\nparse = lambda grid, level: ({state})\nstep = render = lambda *_: None"
    log = logged(scene(), scene(("bb", 30, 9)), levels=[0, 1])
    assert reads(Simulator(source), log[1].frame, 1, *new_kinds(log)) is read
