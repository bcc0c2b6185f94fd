"""All that a run's page draws from. It is picked field by field, so no session or cookie in the journal comes along."""

from typing import Any

from twin.evals.metrics.story import Step, Story
from twin.evals.report import reel
from twin.evals.report.edits import edits_of
from twin.evals.report.halts import halts_of
from twin.evals.report.packing import BATCH, deflated, packed_batches, packed_json
from twin.files import facts_bytes, source_bytes
from twin.frames import PALETTE


def packed_run(story: Story) -> dict[str, Any]:
    """The page inflates `run` as it opens, and each of the rest when it is looked at."""
    edits = list(edits_of(story)) if has_twin(story) else []
    halts = halts_of(story)
    run = {
        "palette": PALETTE,
        "chunk": reel.CHUNK,
        "batch": BATCH,
        "levelStarts": reel.level_starts(story),
        "edits": [{"at": edit.at, "by": edit.by, "why": edit.why, "summary": edit.summary} for edit in edits],
        "halts": list(halts),
        "steps": [_step(story, step) for step in story.steps],
    }
    files = {"twin.py": source_bytes(story.twin), "twin.facts.json": facts_bytes(story.twin)} if edits else {}
    return {
        "run": packed_json(run),
        "reel": list(reel.chunks(story)),
        "diffs": packed_batches(edit.diff for edit in edits),
        "halts": packed_batches(halts.values()),
        "files": {name: deflated(content) for name, content in files.items()},
    }


def has_twin(story: Story) -> bool:
    """A baseline has none, though format 1 gave it one that it never used."""
    return story.player == "twin" and bool(story.versions)


def _step(story: Story, step: Step) -> dict[str, Any]:
    return {
        "action": step.action.as_list(),
        "level": step.level,
        "purpose": step.purpose,
        "why": step.why,
        "version": step.version,
        "predicted": step.packed_prediction is not None,
        "mismatch": step.mismatch,
        "calledWin": step.called_win,
        "cleared": step.cleared,
        "gameOver": story.log[step.n].phase == "game_over",
        "tokens": step.tokens,
        "dollars": step.dollars,
    }
