"""Samples which of a twin's functions is using the CPU, and can cut a call short. This runs only inside a sandbox."""

import math
import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from twin.contract import FILENAME
from twin.goal_parts import PREFIX
from twin.limits import Timer

INTERVAL = 0.01
HARNESS = "search"


class Overtime(BaseException):
    """Not an Exception, so that a twin's own handlers do not swallow it."""


@contextmanager
def profiled(seconds: float = math.inf) -> Iterator[Counter[str]]:
    """Counts samples by the function that the harness called. Raises `Overtime` after `seconds` of CPU time."""
    samples, timer = Counter[str](), Timer(seconds)

    def sample(_signal: int, frame: FrameType | None) -> None:
        outermost = HARNESS
        while frame:
            if frame.f_code.co_filename == FILENAME:
                outermost = frame.f_code.co_name.removeprefix(PREFIX)
            frame = frame.f_back
        samples[outermost] += 1
        if outermost != HARNESS and timer.expired():
            raise Overtime(f"still running after {seconds:.3g} s")

    signal.signal(signal.SIGVTALRM, sample)
    signal.setitimer(signal.ITIMER_VIRTUAL, INTERVAL, INTERVAL)
    try:
        yield samples
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
