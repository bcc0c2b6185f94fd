"""Which lists under `baseline_actions` are baselines. Many community games keep their action ids there, or a filler."""

from collections.abc import Collection

from twin.frames import UNDO

ARROWS = (1, 2, 3, 4)  # some games list these though they do not offer them


def true_baselines(listed: tuple[int, ...], levels: int = 0, actions: Collection[int] = ()) -> tuple[int, ...]:
    """The list, or none. A doubtful one counts only once the game's levels and actions bear it out."""
    could_be_ids = list(listed) == sorted(set(listed)) and max(listed, default=0) <= UNDO
    if could_be_ids and (set(listed) == set(actions) or listed[:4] == ARROWS):
        return ()
    if (could_be_ids or len(listed) == 1) and len(listed) != levels:
        return ()
    return listed
