"""A run of the practice maze whose story is known, so that its figures can be worked out by hand.

Action 1 is a probe that the starting twin mispredicts. Action 2 reaches a false goal. Then the true twin takes the
shortest way through all three levels: 5, 12 and 27 actions.
"""

import twin
from tests.conftest import TWINS
from tests.model_server import Call, ModelServer

MAZE = (TWINS / "maze.py").read_text()
MARKUP = "</script></pre><img src=x onerror=\"document.title='ran'\"><b>{{ 7 * 7 }}</b>"
TRUE_GOAL = "return state.player in state.board.exits"
FALSE_GOAL = f"return (state.player[0] + 12, state.player[1] + 6) in state.board.exits  # {MARKUP}"


def play_scripted(out):
    script = [
        Call("play", {"probe": [4]}),
        Call("notes", {"text": MARKUP}),
        Call("edit", {"source": MAZE.replace(TRUE_GOAL, FALSE_GOAL)}),
        Call("edit", {"source": f"{MAZE}# {MARKUP}\n"}),
        Call("play", {}),
    ]
    with ModelServer(script) as server:
        result = twin.play("maze", author="model", base_url=server.url, out=out)
    assert result.actions_per_level == [5, 12, 27]
    return result
