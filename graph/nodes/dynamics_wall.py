"""DynamicsWall: the twin is wrong. Facts are tried first, and only then the author."""

from twin.errors import StopRunError
from twin.games.local import is_random
from twin.graph.run import Run
from twin.graph.state import State


def dynamics_wall(run: Run, _state: State) -> State:
    bench = run.bench
    if bench.verdict().clean:  # a person has mended it
        return {}
    if not run.history.authors_turn or not bench.briefed:
        if bench.fit_facts().clean:
            return {}
        _rule_out_chance(run)
    run.author.turn(bench)
    return {}


def _rule_out_chance(run: Run) -> None:
    """No twin can replay a random game. Checked each time that the log has doubled, so that the cost stays linear."""
    log = run.history.log
    if len(log) >= 2 * run.checked_for_chance and not run.settings.online:
        if is_random(run.game, log):
            raise StopRunError("blocked", "the game is random: the same actions gave other frames in a fresh engine")
        run.checked_for_chance = len(log)
