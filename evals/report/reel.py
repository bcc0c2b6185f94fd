"""A run's frames, predicted beside real, packed small enough to travel inside a page."""

from collections.abc import Iterator
from itertools import batched, chain

import numpy as np

from twin.evals.metrics.story import Story
from twin.evals.report.packing import deflated
from twin.frames import Grid

CHUNK = 128  # pairs; the page inflates only the chunks that are looked at


def pair_at(story: Story, n: int) -> tuple[Grid | None, Grid]:
    """What was predicted for action `n`, and what came: on a level's last action, the winning board."""
    entry = story.log[n]
    board = entry.winning_board
    return story.steps[n - 1].prediction if n else None, entry.frame if board is None else board


def level_starts(story: Story) -> list[int]:
    return [step.n for step in story.steps if step.cleared and story.log[step.n].starts]


def chunks(story: Story) -> Iterator[str]:
    """A pair for each log entry, then the first frame of each later level.

    A cell is one byte, predicted * 16 + real, and each pair is XORed with the one before it in its chunk.
    """
    played = (pair_at(story, n) for n in range(len(story.log)))
    firsts = ((None, story.log[n].frame) for n in level_starts(story))
    for pairs in batched(chain(played, firsts), CHUNK):
        cells = np.array([_cells(predicted, real) for predicted, real in pairs])
        cells[1:] ^= cells[:-1].copy()
        yield deflated(cells.tobytes())


def _cells(predicted: Grid | None, real: Grid) -> np.ndarray:
    return (real if predicted is None else predicted).astype(np.uint8) << 4 | real.astype(np.uint8) & 15
