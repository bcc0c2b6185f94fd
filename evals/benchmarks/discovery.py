"""Goal discovery with the goal hidden, against the paper's five signals. The whole twin stands in for the game."""

from collections.abc import Sequence
from typing import Literal

from twin.evals.benchmarks.cases import Case, Row, Table, ratio, without
from twin.frames import RESET
from twin.journal.limits import BASELINE_MULTIPLE
from twin.log import Log, Transition
from twin.sandbox.base import Sandbox
from twin.sandbox.predictor import Predictor
from twin.sandbox.searcher import Searcher
from twin.version import Twin

GIVEAWAYS = ("goal_reached", "heuristic", "solve")
SECONDS_PER_ACTION = 0.15  # a longer level is given a longer search


def goals(cases: Sequence[Case], sandbox: Sandbox) -> Table:
    """A level's rank is the number of candidates tried. One that is not won is charged the whole action limit."""
    searcher, game = Searcher(sandbox), Predictor(sandbox)
    rows: list[Row] = []
    spent, won = {False: 0, True: 0}, {False: 0, True: 0}
    for case in cases:
        for log, recorded in case.cleared_levels():
            row: Row = {"game": case.name, "level": log[-1].level + 1, "recorded": recorded}
            for five_signals, prefix in ((False, ""), (True, "five signals' ")):
                rank, actions = hunt(case.twin, log, recorded, searcher, game, five_signals)
                spent[five_signals] += actions
                won[five_signals] += rank is not None
                row |= {f"{prefix}rank": rank, f"{prefix}actions": actions}
            rows.append(row)
    totals: Row = {"levels": len(rows), "won": won[False], "actions": spent[False]}
    totals |= {"five signals won": won[True], "five signals' actions": spent[True]}
    return Table(rows=rows, totals=totals | {"ratio": ratio(spent[False], spent[True])})


def hunt(
    twin: Twin, start: Log, recorded: int, searcher: Searcher, game: Predictor, five_signals: bool
) -> tuple[int | None, int]:
    """Plays the best candidate until the level is won: how many were tried, and the actions that it took."""
    log, rank, limit = list(start), 0, BASELINE_MULTIPLE * recorded  # the recording stands in for a human
    ranking: Literal["signals", "claims"] = "signals" if five_signals else "claims"
    goalless = without(twin, *GIVEAWAYS)
    while len(log) - len(start) < limit:
        candidates = searcher.discover(goalless, log, SECONDS_PER_ACTION * recorded, ranking)
        if not candidates and log[-1].starts:
            break
        actions = candidates[0].actions if candidates else [RESET]
        predictions, _ = game.predict(twin, log, actions[: limit - len(log) + len(start)])
        if not predictions:
            break
        rank += 1
        for action, prediction in zip(actions, predictions, strict=False):
            if prediction.goal:
                return rank, len(log) - len(start) + 1
            last = log[-1]
            log.append(Transition.after(last, action, [prediction.frame], last.level, "playing", last.available))
    return None, limit
