"""The limits on a run's actions."""

from typing import NamedTuple

from twin.journal.history import History

BASELINE_MULTIPLE, LEVEL_ACTIONS_WITHOUT_BASELINE = 5, 300
EPISODE_ACTIONS = 2000  # one attempt at a Gymnasium episode can take hundreds


class Limit(NamedTuple):
    left: int
    actions: int
    flag: str  # which raises it
    scope: str
    from_baseline: bool = False  # then it would give the human baseline away to an author


def level_limit(history: History) -> Limit:
    settings, level, baselines = history.standing.settings, history.log[-1].level, history.opening.baselines
    allowed = settings["max_level_actions"]
    from_baseline = allowed is None and level < len(baselines)
    if allowed is None:
        otherwise = (
            EPISODE_ACTIONS if (history.opening.manual or {}).get("episodes") else LEVEL_ACTIONS_WITHOUT_BASELINE
        )
        allowed = BASELINE_MULTIPLE * baselines[level] if from_baseline else otherwise
    taken = sum(history.playthrough.actions_per_level[level:])
    return Limit(allowed - taken, allowed, "--max-level-actions", f"level {level + 1}", from_baseline)


def action_limits(history: History) -> list[Limit]:
    """The tightest first."""
    limits = [level_limit(history)]
    if (allowed := history.standing.settings["max_actions"]) is not None:
        limits.append(Limit(allowed - (len(history.log) - 1), allowed, "--max-actions", "the game"))
    return sorted(limits)
