"""What a search may spend, and the meters that it reads."""

import sys
import time
from dataclasses import dataclass
from typing import Literal

type Limit = Literal["time", "memory", "nodes", "depth"]


class Memory:
    is_short = False  # the machine has next to none left, whoever has taken it


@dataclass(frozen=True)
class Limits:
    seconds: float = 30  # of CPU time, summed over every core that is used
    depth: int | None = None  # actions in a plan
    nodes: int | None = None  # states expanded
    plain: bool = False  # breadth-first search alone: no `solve`, `heuristic` or other strategy


class OutOfBudgetError(Exception):
    def __init__(self, limit: Limit) -> None:
        super().__init__(f"out of {limit}")
        self.limit: Limit = limit


class Timer:
    """Counts down CPU time, so that a busy machine searches as far as an idle one."""

    def __init__(self, seconds: float) -> None:
        self._began = time.process_time()
        self._seconds = seconds
        self._not_before = time.monotonic() + seconds

    def spent(self) -> float:
        return time.process_time() - self._began

    def left(self) -> float:
        return self._seconds - self.spent()

    def expired(self) -> bool:
        # The CPU clock takes a system call to read, and cannot run faster than the wall clock, which takes none.
        if time.monotonic() < self._not_before:
            return False
        left = self.left()
        self._not_before = time.monotonic() + left
        return left <= 0


def peak_megabytes() -> float:
    import resource  # only a worker calls this, and a host on Windows has no such module

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
