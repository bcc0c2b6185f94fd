"""GoalWall: the twin is right so far but has no route. Goal candidates are tried first, and only then the author."""

from twin.authors.routes import explore, may_explore, next_route
from twin.graph.run import Run
from twin.graph.state import State


def goal_wall(run: Run, _state: State) -> State:
    bench = run.bench
    if not bench.verdict().clean:
        return {}
    route = next_route(bench)
    if route.actions or (route.obstacle == "no_goal" and may_explore(bench) and explore(bench)):
        return {}
    run.author.turn(bench)
    return {}
