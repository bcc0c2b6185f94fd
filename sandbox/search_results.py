"""What a search for a plan comes back with, and the workers' replies that it is made from."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, PlainValidator

from twin.frames import Action, Grid
from twin.limits import Limit

MAX_PLAN = 5000

type Strategy = Literal["solve", "policy", "exact", "width", "beam", "coarse", "shorten"]
type Actions = Annotated[list[Action], PlainValidator(lambda raw: [Action.of(action) for action in raw[:MAX_PLAN]])]
type Text = Annotated[str, AfterValidator(lambda text: text[:2000])]
type Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


@dataclass(frozen=True)
class Solve:
    """What the twin's own `solve` did."""

    outcome: Literal["found", "nothing", "raised", "timed_out", "wrong_state"]
    seconds: Amount
    detail: Text = ""  # the traceback, or the state in which its plan ended


@dataclass(frozen=True)
class Nearest:
    """The state that came nearest to the goal, by the twin's `heuristic` or else by the goal's unmet parts."""

    state: Text
    actions: Actions
    gap: float


@dataclass(frozen=True)
class Search:
    outcome: Literal["found", "exhausted", "budget", "error"]
    plan: list[Action] = field(default_factory=list)
    probe: list[Action] = field(default_factory=list)  # the way to a step that the twin marks unknown
    seconds: float = 0.0  # of CPU time, on all cores
    states: int = 0
    megabytes: float = 0.0
    note: str = ""  # the error, or the first step that crashed
    reachable: Grid | None = None  # 1 where a state that was reached differs from the current frame
    shortest: bool = False
    found_by: Strategy | None = None
    limit: Limit | None = None  # the one that was reached; if "exhausted", by the search after a RESET
    goal_at_start: bool = False
    solve: Solve | None = None
    chance_of_win: float | None = None  # in a twin that draws, where the plan goes no further than the first draw
    reveals: float = 0.0  # what the probe would show
    start: str = ""  # the state that was searched from. This, `nearest` and `open_holes` are given if there is no plan
    nearest: Nearest | None = None
    open_holes: list[str] = field(default_factory=list)  # read by the twin, and not settled by the log
    seconds_by_strategy: dict[str, float] = field(default_factory=dict)  # largest first
    seconds_by_function: dict[str, float] = field(default_factory=dict)  # "search" is the harness itself


class ProbeReply(BaseModel):
    actions: Actions
    wins: bool
    fatal: bool
    reveals: float


class Reply(BaseModel):
    """A worker's answer to one task. It runs twin code, so nothing in it is taken on trust."""

    seconds: Amount
    megabytes: Amount
    cores: int = 1
    plan: Actions = []
    nearest: Nearest | None = None
    # To "begin":
    goal_at_start: bool = False
    solve: Solve | None = None
    tried_policy: bool = False
    chance_of_win: Amount | None = None
    # To a strategy's turn:
    ending: Literal["found", "exhausted"] | Limit | None = None
    shortest: bool = False
    states: int = 0
    depth: Amount = 0  # no plan is shorter than this
    last_layer: Annotated[float, Field(gt=0)] = 1  # the share of the work so far that the latest step in depth took
    samples: dict[Text, Amount] = {}
    crash: Text | None = None
    # To "review":
    probes: list[ProbeReply] = []
    start: Text = ""
    open_holes: list[Text] = []
    reachable: str | None = None
