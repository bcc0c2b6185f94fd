"""The random player."""

from random import Random

from twin.errors import StopRunError
from twin.frames import CLICK, SIZE, Action
from twin.journal.history import History


def random_action(history: History, seed: int) -> Action:
    """Seeded by the action's number, so that a resumed run plays as an unbroken one would."""
    random = Random(f"{seed} {history.opening.game_id} {len(history.log)}")
    offered = [button for button in history.log[-1].available if button]
    if not offered:
        raise StopRunError("blocked", "the game offers no action")
    button = random.choice(offered)
    return Action(CLICK, random.randrange(SIZE), random.randrange(SIZE)) if button == CLICK else Action(button)
