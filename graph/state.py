"""Graph state: small references into the journal, and what a person wants to see at each step."""

import hashlib
import json
from functools import lru_cache
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AnyMessage
from pydantic import BaseModel, Field, ValidationError

from twin.authors.pictures import data_url, png
from twin.errors import BadInputError
from twin.frames import Grid
from twin.journal.history import History

MAX_STATE, MESSAGES_BYTES = 60_000, 24_000  # as JSON
PICTURES = ("predicted", "real", "difference")
CUT = " [cut]"


class Input(BaseModel):
    game: str = Field("", description="A game's id. Empty plays a practice game.")
    run_id: str = Field("", description="Optional name for the run. If that run exists, it goes on.")
    starting_twin: str = Field("", description="Optional source of the twin to start from.")
    messages: list[AnyMessage] = Field([], description="Optional hints for the author. They mark the run as helped.")

    @classmethod
    def of(cls, state: "State") -> "Input | None":
        """None in mid-play. LangGraph passes input on unchecked."""
        given = {name: value for name in ("game", "run_id", "starting_twin") if (value := state.get(name))}
        if not given and state.get("status") == "playing":
            return None
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise BadInputError(f"input {error.errors()[0]['loc'][0]} must be text") from None


class VerdictSummary(TypedDict):
    clean: bool
    twin_id: str
    head: str
    transitions: int
    first_mismatch: int | None


class Output(TypedDict, total=False):
    run: str
    status: Annotated[str, "playing, or how the run stopped"]
    result: dict[str, Any] | None


class State(Output, total=False):
    game: str
    run_id: str
    starting_twin: str

    did: Annotated[str, "what the last node did"]
    board: Annotated[str, "a PNG data URL"]
    level: int
    actions: int
    verdict: VerdictSummary | None
    counterexample: str
    predicted: Annotated[str, "the counterexample's frame as the twin drew it, as a PNG data URL"]
    real: Annotated[str, "and as the game did"]
    difference: Annotated[str, "the real frame's cells that the twin got wrong"]
    messages: list[AnyMessage]
    notes: Annotated[str, "the author's"]
    spent: Annotated[dict[str, float], "turns, tokens and dollars so far"]
    plan: list[list[int]]
    purpose: str
    goal: Annotated[str, "the hypothesis being played, or why there is no plan"]
    obstacle: Annotated[str | None, "why Plan has no route: see graph/decision.py"]
    finding: Annotated[str, "what Plan found, as the author reads it"]
    last_edit: str
    twin: Annotated[str, "the twin's source: edit it to change the twin"]

    twin_id: str
    twin_shown: Annotated[str, "the fingerprint of `twin` before any edit"]
    messages_shown: Annotated[str, "marks what `messages` holds"]
    head: Annotated[str, "the hash of the journal entry with the last transition"]
    seq: Annotated[int, "the last journal entry that this state has seen"]
    thread: Annotated[str, "the thread that plays the run: a copy of it forks"]


# What a thread shows of one run must not be taken for the next's.
BLANK: State = {"verdict": None, "counterexample": "", "purpose": "", "goal": "", "obstacle": None, "twin": ""}
BLANK |= {"predicted": "", "real": "", "difference": "", "finding": "", "messages_shown": ""}


@lru_cache(maxsize=64)
def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def picture(frame: Grid) -> str:
    return data_url(png([frame], zoom=2))


def cut(text: str, limit: int) -> str:
    """As much of the text as takes `limit` bytes of JSON, where a character can take twelve."""
    text = text.encode(errors="replace").decode()
    kept = text[:limit]
    while (size := len(json.dumps(kept)) - 2) > limit:
        kept = kept[: len(kept) * limit // size]
    return text if kept == text else kept + CUT


def showing(source: str, state: State) -> State:
    """The fields that show a twin, which gets whatever room the rest of the state leaves."""
    rest = {name: value for name, value in state.items() if name not in ("twin", "messages")}
    room = MAX_STATE - (MESSAGES_BYTES if state.get("messages") else 0)
    if len(json.dumps(rest, default=str)) + _json_bytes(source) > room:
        source = "# Too long to show: it is latest.twin in the run's folder, and /twin/runs/RUN/twin.py on a server."
    return {"twin": source, "twin_shown": fingerprint(source)}


@lru_cache(maxsize=64)
def _json_bytes(source: str) -> int:
    return len(json.dumps(source))


def edited_twin(state: State) -> str | None:
    """The source, if a person has changed it in the state."""
    source = state.get("twin")
    if source and not isinstance(source, str):
        raise BadInputError("the state's twin must be text: the source of a Python file")
    return source if source and fingerprint(source) != state.get("twin_shown") else None


def verdict_is_clean(state: State) -> bool:
    """Whether the state holds a clean verdict on the very twin and log that the state names."""
    verdict = state.get("verdict")
    if not verdict or edited_twin(state):
        return False
    covers = verdict.get("twin_id") == state.get("twin_id") and verdict.get("head") == state.get("head")
    return verdict.get("clean") is True and covers


def verdict_covers(state: State, history: History) -> bool:
    """Whether that verdict is also on the twin and the log that the journal now holds."""
    current = history.twin.id, history.playthrough.head
    return verdict_is_clean(state) and (state.get("twin_id"), state.get("head")) == current
