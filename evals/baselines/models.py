"""The baselines that call a model. Each is an author in another role, with no gate before its actions."""

from functools import partial
from typing import Any

from twin import prompts
from twin.authors.desk import Desk
from twin.authors.external import AwaitingCall, ExternalAuthor
from twin.authors.news import entries_since_brief, news
from twin.authors.role import Report, Role
from twin.authors.tools import KeepNotes, Look
from twin.authors.workbench import Workbench
from twin.evals.baselines.tools import Act, ActOnce, RunCode, Save, evaluate, saved_code
from twin.evals.baselines.unchecked import UNCHECKED
from twin.frames import Action
from twin.graph.run import Run
from twin.journal.entries import Brief
from twin.log import refusal


class ModelPlayer:
    def __init__(self, run: Run) -> None:
        settings = run.settings
        self.author = run.author or run.equipment.author(ROLES[settings.player])
        self.desk = Desk(run.history, run.equipment.sandbox, settings)
        if settings.player == "unchecked":
            self.desk = Workbench(run.history, run.equipment.sandbox, settings, self.author, settings.author)

    def next_action(self) -> Action | None:
        """The next that the model has asked for. With none left that the game would take, the model has a turn."""
        history, aim = self.desk.history, self.desk.history.agenda.aim
        if not history.conversation.unanswered:
            if aim and aim.actions and not refusal(aim.actions[0], history.log):
                return aim.actions[0]
            if not history.agenda.authors_turn:
                history.record(_brief(self.desk))
            if isinstance(self.author, ExternalAuthor):
                raise AwaitingCall
        self.author.turn(self.desk)
        return None


def _brief(desk: Desk) -> Brief:
    """The direct player cannot look, so it is sent every frame."""
    seen = news(desk, entries_since_brief(desk), partial(evaluate, desk), always_frame=desk.history.player == "direct")
    return Brief(len(desk.log) - 1, "play", "play", seen.text, seen.pictures)


def _recap(desk: Desk) -> Report:
    return Report(prompts.render("baselines/recap", notes=desk.history.conversation.notes, saved=saved_code(desk)))


ROLES: dict[str, Role[Any]] = {
    "direct": Role("baselines/direct", ["tools", "baselines/tools"], (ActOnce, KeepNotes), _recap),
    "coding": Role("baselines/coding", ["tools", "baselines/tools"], (Act, Look, RunCode, Save, KeepNotes), _recap),
    "unchecked": UNCHECKED,
}
