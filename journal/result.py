"""How a run stands, from its journal alone."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from twin.errors import Status
from twin.games.scoring import score
from twin.journal.history import History


class Spending(BaseModel):
    input: int = 0
    cached: int = Field(0, description="Part of input.")
    output: int = 0
    reasoning: int = Field(0, description="Part of output.")
    dollars: float | None = Field(None, description="None where no priced model was called.")
    estimated: bool = Field(False, description="Some counts are estimated from the text, not reported by a server.")

    @classmethod
    def of(cls, usage: Counter[str]) -> "Spending":
        return cls.model_validate({**usage, "estimated": bool(usage["estimated"])})


class WallSpending(BaseModel):
    wall: str
    level: int
    spent: Spending


class Result(BaseModel):
    format: int = 2
    game_id: str
    status: Status
    reason: str = ""
    levels_completed: int = 0
    levels: int = 0
    actions: int = 0
    actions_per_level: list[int] = []
    score: float | None = None
    run: Path | None = None
    fork_of: str | None = None
    player: str = "twin"
    author: str = ""
    model: str | None = None
    sandbox: str = ""
    release: str = Field("", description="Twin's version. Several are joined by +, if the run outlived one.")
    prompts: str = Field("", description="A hash of every word that a model read, joined likewise.")
    starting_twin: str | None = Field(None, description="The id of a twin that was handed in.")
    helped: bool = Field(False, description="A person sent the author a hint.")
    predicted_exactly: float | None = Field(None, description="Share of first-seen steps predicted cell for cell.")
    predicted_share: float | None = Field(None, description="Share of the cells changed by those steps, predicted.")
    memorised_cells: int = Field(0, description="Cells that the twin holds under a position in the log.")
    chance_bits: float = Field(0, description="Bits in the draws that the twin needs to replay the log.")
    twin_versions: int = 0
    source_bytes: int = 0
    facts_bytes: int = 0
    source_bytes_per_level: list[int] = Field([], description="The twin's size as each level ended.")
    facts_per_level: list[int] = Field([], description="The number of facts as each level ended.")
    author_turns: int = 0
    spent: Spending = Spending()
    spent_by_wall: list[WallSpending] = []
    seconds: float = 0
    head: str = Field("", description="The hash of the journal entry that holds the last transition.")


def result_of(history: History) -> Result:
    """A run that has not stopped is `waiting`: for its author, or to be resumed."""
    standing, opening, last = history.standing, history.opening, history.log[-1]
    per_level, conversation = history.playthrough.actions_per_level, history.conversation
    authors = _joined(sitting.settings["author"] for sitting in standing.sittings)
    return Result(
        game_id=opening.game_id,
        status=standing.stop.status if standing.stop else "waiting",
        reason=standing.stop.reason if standing.stop else "",
        levels_completed=last.level,
        levels=opening.levels,
        actions=len(history.log) - 1,
        actions_per_level=per_level,
        score=score(opening.baselines, per_level, last.level),
        run=history.journal.folder,
        fork_of=standing.fork_of,
        player=history.player,
        author=authors if history.player == "twin" or authors not in ("model", "builtin") else "",
        model=standing.settings["model"] if "model" in authors.split("+") else conversation.model,
        sandbox=standing.settings["sandbox"],
        release=_joined(sitting.release for sitting in standing.sittings),
        prompts=_joined(sitting.prompts for sitting in standing.sittings),
        helped=conversation.helped,
        author_turns=conversation.turns,
        spent=Spending.of(conversation.spent),
        spent_by_wall=[
            WallSpending(wall=wall, level=level, spent=Spending.of(used))
            for (wall, level), used in conversation.usage.items()
        ],
        seconds=round(standing.seconds, 3),
        head=history.playthrough.head,
        **(_twin_figures(history) if history.versions else {}),
    )


def _twin_figures(history: History) -> dict[str, Any]:
    twins = history.twins
    sizes = twins.sizes_per_level if history.log[-1].phase == "won" else [*twins.sizes_per_level, twins.size]
    return {
        "starting_twin": twins.handed_in,
        "predicted_exactly": history.foresight.exact_share,
        "predicted_share": history.foresight.cell_share,
        "memorised_cells": history.twin.memorised_cells,
        "chance_bits": round(history.twin.draws.bits, 1),
        "twin_versions": len(twins.versions),
        "source_bytes": twins.size[0],
        "facts_bytes": len(history.twin.facts_json) if history.twin.facts else 0,
        "source_bytes_per_level": [source for source, _ in sizes],
        "facts_per_level": [facts for _, facts in sizes],
    }


def _joined(names: Iterable[str]) -> str:
    return "+".join(dict.fromkeys(names))
