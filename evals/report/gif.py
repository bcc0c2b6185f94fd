"""A run as a GIF: predicted, real and difference, side by side."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from twin.errors import BadInputError
from twin.evals.metrics.story import Step, Story
from twin.evals.report.reel import pair_at
from twin.frames import COLOURS, PALETTE, SIZE

MAX_FRAMES = 400  # a longer run is sampled evenly
ZOOM, MARGIN, CAPTION = 4, 16, 30
SIDE = SIZE * ZOOM
MILLISECONDS, PAUSE = 220, 900  # a pause marks a win or a mismatch

PAPER, INK, FAINT, WRONG, RIGHT = "#14171c", "#e8eaee", "#98a1b0", "#ff5d6c", "#52cf8f"
SHADES = 12  # of each ink, for smooth letters


def write_gif(folder: Path | str, path: Path | str, journal_url: str | None = None) -> None:
    story, path = Story.read(folder, journal_url), Path(path)
    if path.suffix.lower() != ".gif":
        raise BadInputError(f"{path} does not end in .gif")
    if not story.steps:
        raise BadInputError(f"run {story.journal.folder.name} has taken no action, so there is nothing to show")
    shown = [story.steps[int(at)] for at in np.unique(np.linspace(0, len(story.steps) - 1, MAX_FRAMES).round())]
    palette = _palette()
    first, *rest = (_picture(story, step).quantize(palette=palette, dither=Image.Dither.NONE) for step in shown)
    durations = [PAUSE if step.cleared or step.mismatch else MILLISECONDS for step in shown[:-1]] + [2 * PAUSE]
    try:
        first.save(path, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}") from None


def _picture(story: Story, step: Step) -> Image.Image:
    predicted, real = pair_at(story, step.n)
    colours = np.array([ImageColor.getrgb(colour) for colour in PALETTE], np.uint8)
    panels = {"Real": colours[real % COLOURS]}
    verdict, ink = "level cleared" if step.cleared else "", RIGHT
    if predicted is not None:
        wrong = (predicted != real) & (not step.cleared)
        difference = np.where(wrong[..., None], ImageColor.getrgb(WRONG), _faded(panels["Real"])).astype(np.uint8)
        panels = {"Predicted by the twin": colours[predicted % COLOURS], **panels}
        panels["A winning board is not compared" if step.cleared else "Difference"] = difference
        verdict, ink = (f"{wrong.sum()} cells wrong", WRONG) if wrong.any() else (verdict or "exact", RIGHT)
    picture = Image.new("RGB", (MARGIN + len(panels) * (SIDE + MARGIN), SIDE + 2 * CAPTION + 8), PAPER)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(14)
    for column, (title, pixels) in enumerate(panels.items()):
        left = MARGIN + column * (SIDE + MARGIN)
        picture.paste(Image.fromarray(pixels.repeat(ZOOM, 0).repeat(ZOOM, 1)), (left, CAPTION))
        pen.text((left, CAPTION - 9), title, FAINT, font, anchor="ls")
    caption, foot = f"Level {step.level + 1}, action {step.n}", picture.height - 14
    if predicted is not None:
        caption += f": {'plan' if step.purpose == 'goal' else 'reset' if step.purpose == 'reset' else 'probe'}"
        caption += f", twin v{step.version}"
    pen.text((MARGIN, foot), caption, INK, font, anchor="ls")
    pen.text((picture.width - MARGIN, foot), verdict, ink, font, anchor="rs")
    return picture


def _faded(pixels: np.ndarray) -> np.ndarray:
    return np.asarray(pixels.mean(axis=-1, keepdims=True) * 0.22 + ImageColor.getrgb(PAPER) + 8, np.uint8)


def _palette() -> Image.Image:
    """One for all frames, so that each stores only what changed."""
    game, paper = np.array([ImageColor.getrgb(colour) for colour in PALETTE]), ImageColor.getrgb(PAPER)
    inks = [np.linspace(paper, ImageColor.getrgb(ink), SHADES) for ink in (INK, FAINT, WRONG, RIGHT)]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.concatenate([game, _faded(game), *inks]).astype(np.uint8).tobytes())
    return palette
