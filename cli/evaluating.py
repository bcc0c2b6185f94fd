"""`twin eval` and `twin compare`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from twin.cli.options import Json

TotalsOnly = Annotated[bool, Option("--totals-only", help="Show nothing of any one game, as for a held-out set.")]


def evaluate(
    games: Annotated[list[str] | None, Argument(metavar="[GAME]...", help="Default: all that there are.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The sweep's folder. Default: one in runs/.")] = None,
    jobs: Annotated[int | None, Option(help="Games at once. Default: one for each core, or each server.")] = None,
    seeds: Annotated[int, Option(help="Times to play each game, counting up from --seed.")] = 1,
    server: Annotated[list[str] | None, Option(metavar="URL", help="Play on a LangGraph server. Repeatable.")] = None,
    total_cost: Annotated[float | None, Option(help="Dollars for the whole sweep.")] = None,
    total_tokens: Annotated[int | None, Option(help="Tokens for the whole sweep.")] = None,
    total_actions: Annotated[int | None, Option(help="Actions for the whole sweep.")] = None,
    total_seconds: Annotated[float | None, Option(help="Wall-clock time for this command.")] = None,
    totals_only: TotalsOnly = False,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Play many games. Run it again to go on after an interruption."""
    from twin import sweep
    from twin.cli.tables import print_sweep

    settings |= {"total_cost": total_cost, "total_tokens": total_tokens, "total_actions": total_actions}
    settings |= {"out": out, "jobs": jobs, "seeds": seeds, "server": server, "total_seconds": total_seconds}
    try:
        results = sweep(games, progress="totals" if totals_only else "games", **settings)
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to go on.", file=sys.stderr)
        raise Exit(130) from None
    if as_json:
        print((results.totals() if totals_only else results).model_dump_json(indent=2))
        for note in results.notes():
            print(note, file=sys.stderr)
    else:
        print_sweep(results, totals_only)
    raise Exit(int("error" in results.statuses))


def compare(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Sweeps, runs, or folders of runs.")],
    totals_only: TotalsOnly = False,
    as_json: Json = False,
) -> None:
    """Compare sweeps or runs game by game, as ratios to the first."""
    import twin
    from twin.cli.tables import print_comparison

    comparison = twin.compare(*folders)
    if as_json:
        print(comparison.model_dump_json(indent=2, exclude={"games", "left_out"} if totals_only else None))
    else:
        print_comparison(comparison, totals_only)
