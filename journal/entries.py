"""Every kind of entry that a journal can hold. docs/runs.md gives the stored form."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict, get_args

from twin.errors import BadInputError, Status
from twin.frames import Action
from twin.log import Transition

FORMAT = 2
TWINS_GOAL, UNTRIED = "the twin's goal", "an untried action"  # the `why` of an aim, which measurements read

type Json = dict[str, Any]
type Purpose = Literal["goal", "probe", "unknown", "candidate", "reset"]


class NewerFormatError(BadInputError):
    """A later release wrote the run."""


@dataclass(frozen=True)
class Opening:
    format: int
    game_id: str
    baselines: list[int]
    levels: int
    settings: Json
    session: Json  # what another process needs in order to go on with the game
    transition: Transition
    release: str = "0.1.0"  # Twin's version
    prompts: str = ""  # a hash of every template
    owner: str | None = None  # who started it, on a server with authentication
    manual: Json | None = None  # for a game that does not follow ARC's conventions: see games.base.GameManual


@dataclass(frozen=True)
class Resumption:
    settings: Json
    format: int = 1
    release: str = "0.1.0"
    prompts: str = ""


@dataclass(frozen=True)
class Fork:
    of: str


@dataclass(frozen=True)
class Stop:
    status: Status
    reason: str
    head: str


@dataclass(frozen=True)
class TwinChange:
    """A version of the twin as its difference from the last, so that storage grows only as the twin does."""

    id: str
    by: str
    why: str
    set: Json  # facts
    drop: list[str]
    source: str | None = None
    source_of: int | None = None  # an earlier version with the same source
    changes: list[list[Any]] | None = None  # what fitting did, as rows of twin.changes.Change
    draws: list[Any] | None = None  # if they changed too: `start` and `steps`, as in Drawn


@dataclass(frozen=True)
class Drawn:
    """The twin's draws from entry `start` of the log on, in place of any that it had. This makes no new version."""

    id: str  # of the twin with these draws
    start: int
    steps: list[Any]  # rows of an entry and its picks: see twin.draws


@dataclass(frozen=True)
class Aim:
    """What to try next: some actions, then a target to plan for; or with neither, the twin's goal."""

    purpose: Purpose
    why: str = ""
    actions: list[Action] = field(default_factory=list)
    until: str | None = None
    hold: bool = False  # the author wants the turn back when it ends
    outlasts_surprise: bool = False
    onward: bool | None = None  # whether later levels are played with no brief; None changes nothing
    watch: bool = False  # its steps are memorised where the twin is wrong
    stop_if: str | None = None
    show: list[str] = field(default_factory=list)  # views and expressions for the next brief


@dataclass(frozen=True)
class Watch:
    """The author leaves some of the log unexplained."""

    entries: list[int]  # whole frames
    region: list[int] | None = None  # top, left, bottom, right, in every frame from now on; empty ends the last
    lapses: bool = False  # the frames watched so far on this level must now be explained


@dataclass(frozen=True)
class Claim:
    """Action `n` is about to be sent. A baseline has no twin, and predicts nothing."""

    n: int
    action: Action
    purpose: Purpose
    head: str
    twin: str | None = None
    frame: str | None = None  # packed
    goal: bool = False
    game_over: bool = False
    outcomes: list[str] | None = None  # if the step draws, the digest of each frame it may show; `frame` is likeliest


@dataclass(frozen=True)
class Answer:
    transition: Transition
    session: Json | None = None  # only if it changed


@dataclass(frozen=True)
class Brief:
    at: int
    wall: str
    situation: str
    text: str
    pictures: list[str]
    fresh: bool = False  # in format 1, the conversation began again here


class Call(TypedDict):
    id: str
    name: str
    args: Any


@dataclass(frozen=True)
class Reply:
    text: str
    calls: list[Call]
    wall: str
    usage: dict[str, float]
    message: Json | None = None  # as the model sent it, reasoning included
    cut_off: bool = False


@dataclass(frozen=True)
class Charge:
    """What a request with no reply used. A reserve is the most that one in flight can use."""

    wall: str
    usage: dict[str, float]
    reserve: bool = False


@dataclass(frozen=True)
class Hint:
    """A person's message to the author. It marks the run as helped."""

    text: str


@dataclass(frozen=True)
class ToolResult:
    id: str
    text: str
    pictures: list[str]


@dataclass(frozen=True)
class Trim:
    """The conversation's first `dropped` messages give way to a recap."""

    dropped: int
    text: str
    pictures: list[str]


@dataclass(frozen=True)
class Notes:
    text: str


type Message = Brief | Reply | ToolResult | Trim
type Entry = (
    Opening | Resumption | Fork | Stop | TwinChange | Drawn | Aim | Watch | Claim | Answer
    | Brief | Reply | Charge | ToolResult | Trim | Notes | Hint
)  # fmt: skip

_SHORT_NAMES = {Opening: "open", Resumption: "resume", TwinChange: "twin", ToolResult: "result"}
KINDS = {kind: _SHORT_NAMES.get(kind, kind.__name__.lower()) for kind in get_args(Entry.__value__)}
_CLASSES = {name: kind for kind, name in KINDS.items()}


def to_json(entry: Entry) -> Json:
    body = {name: value for name, value in vars(entry).items() if value is not None}
    if isinstance(entry, Opening | Answer):
        body["transition"] = entry.transition.to_json()
    elif isinstance(entry, Claim):
        body["action"] = entry.action.as_list()
    return body


def from_json(kind: str, body: Json) -> Entry:
    """Raises `LookupError`, `TypeError` or `ValueError` on a body that is malformed."""
    if body.get("format", FORMAT) > FORMAT:
        raise NewerFormatError(f"this run has format {body['format']}, from a newer Twin; this one reads {FORMAT}")
    fields = {name: value for name, value in body.items() if name != "time"}
    if "settings" in fields and fields.get("format", 1) == 1 and fields["settings"].get("max_cost") == 25:
        fields["settings"] = fields["settings"] | {"max_cost": None}  # format 1 stored its default as if it were given
    if "transition" in fields:
        fields["transition"] = Transition.from_json(fields["transition"])
    if "action" in fields:
        fields["action"] = Action.of(fields["action"])
    if "actions" in fields:
        fields["actions"] = [Action(*action) for action in fields["actions"]]
    entry: Entry = _CLASSES[kind](**fields)
    return entry
