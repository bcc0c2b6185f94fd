"""The author that needs no model."""

from random import Random

from twin.authors.builtin.experiments import Experiments
from twin.authors.builtin.inducer import Inducer
from twin.authors.builtin.level import Level
from twin.authors.builtin.pursuit import Pursuit, Route
from twin.authors.workbench import Workbench
from twin.errors import StopRunError
from twin.log import Log


class BuiltinAuthor:
    plans_for_itself = True

    def __init__(self, seed: int = 0) -> None:
        self.random = Random(seed)
        self.inducer = Inducer()
        self.planners: tuple[Pursuit, Experiments] | None = None
        self.route, self.route_from = Route([], ""), 0

    def turn(self, bench: Workbench) -> None:
        """Leaves a twin that replays the whole log, and a probe."""
        twin = self.inducer.twin(bench.log)
        if twin != bench.twin:
            verdict = bench.install(twin, "refit the rules, and memorise what they miss")
            if not verdict.clean:
                raise StopRunError("blocked", f"the induced twin fails at action {verdict.first_mismatch}")
        if bench.log[-1].phase == "playing":
            if not any(bench.log[-1].available):
                raise StopRunError("blocked", "the game offers no action")
            route = self.next_route(bench.log)
            bench.probe([leg.action for leg in route.legs], route.why, for_goal=route.for_goal)

    def next_route(self, log: Log) -> Route:
        level = self.inducer.study(log)
        if not self.planners or self.planners[0].level is not level:
            self.planners, self.route = (Pursuit(level), Experiments(level, self.random)), Route([], "")
        pursuit, experiments = self.planners
        self.route = self._rest_of_route(log, level) or pursuit.route() or experiments.route()
        if self.route.legs[0].action.id not in (0, *log[-1].available):
            self.route = experiments.wander()
        self.route_from = len(log)
        return self.route

    def _rest_of_route(self, log: Log, level: Level) -> Route | None:
        """A halt is no reason to search again, if it was over the step bar or some familiar stir in the background."""
        taken, legs = len(log) - self.route_from, self.route.legs
        if not (
            0 < taken < len(legs) and (expected := legs[taken - 1].board) and log[-1].action == legs[taken - 1].action
        ):
            return None
        spots = level.questions.spots
        on_course = expected == level.board or (
            not level.just_discovered and spots(expected) == spots(level.board) != ()
        )
        return self.route._replace(legs=legs[taken:]) if on_course else None
