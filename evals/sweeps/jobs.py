"""One game and seed of a sweep, and the interface of whatever plays it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from twin.errors import BadInputError, StopRunError
from twin.evals.playing import Listener
from twin.evals.sweeps.results import Played
from twin.games.base import GameInfo
from twin.games.catalog import list_games, open_game
from twin.games.folders import PRACTICE, Listing, find, scan, unknown_game
from twin.games.scoring import score
from twin.graph import runs
from twin.journal.result import result_of
from twin.journal.storage import FILENAME


class PlayerLostError(Exception):
    """The process that played has gone. Another can go on from the journal."""


@dataclass
class Job:
    game: GameInfo
    seed: int
    folder: Path
    fault: str = ""  # why it failed, where its journal cannot say

    def standing(self) -> Played:
        """From the journal. A game that never opened has cleared no level, and scores accordingly."""
        baselines = self.game.baselines
        fields: dict[str, Any] = {"game_id": self.game.id, "levels": len(baselines), "score": score(baselines, [], 0)}
        fields |= {"status": "waiting", "reason": "not started"}
        fault = self.fault
        if (self.folder / FILENAME).is_file():
            try:
                fields = dict(result_of(runs.read(self.folder)))
            except (BadInputError, StopRunError) as error:
                fault = fault or str(error)
        if fault and fields["status"] != "won":
            fields |= {"status": "error", "reason": fault}
        return Played(**fields, seed=self.seed)


class Players(Protocol):
    """Called from several threads, each with one job at a time."""

    def play(self, job: Job, settings: dict[str, Any], on_progress: Listener) -> None:
        """Starts or resumes the job's run, and leaves its journal in the job's folder."""

    def catch_up(self, job: Job) -> None:
        """Brings the job's folder up to whatever was played before this sweep was interrupted."""

    def close(self) -> None:
        """Stops all play, and makes every call of `play` return."""


def choose_games(names: list[str], games_dir: Path | None, online: bool) -> list[GameInfo]:
    """Runs no game's code where it can be helped, so that a broken game fails alone."""
    ids = list_games(games_dir, online and not games_dir) if not names else []
    local = scan(games_dir.expanduser())[0] if games_dir else scan(PRACTICE)[0]
    chosen = []
    for name in [name.strip() for name in names] or ids:
        if not online and (entry := find(name, local)):
            chosen.append(entry.info)
        else:
            game = open_game(name, games_dir=games_dir, online=online)
            chosen.append(game.info)
            game.close(finished=False)
    return list(dict.fromkeys(chosen))


def choose_among(names: list[str], offered: list[Listing]) -> list[GameInfo]:
    chosen = []
    for name in names:
        if not (entry := find(name.strip(), offered)):
            raise unknown_game(name, offered)
        chosen.append(entry.info)
    return list(dict.fromkeys(chosen))
