"""A sweep over two server processes and one Postgres, of which one process is killed in the middle of a game."""

from collections import Counter

import pytest
from flask import abort, request

import twin
from tests.arc_server import arc_server
from tests.server.processes import aegra_server, dev_server
from twin.evals.audit import audit
from twin.graph import runs

GAMES = ["ferry", "lamps", "maze"]
ACTIONS_BEFORE_THE_KILL = 6


@pytest.mark.parametrize("start", [dev_server, aegra_server])
def test_every_game_finishes_and_no_action_is_sent_twice(start, postgres, tmp_path):
    """The games are online, so that the ARC server counts what was sent. The kill leaves an action in doubt."""
    with arc_server(cache=tmp_path / "cache") as arc:
        env = arc.env | {"TWIN_JOURNAL_URL": postgres}
        # The ARC server knows the doomed one by the user in its URL.
        marked = env | {"ARC_BASE_URL": arc.url.replace("//", "//doomed:x@")}
        with start(tmp_path / "doomed", marked) as doomed, start(tmp_path / "survivor", env) as survivor:
            sent = Counter()

            def kill_in_the_middle_of_an_action():
                sent[request.json["game_id"]] += bool(request.authorization)
                if sent.total() > ACTIONS_BEFORE_THE_KILL:
                    doomed.kill()
                    if request.authorization:
                        abort(503)

            arc.fail(kill_in_the_middle_of_an_action, path="/api/cmd/ACTION", times=10_000)
            results = twin.sweep(GAMES, server=[doomed.url, survivor.url], online=True, out=tmp_path / "sweep")
            assert doomed.process.returncode == -9

    assert results.statuses == {"won": 3}
    assert len(arc.plays) == 3
    for game in results.games:
        assert arc.actions(game.game_id) == [entry.action for entry in runs.read(game.run).log[1:]]
        assert audit(game.run, "local").clean
    print(f"{len(arc.applied)} actions applied, {results.actions} logged; the killed server sent {dict(+sent)}")
