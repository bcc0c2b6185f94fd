"""Whether the view moved between two frames."""

import numpy as np

from twin.frames import COLOURS, Grid
from twin.scenes import colour_counts

FEWEST_CELLS = 250  # changed cells that a scroll must account for
MOST_LEFT_OVER = 0.45  # cells that it leaves wrong, as a share of those
BAR_TICK = 2  # an edge that changes by no more cells than this holds a bar, whose tick is kept
RIM = 2  # bars along the frame's edges stay where they are


def scrolled(before: Grid, after: Grid) -> tuple[int, int] | None:
    """The view's movement (dy, dx), if one movement explains a large change and no other comes close."""
    before, after = before[RIM:-RIM, RIM:-RIM], after[RIM:-RIM, RIM:-RIM]
    changed = before != after
    if changed.sum() < FEWEST_CELLS or max(changed.any(0).mean(), changed.any(1).mean()) < 0.5:
        return None
    h, w = before.shape
    present = np.arange(COLOURS)[(colour_counts(before) > 0) & (colour_counts(after) > 0)][:, None, None]

    def overlaps(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """For every shift at once, how many cells are set in both stacks of masks."""
        spectra = [np.fft.rfft2(masks.astype(np.float32), (2 * h, 2 * w)) for masks in (old, new)]
        return np.fft.fftshift(np.fft.irfft2((spectra[0] * spectra[1].conj()).sum(0)).round())

    shared = np.outer(h - abs(np.arange(-h, h)), w - abs(np.arange(-w, w)))
    to_explain = overlaps(np.ones((1, h, w)), changed[None])
    left_over = (shared - overlaps(before == present, after == present)) / np.maximum(to_explain, 1)
    left_over[(to_explain < FEWEST_CELLS) | (shared < h * w / 3)] = np.inf
    y, x = map(int, np.unravel_index(left_over.argmin(), left_over.shape))
    best = left_over[y, x]
    left_over[y, x] = np.inf
    if best > MOST_LEFT_OVER or left_over.min() < 1.5 * best + 0.05:
        return None
    return y - h, x - w


def aligned(before: Grid, after: Grid, shift: tuple[int, int]) -> Grid:
    """The earlier frame as the later view would show it. What it did not hold is taken from the later frame."""
    inner = np.zeros(before.shape, bool)
    inner[RIM:-RIM, RIM:-RIM] = True
    ys, xs = np.indices(before.shape)
    ys, xs = np.clip(ys + shift[0], 0, before.shape[0] - 1), np.clip(xs + shift[1], 0, before.shape[1] - 1)
    moved = np.where(inner & inner[ys, xs], before[ys, xs], after)
    for line in (np.s_[0, :], np.s_[-1, :], np.s_[:, 0], np.s_[:, -1]):
        if (before[line] != after[line]).sum() <= BAR_TICK and (before[line] != before[line][0]).any():
            moved[line] = before[line]
    return moved
