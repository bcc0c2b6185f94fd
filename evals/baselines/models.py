"""The baselines that call a model. Each is an author in another role, at a desk with no twin on it."""

from twin import prompts
from twin.authors import views
from twin.authors.choosing import make_author
from twin.authors.desk import Desk
from twin.authors.pictures import png
from twin.authors.role import Report, Role
from twin.authors.tools import KeepNotes, Look
from twin.evals.baselines.tools import Act, ActOnce, RunCode, Save, saved_code
from twin.frames import Action
from twin.graph.run import Run
from twin.journal.entries import Brief
from twin.log import level_start, refusal

RECENT_ENTRIES = 20


class ModelPlayer:
    def __init__(self, run: Run) -> None:
        settings = run.settings
        self.desk = Desk(run.history, run.equipment.sandbox, settings)
        self.author = run.author or make_author(settings.author, ROLES[settings.player], settings, settings.seed)

    def next_action(self) -> Action | None:
        """The next that the model has asked for. With none left that the game would take, the model has a turn."""
        history, aim = self.desk.history, self.desk.history.agenda.aim
        if not history.conversation.unanswered:
            if aim and aim.actions and not refusal(aim.actions[0], history.log):
                return aim.actions[0]
            if not history.agenda.authors_turn:
                history.record(_brief(self.desk))
        self.author.turn(self.desk)
        return None


def _brief(desk: Desk) -> Brief:
    history, log, at = desk.history, desk.log, len(desk.log) - 1
    told, aim = history.conversation.brief.at if history.conversation.brief else 0, history.agenda.aim
    text = prompts.render(
        "baselines/brief",
        at=at,
        level=log[-1].level,
        levels=history.opening.levels,
        level_actions=at - level_start(log),
        available=list(log[-1].available),
        recent=views.log_lines(log, range(told + 1, at + 1)[-RECENT_ENTRIES:]),
        dropped=views.action_list(aim.actions) if aim else "",
        rows=views.rows([log[-1].frame]),
    )
    return Brief(at, "play", "play", text, [png([log[-1].frame])] if desk.settings.vision else [])


def _recap(desk: Desk) -> Report:
    return Report(prompts.render("baselines/recap", notes=desk.history.conversation.notes, saved=saved_code(desk)))


ROLES = {
    "direct": Role("baselines/direct", "baselines/tools", (ActOnce, KeepNotes), _recap),
    "coding": Role("baselines/coding", "baselines/tools", (Act, Look, RunCode, Save, KeepNotes), _recap),
}
