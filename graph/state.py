"""Graph state: small references into the journal, and what a person wants to see at each step."""

import hashlib
import json
from typing import Annotated, Any, TypedDict

from pydantic import BaseModel, Field, ValidationError

from twin.errors import BadInputError
from twin.journal.history import History

MAX_STATE = 31_000  # bytes of JSON


class Input(BaseModel):
    game: str = Field("", description="A game's id. Empty plays a practice game.")
    run_id: str = Field("", description="Optional name for the run. If that run exists, it goes on.")
    starting_twin: str = Field("", description="Optional source of the twin to start from.")

    @classmethod
    def of(cls, state: "State") -> "Input | None":
        """None in mid-play. LangGraph passes input on unchecked."""
        given = {name: value for name in cls.model_fields if (value := state.get(name))}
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
    plan: list[list[int]]
    purpose: str
    goal: Annotated[str, "the hypothesis being played, or why there is no plan"]
    obstacle: Annotated[str | None, "why Plan has no route: see graph/decision.py"]
    finding: Annotated[str, "what Plan found, as the author reads it"]
    last_edit: str
    twin: Annotated[str, "the twin's source: edit it to change the twin"]

    twin_id: str
    twin_shown: Annotated[str, "the fingerprint of `twin` before any edit"]
    head: Annotated[str, "the hash of the journal entry with the last transition"]
    seq: Annotated[int, "the last journal entry that this state has seen"]
    thread: Annotated[str, "the thread that plays the run: a copy of it forks"]


# What a thread shows of one run must not be taken for the next's.
BLANK: State = {"verdict": None, "counterexample": "", "purpose": "", "goal": "", "obstacle": None, "twin": ""}


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def showing(source: str, state: State) -> State:
    """The fields that show a twin, which gets whatever room the rest of the state leaves."""
    if len(json.dumps(state | {"twin": source}, default=str)) > MAX_STATE:
        source = "# Too long to show: it is latest.twin in the run's folder, and /twin/runs/RUN/twin.py on a server."
    return {"twin": source, "twin_shown": fingerprint(source)}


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
