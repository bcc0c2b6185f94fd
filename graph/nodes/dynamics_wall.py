"""DynamicsWall: the twin is wrong. Facts are tried first, and only then the author."""

from twin.authors.briefs import consult
from twin.authors.workbench import Workbench
from twin.graph.state import State, edited_twin


def dynamics_wall(state: State, bench: Workbench) -> State:
    if edited_twin(state) or bench.verdict().clean:
        return {"did": "nothing: the twin has been edited since the verdict"}
    if not bench.history.agenda.authors_turn and bench.fit_facts().clean:
        kinds = dict.fromkeys(change.kind for change in bench.last_fit.changes)
        return {"did": f"mended the twin with facts: {', '.join(kinds)}"}
    return {"did": consult(bench, "DynamicsWall", "dynamics_wall")}
