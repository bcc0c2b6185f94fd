"""One game and seed of a sweep, and how its run stands."""

from pathlib import Path

from pydantic import BaseModel, Field, field_serializer

from twin.errors import BadInputError, Status, StopRunError
from twin.games.base import GameInfo
from twin.journal.history import History
from twin.journal.result import Result, result_of
from twin.journal.storage import Journal


class Played(Result):
    seed: int = 0

    @classmethod
    def of(cls, history: History) -> "Played":
        return cls(**dict(result_of(history)), seed=history.opening.settings["seed"])


class Cutoff(BaseModel):
    """A stop that the journal could not record, as when the process died."""

    status: Status
    reason: str
    entries: int = Field(description="The journal's length then. Once the run goes on, this no longer applies.")


class Job(BaseModel):
    """What a sweep keeps of a run beside its journal. `levels` and `scored` serve only until the game has opened."""

    game_id: str
    seed: int = 0
    folder: Path
    levels: int = 0
    scored: bool = False
    opened: bool = False
    cutoff: Cutoff | None = None

    @classmethod
    def of(cls, game: GameInfo, seed: int, folder: Path) -> "Job":
        return cls(game_id=game.id, seed=seed, folder=folder, levels=len(game.baselines), scored=bool(game.baselines))

    @field_serializer("folder")
    def _by_name(self, folder: Path) -> str:
        """So that a sweep can be moved."""
        return folder.name

    def standing(self) -> Played:
        """From the journal. A game that never opened has cleared no level, and scores accordingly."""
        try:
            history = read_if_begun(self.folder)
        except (BadInputError, StopRunError) as error:
            return self._unplayed("error", str(error), run=self.folder)
        if history:
            game, entries, self.opened = Played.of(history), history.seq + 1, True
        elif self.opened:
            game, entries = self._unplayed("error", "its folder is missing"), 0
        else:
            game, entries = self._unplayed("waiting", "not started"), 0
        if self.cutoff and self.cutoff.entries == entries and game.status != "won":
            game.status, game.reason = self.cutoff.status, self.cutoff.reason
        return game

    def cut_off(self, status: Status, reason: str) -> None:
        try:
            history = read_if_begun(self.folder)
        except (BadInputError, StopRunError):
            return  # its standing names the damage
        self.cutoff = Cutoff(status=status, reason=reason, entries=history.seq + 1 if history else 0)

    def _unplayed(self, status: Status, reason: str, run: Path | None = None) -> Played:
        score = 0 if self.scored else None
        return Played(
            game_id=self.game_id, seed=self.seed, status=status, reason=reason, levels=self.levels, score=score, run=run
        )


def read_if_begun(folder: Path) -> History | None:
    journal = Journal(folder)
    try:
        if not journal.exists():
            return None
    finally:
        journal.close()
    return History.read(folder)
