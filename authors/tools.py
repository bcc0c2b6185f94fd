"""The tools of the twin's author. `edit` and `play` only say what to try: the graph decides what comes of it."""

from dataclasses import replace

from pydantic import Field, StrictInt

from twin.authors import briefs, looking
from twin.authors.desk import Desk
from twin.authors.editing import patched, previous_source
from twin.authors.role import Report, Role, Tool
from twin.authors.workbench import Workbench
from twin.errors import BadInputError
from twin.frames import RESET, Action
from twin.journal.entries import TWINS_GOAL, Aim, Notes, Watch
from twin.log import refusal
from twin.prompts import phrase


class Play(Tool):
    name = "play"
    probe: list[StrictInt | list[StrictInt]] = Field([], max_length=500)
    watch: bool = False
    stop_if: str = Field("", max_length=4000)
    until: str = Field("", max_length=4000)
    hold: bool = False
    show: list[str] = Field([], max_length=8)
    unexplained: list[int] | None = Field(None, max_length=4)
    onward: bool | None = None

    def run(self, bench: Workbench) -> Report:
        aim = self._aim(bench)
        if self.watch or self.unexplained is not None:
            self._watch(bench, self._wrong(bench))
        elif not (verdict := bench.verdict()).clean:
            raise BadInputError(phrase("dirty", at=verdict.first_mismatch))
        bench.history.record(aim)
        return Report(phrase("accepted"))

    def _aim(self, bench: Workbench) -> Aim:
        actions, available = [Action.of(action) for action in self.probe], list(bench.log[-1].available)
        for before, action in zip([None, *actions], actions, strict=False):
            if action.id not in (0, *available) or before == action == RESET:
                raise BadInputError(phrase("unavailable", action=action, available=available))
        if actions[:1] == [RESET] and (reason := refusal(RESET, bench.log)):
            raise BadInputError(phrase(reason))
        if (self.watch or self.unexplained) and not bench.settings.has_skins:
            raise BadInputError(phrase("no_watching"))
        looking.box_of(self.unexplained)
        aim = Aim("goal", TWINS_GOAL, hold=self.hold, onward=self.onward, show=self.show)
        if not (actions or self.until):
            return aim
        probe = replace(aim, purpose="probe", why=self.until or "the author's probe", outlasts_surprise=True)
        probe = replace(probe, actions=actions, until=self.until or None, stop_if=self.stop_if or None)
        return replace(probe, watch=True, hold=True) if self.watch else probe

    def _wrong(self, bench: Workbench) -> list[int]:
        return list(bench.verdict().mismatches) if self.watch else []

    def _watch(self, bench: Workbench, entries: list[int], lapses: bool = False) -> None:
        if entries or self.unexplained is not None or (lapses and bench.history.watch_list.entries):
            bench.history.record(Watch(entries, self.unexplained, lapses))


class SourceChange(Tool):
    """The arguments of every tool that edits a twin."""

    source: str = ""
    patch: str = ""
    undo: bool = False

    def new_source(self, bench: Workbench) -> tuple[str, str]:
        """What the edit asks for, and the reason to record with it."""
        if bool(self.source) + bool(self.patch) + self.undo != 1:
            raise BadInputError(phrase("one_edit"))
        if self.undo:
            return previous_source(bench.history.versions), "undo"
        brief = bench.history.conversation.brief
        why = brief.situation.replace("_", " ") if brief else "edit"
        return self.source or patched(bench.twin.source, self.patch), why


class Edit(SourceChange, Play):
    name = "edit"

    def run(self, bench: Workbench) -> Report:
        source, why = self.new_source(bench)
        try:
            aim = self._aim(bench)
        except BadInputError as error:
            bench.rewrite(source, why)
            bench.history.record(Aim("goal", TWINS_GOAL, hold=True, onward=self.onward))
            return Report(phrase("edit_kept", reason=error))
        self._watch(bench, [], lapses=not self.watch)
        bench.rewrite(source, why)
        if wrong := self._wrong(bench):
            bench.history.record(Watch(wrong))
        bench.history.record(aim)
        return Report(phrase("accepted"))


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


TWIN_AUTHOR = Role("manual", ["tools"], (Edit, Play, Look, Python, KeepNotes), briefs.recap)
