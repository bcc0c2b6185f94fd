"""The two baselines that call a model. Each is the `model` author with another manual, brief and set of tools."""

from typing import ClassVar

from twin import prompts
from twin.authors import views
from twin.authors.briefs import REBUILD_MID_WALL
from twin.authors.conversation import context_tokens, unanswered
from twin.authors.model import ModelAuthor
from twin.authors.pictures import png
from twin.authors.routes import check_sendable
from twin.authors.tools import Notes, Tools
from twin.authors.workbench import Workbench
from twin.errors import BadInputError
from twin.evals.baselines.tools import Act, ActOnce, Desk, LookAtLog, RunCode, Save
from twin.frames import Action
from twin.graph.run import Run
from twin.log import level_start

RECENT_ENTRIES = 20


class ModelPlayer(ModelAuthor):
    tool_words = "baselines/tools"

    def __init__(self, run: Run) -> None:
        super().__init__(run.settings.chat())
        self.desk = Desk(run.history, run.bench.sandbox, run.settings.vision)

    def next_action(self) -> Action | None:
        """The next that the model has asked for. With none left that the game would take, the model has a turn."""
        history = self.desk.history
        if history.aim and history.aim.actions and not unanswered(history):
            try:
                check_sendable(history.aim.actions[0], history.log)
                return history.aim.actions[0]
            except BadInputError:
                pass  # the brief says what was left unplayed
        self.turn(self.desk)
        return None

    def brief(self, bench: Workbench, rebuild: bool = False) -> None:
        history, log = bench.history, bench.log
        just_briefed = history.authors_turn and history.conversation[-1][0] == "brief"
        fresh = rebuild or (not just_briefed and context_tokens(history) > REBUILD_MID_WALL)
        if history.authors_turn and not fresh:
            return
        at, told = len(log) - 1, history.brief["at"] if history.brief and not fresh else 0
        text = prompts.render(
            "baselines/brief",
            at=at,
            level=log[-1].level,
            levels=history.opening["levels"],
            level_actions=at - level_start(log),
            available=list(log[-1].available),
            recent=views.log_lines(log, range(told + 1, at + 1)[-RECENT_ENTRIES:]),
            dropped=views.action_list(history.aim.actions) if history.aim else "",
            fresh=fresh,
            notes=history.notes,
            saved=self.desk.saved,
            rows=views.rows([log[-1].frame]),
        )
        pictures = [png([log[-1].frame])] * bench.vision
        history.record("brief", at=at, wall=bench.wall, situation="play", fresh=fresh, text=text, pictures=pictures)


class DirectPlayer(ModelPlayer):
    """Sees a frame, and answers with an action."""

    manual = "baselines/direct"
    tools: ClassVar[Tools] = {tool.name: tool for tool in (ActOnce, Notes)}


class CodingAgent(ModelPlayer):
    """Has the sandbox and the log, but no replay, no gate and no planner."""

    manual = "baselines/coding"
    tools: ClassVar[Tools] = {tool.name: tool for tool in (Act, LookAtLog, RunCode, Save, Notes)}
