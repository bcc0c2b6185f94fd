"""Plays many games. Each run's journal is the truth, so a sweep that was interrupted goes on by being run again."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from twin.errors import StopRunError
from twin.evals.sweeps import experiment
from twin.evals.sweeps.budget import Budget, Clock
from twin.evals.sweeps.choosing import choose_games
from twin.evals.sweeps.folders import Setup, default_folder, opened
from twin.evals.sweeps.players import Players
from twin.evals.sweeps.processes import Processes
from twin.evals.sweeps.progress import Bars, Shown
from twin.evals.sweeps.results import Sweep
from twin.evals.sweeps.scorecard import close_card, open_card
from twin.evals.sweeps.sweeper import Sweeper
from twin.graph.context import Context
from twin.sandbox.worker.capacity import allowed_cores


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
    total_seconds: float | None = None,
    progress: Shown = "games",
    **settings: Any,
) -> Sweep:
    """Plays the games named, or all that there are. The other settings are those of `twin.graph.Context`."""
    names, urls = _as_list(games), _as_list(server)
    experiment.require_portable([*(("game", name) for name in names), *settings.items()])
    context = Context.of(**settings)
    totals = {"max_cost": total_cost, "max_tokens": total_tokens, "max_actions": total_actions}
    experiment.require_valid(context, jobs, seeds, totals | {"max_seconds": total_seconds})
    clock = Clock(total_seconds, context.max_seconds)
    limits = context.model_dump(include=set(experiment.LIMITS))
    budget = Budget({name: total for name, total in totals.items() if total is not None}, limits)
    shared = experiment.shared_settings(context, on_server=bool(urls))
    online = context.online or context.competition
    if urls:
        from twin.evals.sweeps.servers import Servers

        servers = Servers(urls, context)
        chosen, edition = servers.choose_games(names), servers.edition()
    else:
        chosen, edition = choose_games(names, context.games_dir, online), experiment.edition_of(context)
    command = [[game.id for game in chosen], seeds, shared, edition, limits, totals]
    folder = Path(out or default_folder(context.runs_dir, command)).expanduser().resolve()

    with opened(folder, shared) as setup:
        standing = {job.folder: job.standing() for job in setup.jobs}
        experiment.require_same_edition(folder, list(standing.values()), edition)
        experiment.require_same_settings(folder, setup.settings, shared)
        if setup.official_score is not None:
            Bars([], progress).say(f"The scorecard of {folder} is closed, so nothing more is played")
            return _results(setup, folder)
        is_blind = shared["author"] == "external"  # it is given its run's path
        work = setup.enlist(chosen, range(context.seed, context.seed + seeds), folder, is_blind)
        standing |= {job.folder: job.standing() for job in work if job.folder not in standing}
        setup.finished = False
        setup.save(folder)
        Sweep.of(list(standing.values()), folder, setup).save()

        bars = Bars([job.folder.name for job in work], progress)
        bars.say(f"Sweeping {len(work)} runs into {folder}: {_who_plays(shared)}")
        given = {name: value for name, value in context if name in context.model_fields_set}
        if online and not urls:
            given["card"] = open_card(setup, folder)
        players: Players = servers.named(setup.id) if urls else Processes(edition)
        sweeper = Sweeper(players, given, budget, clock, jobs or len(urls) or allowed_cores(), bars, standing)
        try:
            had_time = sweeper.run(work)
        finally:
            setup.save(folder)
        may_go_on = any(game.status in ("waiting", "error") for game in standing.values())
        setup.finished = had_time and not may_go_on
        if setup.card:
            _settle_card(setup, folder, may_go_on, bars)
        return _results(setup, folder)


def _results(setup: Setup, folder: Path) -> Sweep:
    results = Sweep.of([job.standing() for job in setup.jobs], folder, setup)
    setup.save(folder)
    results.save()
    return results


def _settle_card(setup: Setup, folder: Path, may_go_on: bool, bars: Bars) -> None:
    """Closing ends every run on the card for good, so it waits while one of them might go on."""
    setup.finished = False
    if may_go_on:
        bars.say(f"The scorecard is open: run this again to go on, or end it with `twin close {folder}`")
        return
    try:
        close_card(setup, folder)
    except StopRunError as error:
        bars.say(f"The scorecard could not be closed: {error}")


def _who_plays(shared: dict[str, Any]) -> str:
    if shared["player"] != "twin":
        return f"{shared['player']} baseline"
    return "author of the server's choice" if shared["author"] == "auto" else f"author {shared['author']}"


def _as_list(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
