import json
import threading

import pytest

from tests.arc_server import KEY
from tests.games.plays import actions_of, actions_per_level, play, solution
from twin.errors import BadInputError, StopRunError
from twin.frames import RESET, Action
from twin.games import online, service
from twin.games.cards import close_card, open_card
from twin.games.catalog import list_games, open_game
from twin.games.scoring import score


def resumed(game, log):
    """The game as another process would take it up."""
    session, secrets = json.loads(json.dumps([game.session(), game.secrets()]))
    game.close(finished=False)
    again = open_game(game.info.id, online=True)
    again.attach(log, session, secrets)
    return again


@pytest.mark.parametrize("competition", [False, True])
def test_online_play_equals_local_play_and_the_scores_agree(competition, server):
    game = open_game("LAMPS", online=True, competition=competition)
    assert not server.cards
    actions = [(6, 12, 31), 0, *[(6, 0, 0)] * 9, *solution("lamps")]
    log = play(game, actions)
    game.close(finished=True)
    assert log == play(open_game("lamps"), actions)
    assert server.actions() == actions_of(log)
    assert 0 < game.server_score == score(game.info.baselines, actions_per_level(log), 4)
    assert [bool(card.competition_mode) for card in server.closed] == [competition]


@pytest.mark.parametrize("anonymous", [False, True])
def test_a_session_holds_no_cookie_and_its_secrets_no_key(anonymous, server, monkeypatch):
    if anonymous:
        monkeypatch.delenv("ARC_API_KEY")
    game = open_game("maze", online=True)
    log = play(game, [2, 2])
    assert "machine-1" not in json.dumps(game.session())
    assert not any(key in json.dumps([game.session(), game.secrets()]) for key in server.keys)
    game = resumed(game, log)
    assert play(game, [4, 4, 4], log)[-1].cleared
    game.close(finished=True)
    assert (len(server.plays), len(server.closed), len(server.keys)) == (1, 1, 1 + anonymous)


def test_a_version_1_session_resumes_with_the_cookies_inside_it(server):
    game, again = open_game("maze", online=True), open_game("maze", online=True)
    log, session = play(game, [2, 2]), game.session()
    again.attach(log, session | {"version": 1, "card": session["card"] | {"cookies": {"AWSALB": "machine-1"}}})
    assert play(again, [4, 4, 4], log)[-1].cleared


@pytest.mark.parametrize("competition", [False, True])
@pytest.mark.parametrize("further", [1, 3])
def test_a_copy_that_was_left_behind_sends_nothing(further, competition, server):
    game = open_game("maze", online=True, competition=competition)
    copied = play(game, [2, 2])
    original = play(resumed(game, copied), [4] * further, copied)
    copy = resumed(game, copied)
    for _ in range(2):
        with pytest.raises(StopRunError, match=f"{2 + further} actions, but this run has 2: another copy"):
            copy.act(Action(1), copied)
    game = resumed(game, original)
    original = play(game, [1], original)
    game.close(finished=True)
    assert server.actions() == actions_of(original)
    assert game.server_actions == len(original) - 1


def test_a_rejected_key_is_named_but_not_shown_and_an_anonymous_one_is_renewed(server, monkeypatch):
    server.keys.clear()
    with pytest.raises(BadInputError, match="check ARC_API_KEY") as refusal:
        list_games(online=True)
    assert KEY not in str(refusal.value)
    monkeypatch.delenv("ARC_API_KEY")
    for _ in range(2):
        assert list_games(online=True) == list_games()
        server.keys.clear()


def test_a_card_cannot_say_where_the_key_goes(serve):
    first = serve()
    card, second = open_card(), serve()
    with pytest.raises(BadInputError, match=f"ARC_BASE_URL is {second.url}"):
        close_card(card)
    assert first.requests == ["/api/scorecard/open"]


def test_games_share_a_card_that_only_its_opener_closes(server):
    card = json.loads(json.dumps(open_card(["sweep"])))
    for name in ("lamps", "ferry"):
        game = open_game(name, online=True, card=card)
        play(game, solution(name))
        game.close(finished=True)
        assert game.server_score == 100
    scorecard = close_card(card)
    assert (scorecard["score"], len(scorecard["environments"]), scorecard["tags"][0]) == (100, 2, "sweep")


@pytest.mark.parametrize("fault", [429, 500, 502, 503, "drop", "garbage"])
def test_an_action_that_was_not_applied_is_sent_again(fault, server):
    server.fail(fault, path="/api/cmd/ACTION", skip=1, times=2)
    log = play(open_game("maze", online=True), [2, 2, 4])
    assert server.actions() == actions_of(log)
    assert sum("ACTION" in path for path in server.requests) == 5


@pytest.mark.parametrize("fault", [500, "drop", "garbage"])
def test_an_action_whose_reply_was_lost_is_never_sent_again(fault, server):
    game = open_game("maze", online=True)
    log = play(game, [2, 0])
    server.fail(fault, applied=True)
    with pytest.raises(StopRunError, match=r"action 3 \(4\) was applied"):
        game.act(Action(4), log)
    with pytest.raises(StopRunError, match=r"action 3 \(4\) was applied"):
        resumed(game, log).recover(Action(4), log)
    assert server.actions() == [*actions_of(log), Action(4)]


def test_recover_sends_an_action_that_never_left(server):
    game = open_game("maze", online=True)
    log = play(game, [2])
    assert resumed(game, log).recover(Action(2), log) == play(open_game("maze"), [2, 2])[-1]
    assert server.actions() == [Action(2)] * 2


def test_in_competition_mode_an_action_in_doubt_stops_the_run(server):
    game = open_game("maze", competition=True)
    server.fail(429, path="/api/cmd/ACTION")
    log = play(game, [2])
    server.fail(502)
    for send in (game.act, game.recover):
        with pytest.raises(StopRunError, match=r"fate of action 2 \(4\) is unknown"):
            send(Action(4), log)
    assert server.actions() == [Action(2)]


def test_an_action_that_timed_out_is_not_sent_again_while_it_may_yet_land(server, monkeypatch):
    monkeypatch.setattr(service, "REPLY_SECONDS", 1.0)
    game, release, landed = open_game("maze", online=True), threading.Event(), threading.Event()
    log = play(game)
    server.fail(release.wait)
    with pytest.raises(StopRunError, match=r"fate of action 1 \(2\) is unknown.*did not reply"):
        game.act(Action(2), log)
    server.on_applied = landed.set
    release.set()
    assert landed.wait(30)
    assert server.actions() == [Action(2)]


def test_a_request_that_lands_after_the_count_was_read_is_reported(server):
    game = open_game("maze", online=True)
    log = play(game)
    late = open_game("maze", online=True)
    late.attach(log, game.session(), game.secrets())
    server.fail(lambda: late.act(Action(2), log))
    with pytest.raises(StopRunError, match=r"action 1 \(2\) was applied twice"):
        game.recover(Action(2), log)


def test_a_400_is_a_game_over_only_after_a_game_over(serve, write_game):
    serve(write_game("if pressed == 2: self.lose()\nif pressed == 5: 1 / 0"))
    game = open_game("odd", online=True)
    log = play(game, [2, 1])
    assert log[-1].phase == "game_over"
    log.append(game.recover(RESET, log))
    with pytest.raises(StopRunError, match=r"action 4 \(5\) was refused: .*400"):
        game.act(Action(5), log)


@pytest.mark.parametrize("competition", [False, True])
@pytest.mark.parametrize("action", [Action(2), RESET])
def test_an_expired_scorecard_is_named(action, competition, server, caplog):
    game = open_game("maze", online=True, competition=competition)
    log = play(game, [2])
    server.expire()
    for send in (game.act, game.recover):
        with pytest.raises(StopRunError, match=r"action 2 .*scorecard .* has expired"):
            send(action, log)
    game.close(finished=True)
    assert game.server_score is None
    assert "has expired" in caplog.text


def test_an_idle_scorecard_is_kept_alive_at_no_cost_in_actions_or_score(server, monkeypatch):
    monkeypatch.setattr(online, "IDLE_SECONDS", 0.3)
    game, touched = open_game("ferry", online=True), threading.Event()
    log = play(game, [4])
    [card] = server.cards.values()
    before = card.last_update
    server.fail(touched.set, applied=True, path="/api/cmd/RESET")
    assert touched.wait(30)
    assert card.last_update > before
    log.append(game.recover(Action(4), log))
    log = play(game, solution("ferry")[2:], log)
    game.close(finished=True)
    assert server.actions() == actions_of(log)
    assert (server.closed[0].total_actions, server.closed[0].score) == (len(log) - 1, 100)
