"""Plays many games. Each run's journal is the truth, so a sweep that was interrupted goes on by being run again."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from twin.errors import BadInputError, StopRunError
from twin.evals.sweeps.budget import USED, Budget, Limits
from twin.evals.sweeps.folders import Setup, default_folder, opened
from twin.evals.sweeps.jobs import Job, PlayerLostError, Players, choose_games
from twin.evals.sweeps.progress import Bars, Shown
from twin.evals.sweeps.results import Played, Sweep
from twin.evals.sweeps.workers import Workers
from twin.files import read_twin
from twin.games.base import GameInfo
from twin.graph.context import Context

MAX_JOBS, MAX_SEEDS, ATTEMPTS = 256, 1000, 3
LIMITS = (*USED, "max_level_actions")
MAY_CHANGE = (*LIMITS, "search_seconds", "request_seconds", "sandbox", "games_dir")


def sweep(
    games: str | Sequence[str] | None = None,
    *,
    out: Path | str | None = None,
    jobs: int | None = None,
    seeds: int = 1,
    server: str | Sequence[str] | None = None,
    total_cost: float | None = None,
    total_tokens: int | None = None,
    total_actions: int | None = None,
    progress: Shown = "games",
    **settings: Any,
) -> Sweep:
    """Plays the games named, or all that there are. The other settings are those of `graph.Context`."""
    context, names, urls = Context.of(**settings), _as_list(games), _as_list(server)
    totals = {"max_cost": total_cost, "max_tokens": total_tokens, "max_actions": total_actions}
    _check(context, jobs, seeds, totals)
    budget = Budget({k: v for k, v in totals.items() if v is not None}, context.model_dump(include=set(LIMITS)))
    given = {name: value for name, value in context if name in context.model_fields_set}
    shared = _shared_settings(context, on_server=bool(urls))
    online = context.online or context.competition
    if urls:
        from twin.evals.sweeps.servers import Servers

        servers = Servers(urls, context)
        chosen = servers.choose_games(names)
    else:
        chosen = choose_games(names, context.games_dir, online)
    command = [[game.id for game in chosen], seeds, shared, budget.each, totals]
    folder = Path(out or default_folder(context.runs_dir, command)).expanduser().resolve()

    with opened(folder, shared) as setup:
        work = _jobs(chosen, context.seed, seeds, folder)
        bars = Bars([job.folder.name for job in work], progress)
        author = "of the server's choice" if shared["author"] == "auto" else shared["author"]
        who = f"author {author}" if context.player == "twin" else f"{context.player} baseline"
        bars.say(f"Sweeping {len(work)} runs into {folder}: {who}")
        players: Players = servers.named(setup.id) if urls else Workers()
        if online and not urls:
            given["card"] = _card(setup, folder, context.competition)
        if is_closed := setup.official_score is not None:
            bars.say("Its scorecard is closed, so nothing more is played")
        sweeper = Sweeper(work, players, given, budget, bars)
        width = jobs or (len(urls) if urls else _cores())
        results = Sweep.of(sweeper.run(width, only_read=is_closed), folder)
        setup.finished = "waiting" not in results.statuses
        if setup.card:
            _settle_card(setup, results, bars)
        results.save()
        setup.save(folder)
    return results


class Sweeper:
    def __init__(self, jobs: list[Job], players: Players, settings: dict[str, Any], budget: Budget, bars: Bars) -> None:
        self.jobs, self.players, self.settings, self.budget, self.bars = jobs, players, settings, budget, bars
        self.standing: dict[Path, Played] = {}
        self.stopped = threading.Event()

    def run(self, width: int, only_read: bool = False) -> list[Played]:
        # The players close first, which frees the threads that the pool then waits for.
        with self.bars.view, ThreadPoolExecutor(width) as pool, closing(self.players):
            try:
                playing = [job for job in self.jobs if self._is_unfinished(job) and not only_read]
                while playing:
                    everyone = self.standing.values()
                    allotted = self.budget.allot([self.standing[job.folder] for job in playing], everyone)
                    wants_more = list(pool.map(self._play, playing, allotted))
                    spent = self.budget.is_spent(list(everyone))
                    playing = [job for job, more in zip(playing, wants_more, strict=True) if more and not spent]
            finally:
                self.stopped.set()
        return list(self.standing.values())

    def _is_unfinished(self, job: Job) -> bool:
        """A blocked run is left alone: trying it again would give it chances that the others did not have."""
        try:
            self.players.catch_up(job)
        except (BadInputError, StopRunError) as error:
            job.fault = str(error)
        self.standing[job.folder] = game = job.standing()
        if game.status in ("won", "blocked"):
            self.bars.finished(job.folder.name, game, quietly=True)
            return False
        return True

    def _play(self, job: Job, limits: Limits) -> bool:
        """Whether the game could use more of the total budget."""
        with self.bars.playing(job.folder.name) as show:
            for _ in range(ATTEMPTS):
                if self.stopped.is_set():
                    return False
                try:
                    self.players.play(job, self.settings | limits, show)
                    job.fault = ""
                except PlayerLostError as error:
                    job.fault = str(error)
                    continue
                except (BadInputError, StopRunError) as error:
                    job.fault = str(error)
                break
        self.standing[job.folder] = game = job.standing()
        self.bars.finished(job.folder.name, game)
        return self.budget.cut_short(game, limits)


def _check(context: Context, jobs: int | None, seeds: int, totals: dict[str, Any]) -> None:
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise BadInputError(f"jobs must be from 1 to {MAX_JOBS}, not {jobs}")
    if not 1 <= seeds <= MAX_SEEDS:
        raise BadInputError(f"seeds must be from 1 to {MAX_SEEDS}, not {seeds}")
    for name, total in totals.items():
        if total is not None and not 0 <= total < float("inf"):
            raise BadInputError(f"{name.replace('max', 'total')} must be 0 or more, not {total}")
    if seeds > 1 and (context.online or context.competition):
        raise BadInputError("an online sweep takes one seed, since a scorecard keeps only a game's best run")
    if context.journal_url or context.card:
        raise BadInputError("a sweep keeps its own journals and scorecard, so it takes no journal_url or card")


def _shared_settings(context: Context, on_server: bool) -> dict[str, Any]:
    """A server settles `auto` by its own keys."""
    settings = context.model_dump(mode="json", include=set(context.stored())) if on_server else context.stored()
    fixed = {name: value for name, value in settings.items() if name not in MAY_CHANGE}
    return fixed | {"twin": context.twin and read_twin(context.twin).id, "server": on_server}


def _jobs(games: list[GameInfo], first_seed: int, seeds: int, folder: Path) -> list[Job]:
    firsts = [Job(game, first_seed, folder / game.id) for game in games]
    further = range(first_seed + 1, first_seed + seeds)
    return firsts + [replace(j, seed=s, folder=folder / f"{j.game.id}+seed{s}") for s in further for j in firsts]


def _card(setup: Setup, folder: Path, competition: bool) -> dict[str, Any]:
    from twin.games.cards import open_card

    setup.card = setup.card or open_card(competition=competition)
    setup.save(folder)
    return setup.card


def _settle_card(setup: Setup, results: Sweep, bars: Bars) -> None:
    """Closing ends every run on the card for good, so it waits while one of them might go on."""
    assert setup.card
    if setup.official_score is None and {"waiting", "error"} & results.statuses.keys():
        setup.finished = False
        bars.say(f"The scorecard is open: run this again to go on, or end it with `twin close {results.folder}`")
    else:
        try:
            setup.close_card(results.folder)
        except StopRunError as error:
            bars.say(f"The scorecard could not be closed: {error}")
    results.scorecard, results.official_score = setup.card["card_id"], setup.official_score


def _as_list(given: str | Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
