"""The `unchecked` baseline has a twin and every tool, and is only asked to validate. Nothing stops it from acting."""

from pydantic import Field

from twin.authors import briefs
from twin.authors.reports import fact_news, finding, verdict_report
from twin.authors.role import Report, Role, Tool
from twin.authors.tools import KeepNotes, Look, Python, SourceChange
from twin.authors.workbench import Workbench
from twin.evals.baselines.tools import Act
from twin.prompts import phrase


class Validate(Tool):
    name = "validate"

    def run(self, bench: Workbench) -> Report:
        if not (verdict := bench.fit_facts()).clean:
            return Report(f"{fact_news(bench)}\n{verdict_report(bench).text}".strip())
        return Report(phrase("clean", facts=finding([], "goal", None, None, verdict.goal_faults)).strip())


class EditOnly(Validate, SourceChange):
    name = "edit"

    def run(self, bench: Workbench) -> Report:
        bench.rewrite(*self.new_source(bench))
        return super().run(bench)


class Plan(Tool):
    name = "plan"
    until: str = Field("", max_length=4000)

    def run(self, bench: Workbench) -> Report:
        bench.fit_facts()
        search = bench.search(self.until or None)
        actions = search.plan or search.probe
        return Report(finding(actions, "goal" if search.plan else "unknown", search, None, {}))


UNCHECKED = Role(
    "baselines/unchecked",
    ["baselines/tools", "tools", "baselines/unchecked"],
    (EditOnly, Validate, Plan, Act, Look, Python, KeepNotes),
    briefs.recap,
)
