"""How well the twin predicts actions that the run never took, against a fresh engine after the run."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from twin.errors import BadInputError
from twin.evals.metrics.shares import Share
from twin.evals.metrics.story import Story
from twin.frames import CELLS, CLICK, SIZE, UNDO, Action
from twin.games.catalog import open_game
from twin.games.local import LocalGame, what_if
from twin.journal.history import History
from twin.kit import objects
from twin.sandbox import choose_sandbox, open_sandbox
from twin.sandbox.predictor import Predictor
from twin.version import Twin

ERROR_HELD = 0.9


def measure_untaken(story: Story, samples: int, sandbox: str, games_dir: Path | None) -> tuple[Share, Share]:
    """The share predicted exactly, and the fewest cells of the frame that hold 90% of the error."""
    game, twin, log = _local_game(story, games_dir), _last_twin_to_act(story), story.log
    outcomes, errors = [], np.zeros((SIZE, SIZE), np.int64)
    with closing(open_sandbox(choose_sandbox(sandbox))) as box:
        predictor = Predictor(box)
        for at, action in sorted(islice(untaken_pairs(story), samples)):
            real = what_if(game, log, at, action)
            predictions, _ = predictor.predict(twin, log[: at + 1], [action])
            if not predictions or real.cleared:  # as in play, a win is predicted by calling it one
                outcomes.append(bool(predictions) and predictions[0].goal)
                continue
            wrong = predictions[0].frame != real.frame
            outcomes.append(not wrong.any())
            errors += wrong
    return Share.among(outcomes), cells_holding(errors)


def untaken_pairs(story: Story) -> Iterator[tuple[int, Action]]:
    """Log entries in random order, each with a random action never taken on its frame; then round again."""
    random, seen, log = Random(0), set(story.foresight.seen), story.log
    entries = [at for at in range(len(log) - 1) if log[at].phase == "playing"]
    while entries:
        random.shuffle(entries)
        unfinished = []
        for at in entries:
            entry = log[at]
            actions = [Action(button) for button in entry.available if button not in (0, CLICK, UNDO)]
            actions += [Action(*found.click) for found in objects(entry.frame)] if CLICK in entry.available else []
            if fresh := [action for action in actions if (entry.digest, action) not in seen]:
                action = random.choice(fresh)
                seen.add((entry.digest, action))
                unfinished.append(at)
                yield at, action
        entries = unfinished


def cells_holding(errors: NDArray[np.int64]) -> Share:
    if not errors.any():
        return Share()
    running = np.sort(errors, axis=None)[::-1].cumsum()
    return Share(count=int(np.searchsorted(running, ERROR_HELD * running[-1])) + 1, of=CELLS)


def _local_game(story: Story, games_dir: Path | None) -> LocalGame:
    folder = games_dir or story.standing.settings["games_dir"]
    if story.standing.settings["online"] and not folder:
        raise BadInputError("the run was played online: give --games-dir with a copy of the game")
    game = open_game(story.opening.game_id, games_dir=folder, seed=story.standing.settings["seed"])
    assert isinstance(game, LocalGame)
    return game


def _last_twin_to_act(story: Story) -> Twin:
    """It passed the gate on every entry that is sampled, which a later twin need not have."""
    then = History(story.journal)
    with closing(story.journal) as journal:
        for entry in islice(journal.read(), story.steps[-1].seq):
            then.apply(entry)
    return then.twin
