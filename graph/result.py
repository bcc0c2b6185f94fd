"""How a run stands, from its journal alone."""

from collections import Counter
from pathlib import Path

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
    format: int = 1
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
    predicted_exactly: float | None = Field(None, description="Share of actions predicted before they were taken.")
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
    last, actions, settings = history.log[-1], len(history.log) - 1, history.settings
    stop = history.stop or {"status": "waiting", "reason": ""}
    sizes = [*history.sizes_per_level, *[history.twin_size()] * (last.phase != "won")]
    return Result(
        game_id=history.opening["game_id"],
        status=stop["status"],
        reason=stop["reason"],
        levels_completed=last.level,
        levels=history.opening["levels"],
        actions=actions,
        actions_per_level=history.actions_per_level,
        score=score(history.opening["baselines"], history.actions_per_level, last.level),
        run=history.journal.folder,
        fork_of=history.opening.get("fork_of"),
        player=history.player,
        author="+".join(history.authors) if history.player == "twin" else "",
        model=settings["model"] if "model" in history.authors else None,
        sandbox=settings["sandbox"],
        predicted_exactly=history.exact / actions if actions and history.player == "twin" else None,
        twin_versions=len(history.versions),
        source_bytes=history.twin_size()[0],
        facts_bytes=len(history.twin.facts_json) if history.twin.facts else 0,
        source_bytes_per_level=[source for source, _ in sizes],
        facts_per_level=[facts for _, facts in sizes],
        author_turns=history.turns,
        spent=Spending.of(history.spent()),
        spent_by_wall=[
            WallSpending(wall=w, level=n, spent=Spending.of(used)) for (w, n), used in history.usage.items()
        ],
        seconds=round(history.seconds, 3),
        head=history.head,
    )
