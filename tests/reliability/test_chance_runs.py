"""A whole run of a game with chance, and forgeries of its journal."""

import shutil

import pytest

import twin
from tests.conftest import TWINS
from tests.reliability.test_audit import forge
from twin.evals.audit import audit
from twin.journal.history import History


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    return twin.play("gusts", out=tmp_path_factory.mktemp("honest"), twin=TWINS / "gusts.py", author="external")


def test_a_game_with_chance_is_won_with_no_author_and_its_draws_are_counted(honest):
    assert (honest.status, honest.author_turns, honest.twin_versions, honest.predicted_exactly) == ("won", 0, 1, 1)
    assert honest.chance_bits == len(History.read(honest.run).twin.draws) > 0
    assert audit(honest.run).findings == []


def first(entries, field):
    return next(entry for entry in entries if field in entry)


def flip_a_draw(entries):
    [(_, [pick])] = first(entries, "steps")["steps"]
    pick[1] ^= 1


def widen_the_outcomes(entries):
    first(entries, "outcomes")["outcomes"].append("0" * 32)


def wipe_the_draws_at_the_end(entries):
    entries.insert(-1, first(entries, "steps") | {"start": 0, "steps": []})


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        (flip_a_draw, "was taken under a twin that does not replay"),
        (lambda entries: entries.remove(first(entries, "steps")), "was taken under a twin that does not replay"),
        (wipe_the_draws_at_the_end, "the run's last draws do not replay"),
        (widen_the_outcomes, "is not its twin's"),
    ],
)
def test_a_forged_draw_is_caught_even_with_every_hash_mended(honest, tmp_path, change, finding):
    run = shutil.copytree(honest.run, tmp_path / "run")
    forge(run, change, mend=True)
    assert any(finding in found for found in audit(run).findings)
