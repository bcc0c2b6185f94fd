"""Sprites that the arrow buttons move, alone or mirrored, and what stops, hides or kills them, or is pushed."""

import json
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from twin.authors.builtin.rules.base import Board, Guess, Params, Rule
from twin.authors.builtin.rules.sprites import Place, copies, half_hidden, on_screen, overlap, stamp
from twin.frames import CELLS, SIZE, Action, unpack
from twin.kit import art

GO, UNDER, STOP, KILL, AWAY = "go", "under", "stop", "kill", "away"
EDGE, PUSH = "#", "+"


class Body(NamedTuple):
    name: str
    place: Place
    shown: bool = True


class Contact(NamedTuple):
    who: str
    touched: str  # the colours in its way, as hex digits
    origin: Place
    target: Place
    cargo: "Contact | None" = None


class Moves(Rule):
    """`bodies` gives each sprite's looks, its look after each button, and per button a step for each copy.

    `cargo` can be pushed, `outcomes` says what came of each contact, and `ground` shows where a sprite has left.
    """

    def __init__(self, params: Params) -> None:
        self.bodies, self.cargo, self.outcomes = params["bodies"], params["cargo"], params["outcomes"]
        self.ground = unpack(params["ground"])[0].tobytes()
        self.scene, self.outcome = lru_cache(8)(self._scene), lru_cache(None)(self._outcome)

    def _scene(self, board: Board) -> tuple[list[Body], list[Place], Board]:
        """The bodies, the cargo, and the stage: the board without the bodies."""
        stage = bytearray(board[:CELLS])
        if note := board[CELLS:]:
            found = [Body(name, tuple(at), shown) for name, at, shown in json.loads(note) if name in self.bodies]
        else:
            found = [
                Body(name, place)
                for name, body in self.bodies.items()
                for place in copies(board, body["looks"]) or half_hidden(board, body["looks"][0])
                if list(place[1:]) not in body["fixed"]
            ]
        for body in found:
            if body.shown:
                stamp(stage, body.place, self.ground)
        return found, copies(board, self.cargo), bytes(stage)

    def contacts(self, board: Board, action: Action) -> list[Contact]:
        bodies, cargo, stage = self.scene(board)
        contacts, button, names = [], str(action.id), list[str]()
        for name, place, _ in bodies:
            if not (steps := self.bodies[name]["steps"].get(button)):
                return []
            dy, dx = steps[min(names.count(name), len(steps) - 1)]
            names.append(name)
            target = self.bodies[name]["faces"].get(button, place[0]), place[1] + dy, place[2] + dx
            way, pushed = stage, None
            if load := next((load for load in cargo if overlap(load, target)), None):
                stamp(lifted := bytearray(stage), load, self.ground)
                way = bytes(lifted)
                pushed = _contact("cargo", way, load, (load[0], load[1] + dy, load[2] + dx))
            contacts.append(_contact(name.split()[0], way, place, target, pushed))
        return contacts

    def _outcome(self, who: str, touched: str) -> str | None:
        """As seen; else GO if each colour has been crossed, or what came of meeting the same uncrossed colours."""
        seen = self.outcomes.get(who, {})
        crossed = {colour for colours in seen if seen[colours] == GO for colour in colours}
        strange = set(touched) - crossed
        alike = (outcome for colours, outcome in seen.items() if set() < set(colours) - crossed <= strange)
        return STOP if touched == EDGE else seen.get(touched) or (next(alike, None) if strange else GO)

    def guess(self, board: Board, action: Action) -> Guess | None:
        if not (contacts := self.contacts(board, action)):
            return None
        bodies, _, stage = self.scene(board)
        canvas, ends, outcomes, touched = bytearray(stage), [], [], ""
        for body, contact in zip(bodies, contacts, strict=True):
            chain = [contact, contact.cargo] if contact.cargo else [contact]
            results = [self.outcome(*link[:2]) for link in chain]
            outcomes += results
            touched += chain[-1].touched + PUSH * bool(contact.cargo)
            ends.append(body if STOP in results else Body(body.name, contact.target, results[0] != UNDER))
            if contact.cargo and STOP not in results:
                stamp(canvas, contact.cargo.origin, self.ground)
                stamp(canvas, contact.cargo.target)
        for body in ends:
            if body.shown:
                stamp(canvas, body.place)
        after = None if KILL in outcomes or AWAY in outcomes else bytes(canvas) + _note(ends)
        topics = ("touch", touched), tuple(contact.target[1:] for contact in contacts), hash(stage)
        return Guess(after, topics, None not in outcomes and AWAY not in outcomes)

    def note(self, before: Board, action: Action, seen: Board) -> bytes:
        """Follows each body, so that one that is covered, or has passed its copy, is not lost."""
        bodies, found, ends = self.scene(before)[0], self.scene(seen)[0], []
        contacts = self.contacts(before, action)
        for number, body in enumerate(bodies):
            ahead = contacts[number] if contacts and contacts[number].touched != EDGE else None
            spots = [ahead.target[1:], body.place[1:]] if ahead else [body.place[1:]]
            if there := [one for spot in spots for one in found if one.place[1:] == spot and one not in ends]:
                ends.append(there[0])
            elif any(one.name == body.name for one in found):
                return b""
            else:
                moved = ahead and (body.shown or self.outcome(*ahead[:2]) in (UNDER, None))
                ends.append(Body(body.name, ahead.target if ahead and moved else body.place, False))
        return _note(ends) if set(found) <= set(ends) else b""


def _note(bodies: list[Body]) -> bytes:
    """Empty where a look at the board would find the same."""
    crossed = any(a.name == b.name and a.place[:0:-1] > b.place[:0:-1] for a, b in pairwise(bodies))
    return json.dumps(bodies).encode() if crossed or not all(body.shown for body in bodies) else b""


@lru_cache(maxsize=1024)
def _swept(sprite: str, dy: int, dx: int) -> list[tuple[int, int]]:
    """The spans of cells that a sprite enters on its way, as offsets from its corner."""
    own = {y * SIZE + x for y, x in np.argwhere(art(sprite) >= 0).tolist()}
    steps = 1 if dy and dx else abs(dy + dx)
    cells = {cell + dy * n // steps * SIZE + dx * n // steps for cell in own for n in range(1, steps + 1)} - own
    starts, ends = (sorted(cell for cell in cells if cell + side not in cells) for side in (-1, 1))
    return list(zip(starts, ends, strict=True))


@lru_cache(maxsize=4096)
def digits(colours: bytes) -> str:
    return "".join(f"{colour:x}" for colour in sorted(set(colours)))


def _contact(who: str, stage: Board, origin: Place, target: Place, cargo: Contact | None = None) -> Contact:
    sprite, y, x = origin
    if not (on_screen(*target) and on_screen(sprite, *target[1:])):
        return Contact(who, EDGE, origin, target, cargo)
    corner, spans = y * SIZE + x, _swept(sprite, target[1] - y, target[2] - x)
    return Contact(who, digits(b"".join([stage[corner + a : corner + b + 1] for a, b in spans])), origin, target, cargo)
