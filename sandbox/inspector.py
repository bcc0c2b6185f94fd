"""Finds the new kinds of object on a level that the twin treats as background."""

from twin.kit.shapes import Obj
from twin.log import Log, level_start
from twin.novelty import new_kinds
from twin.sandbox.base import Sandbox
from twin.sandbox.follower import MALFORMED, Follower, TwinFaultError
from twin.version import Twin

INSPECT_SECONDS = 5


class Inspector:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._asked: tuple[str, int, str] | None = None
        self._unread: list[Obj] = []

    def unread_kinds(self, twin: Twin, log: Log) -> list[Obj]:
        """Those of `new_kinds` that `parse` takes no notice of. If the twin cannot say, all of them."""
        first = log[level_start(log)]
        if (asked := (twin.id, first.level, first.digest)) != self._asked:
            self._unread, self._asked = self._ask(twin, first.packed_frame, first.level, new_kinds(log)), asked
        return self._unread

    def _ask(self, twin: Twin, frame: str, level: int, kinds: list[Obj]) -> list[Obj]:
        if not kinds:
            return []
        follower = Follower(self._sandbox)
        try:
            reply = follower.call(
                twin, {"op": "inspect", "frame": frame, "level": level, "objects": kinds}, INSPECT_SECONDS
            )
            return [kind for kind, read in zip(kinds, reply["read"], strict=True) if read is not True]
        except (TwinFaultError, *MALFORMED):
            return kinds
        finally:
            follower.close()
