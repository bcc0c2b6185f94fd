"""The baselines: the plainest code that does each job. The host sends this file to a sandbox, and never calls it."""

import sys
import time
from collections import deque
from functools import reduce
from typing import Any

from twin.contract import Simulator
from twin.log import Log
from twin.moves import Macro, moves_of


def frame_keyed_search(twin: Simulator, log: Log, seconds: float) -> dict[str, Any]:
    """Breadth-first from the log's last frame, which starts a level, telling states apart by how they look."""
    start, moves = twin.parse(log[-1].frame, log[-1].level), moves_of(twin, log[-1].available)
    began, seen, queue = time.process_time(), {twin.pixels(start)}, deque([(start, 0)])
    while queue and time.process_time() - began < seconds:
        state, depth = queue.popleft()
        for move in moves(state):
            actions = move if isinstance(move, Macro) else [move]
            child, length = reduce(twin.step, actions, state), depth + len(actions)
            if twin.goal_reached(child):
                return {"actions": length, "seconds": time.process_time() - began}
            if not twin.game_over(child) and (pixels := twin.pixels(child)) not in seen:
                seen.add(pixels)
                queue.append((child, length))
    return {"actions": None, "seconds": time.process_time() - began}


def bare_loop(twin: Simulator, log: Log) -> dict[str, Any]:
    """Calls the twin's own functions on each entry, and compares nothing."""
    render = getattr(sys.modules["twin_source"], "render", lambda grid: grid)
    step, goal_reached, game_over = twin.step, twin.goal_reached, twin.game_over
    script = [(entry.action, entry.frame if entry.starts else None, entry.level) for entry in log]
    began, state = time.monotonic(), None
    for action, first_frame, level in script:
        if action.id:
            state = step(state, action)
            goal_reached(state)
            game_over(state)
        if first_frame is not None:
            state = twin.parse(first_frame, level)
        render(state)
    return {"seconds": time.monotonic() - began}
