"""The tools of the twin's author. `edit` and `play` only say what to try: the graph decides what comes of it."""

from pydantic import Field, StrictInt

from twin.authors import briefs, looking
from twin.authors.desk import Desk
from twin.authors.editing import patched, previous_source
from twin.authors.role import Report, Role, Tool
from twin.authors.workbench import Workbench
from twin.errors import BadInputError
from twin.frames import RESET, Action
from twin.journal.entries import TWINS_GOAL, Aim, Notes
from twin.log import refusal
from twin.prompts import phrase


class Play(Tool):
    name = "play"
    probe: list[StrictInt | list[StrictInt]] = Field([], max_length=500)
    until: str = Field("", max_length=4000)
    hold: bool = False
    onward: bool | None = None

    def run(self, bench: Workbench) -> Report:
        if not (verdict := bench.verdict()).clean:
            raise BadInputError(phrase("dirty", at=verdict.first_mismatch))
        bench.history.record(self._aim(bench))
        return Report(phrase("accepted"))

    def _aim(self, bench: Workbench) -> Aim:
        actions, available = [Action.of(action) for action in self.probe], list(bench.log[-1].available)
        for before, action in zip([None, *actions], actions, strict=False):
            if action.id not in (0, *available) or before == action == RESET:
                raise BadInputError(phrase("unavailable", action=action, available=available))
        if actions[:1] == [RESET] and (reason := refusal(RESET, bench.log)):
            raise BadInputError(phrase(reason))
        if not (actions or self.until):
            return Aim("goal", TWINS_GOAL, hold=self.hold, onward=self.onward)
        why = self.until or "the author's probe"
        return Aim("probe", why, actions, self.until or None, self.hold, outlasts_surprise=True, onward=self.onward)


class Edit(Play):
    name = "edit"
    source: str = ""
    patch: str = ""
    undo: bool = False

    def run(self, bench: Workbench) -> Report:
        if bool(self.source) + bool(self.patch) + self.undo != 1:
            raise BadInputError(phrase("one_edit"))
        if self.undo:
            source, why = previous_source(bench.history.versions), "undo"
        else:
            brief = bench.history.conversation.brief
            source = self.source or patched(bench.twin.source, self.patch)
            why = brief.situation.replace("_", " ") if brief else "edit"
        before = bench.verdict()
        reached = before.entries if before.clean else before.mismatches[0]
        after = bench.rewrite(source, why)
        text = phrase("accepted") if after.clean or after.mismatches[0] >= reached else phrase("worse", at=reached - 1)
        try:
            bench.history.record(self._aim(bench))
        except BadInputError as error:
            bench.history.record(Aim("goal", TWINS_GOAL, hold=True, onward=self.onward))
            text = phrase("edit_kept", reason=error)
        return Report(text)


class Look(Tool):
    name = "look"
    views: list[str] = Field(min_length=1, max_length=16)
    at: int | None = None
    region: list[int] | None = Field(None, min_length=4, max_length=4)

    def run(self, desk: Desk) -> Report:
        return looking.look(desk, self.views, self.at, self.region)


class Python(Tool):
    name = "python"
    code: str = Field(max_length=100_000)

    def run(self, bench: Workbench) -> Report:
        return Report(bench.lab.scratch(bench.twin, bench.log, self.code) or phrase("no_output"))


class KeepNotes(Tool):
    name = "notes"
    text: str = Field(max_length=4000)

    def run(self, desk: Desk) -> Report:
        desk.history.record(Notes(self.text))
        return Report(phrase("noted"))


TWIN_AUTHOR = Role("manual", "tools", (Edit, Play, Look, Python, KeepNotes), briefs.recap)
