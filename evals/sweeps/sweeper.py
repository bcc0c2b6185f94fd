"""Plays a sweep's games in rounds, until each has ended or a total is used up."""

import math
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from twin.errors import BadInputError, StopRunError
from twin.evals.playing import Listener
from twin.evals.sweeps.budget import Budget, Clock, Limits
from twin.evals.sweeps.jobs import Job, Played
from twin.evals.sweeps.players import PlayerLostError, Players
from twin.evals.sweeps.progress import Bars

ATTEMPTS = 3
OVERRUN_SECONDS = 5  # past the time limit, for games to stop by themselves


@dataclass
class Sweeper:
    players: Players
    settings: dict[str, Any]
    budget: Budget
    clock: Clock
    width: int  # games at once
    bars: Bars
    standing: dict[Path, Played]  # of every run in the sweep, since all of them count against the budget
    _stopped: threading.Event = field(default_factory=threading.Event)

    def run(self, jobs: list[Job]) -> bool:
        """False if time ran out while a game could have gone on."""
        # The players close first, which frees the threads that the pool then waits for.
        with self.bars.view, ThreadPoolExecutor(self.width) as pool, closing(self.players), self._until_stopped():
            playing = [job for job in jobs if self._is_unfinished(job)]
            while playing:
                allotted = self.budget.allot([self.standing[job.folder] for job in playing], self.standing.values())
                turns = [math.ceil(len(playing) / self.width) - place // self.width for place in range(len(playing))]
                wants_more = list(pool.map(self._play, playing, allotted, turns))
                playing = [job for job, more in zip(playing, wants_more, strict=True) if more]
                if self.budget.is_spent(list(self.standing.values())):
                    break
                if playing and not self.clock.left:
                    return False
        return True

    @contextmanager
    def _until_stopped(self) -> Iterator[None]:
        """A game checks its clock only between steps, so one that is stuck in a step has to be ended."""

        def end_overdue_games() -> None:
            if not self._stopped.wait(min(self.clock.left + OVERRUN_SECONDS, threading.TIMEOUT_MAX)):
                self._stopped.set()
                self.players.close()

        threading.Thread(target=end_overdue_games, daemon=True).start()
        try:
            yield
        finally:
            self._stopped.set()

    def _is_unfinished(self, job: Job) -> bool:
        """A blocked run is left alone: trying it again would give it chances that the others did not have."""
        try:
            if self.players.catch_up(job):
                self.standing[job.folder] = job.standing()
        except (BadInputError, StopRunError) as error:
            job.cut_off("error", str(error))
        if (game := self.standing[job.folder]).status in ("won", "blocked"):
            self.bars.finished(job.folder.name, game, quietly=True)
            return False
        return True

    def _play(self, job: Job, limits: Limits, turns: int) -> bool:
        """Whether the game could use more of a total."""
        limits = limits | {"max_seconds": self.clock.allot(self.standing[job.folder], turns)}
        wants_more = True
        if not self.clock.left:
            self._out_of_time(job)
        elif limits["max_tokens"] == 0:  # which a run would take for no limit
            job.cut_off("budget", "the sweep has used its tokens: raise --total-tokens")
        else:
            with self.bars.playing(job.folder.name) as show:
                wants_more = not self._play_with_retries(job, limits, show)
        if self._stopped.is_set() and self.clock.left:  # interrupted
            return False
        self.standing[job.folder] = game = job.standing()
        self.bars.finished(job.folder.name, game)
        return wants_more or self.budget.cut_short(game, limits) or self.clock.cut_short(game, limits["max_seconds"])

    def _play_with_retries(self, job: Job, limits: Limits, show: Listener) -> bool:
        """False if the sweep stopped first."""
        fault = ""
        for _ in range(ATTEMPTS):
            if self._stopped.is_set():
                break
            try:
                job.cutoff = None
                self.players.play(job, self.settings | limits, show)
                return True
            except PlayerLostError as error:
                fault = str(error)
            except (BadInputError, StopRunError) as error:
                job.cut_off("error", str(error))
                return True
        if not self._stopped.is_set():
            job.cut_off("error", fault)
            return True
        if not self.clock.left:
            self._out_of_time(job)
        return False

    def _out_of_time(self, job: Job) -> None:
        job.cut_off("budget", f"the sweep has reached its limit of {self.clock.seconds:g} seconds")
