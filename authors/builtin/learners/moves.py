"""Learns which sprites the arrow buttons move, and what comes of each contact."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Self

import numpy as np

from twin.authors.builtin.learners import Learner
from twin.authors.builtin.learners.motion import Part, Piece, moved_parts, pieces
from twin.authors.builtin.objectives import Objective, Objectives
from twin.authors.builtin.rules.base import Board, Params, grid_of
from twin.authors.builtin.rules.moves import AWAY, EDGE, GO, KILL, STOP, UNDER, Body, Contact, Moves
from twin.authors.builtin.rules.sprites import LIKENESS, Place, copies, likeness, overlap, stamp
from twin.authors.builtin.sight import Step, shape
from twin.frames import COLOURS, SIZE, pack
from twin.kit import art

ARROWS = {1: (-1, 0), 2: (1, 0), 3: (0, -1), 4: (0, 1)}  # the usual meanings, assumed until a move says otherwise
OPPOSITE = {1: 2, 2: 1, 3: 4, 4: 3}
RECENT_MOTIONS, LATELY = 20, 3
MAX_BODIES = 3

type Sighting = tuple[Step, int, Piece]  # with the number of the copy that moved


class MovesLearner(Learner):
    outcomes: Params
    leaves: dict[int, int]

    def __init__(self, first: Board, earlier: Self | None) -> None:
        self.first = first
        self.motions: list[tuple[Step, list[Part]]] = []
        self.handed_over = False  # whether an action since the last motion may have selected another sprite
        self.bodies: dict[str, Params] = {}
        self.cargo: list[str] = list(earlier.cargo) if earlier else []
        self.known_bodies: dict[str, Params] = earlier.known_bodies | earlier.bodies if earlier else {}
        self.known_outcomes: Params = earlier.outcomes if earlier else {}
        self.known_leaves: dict[int, int] = earlier.leaves if earlier else {}
        self.pairs: Counter[tuple[int, int]] = Counter(earlier.pairs if earlier else ())
        for name, body in earlier.bodies.items() if earlier else ():
            if copies(first, body["looks"]):
                self.bodies[name] = body | {"fixed": []}
        self._forget_contacts()
        self._publish()

    def observe(self, steps: Sequence[Step], surprised: bool) -> None:
        step = steps[-1]
        if step.action.id not in ARROWS:
            self.handed_over |= step.before != step.after
            return
        if not step.lost and (parts := moved_parts(step.before, step.after)):
            strangers = any(f"{a.colour:x} {a.size}" not in self.bodies for a, _ in parts[:2])
            if self.handed_over and surprised and strangers and self.bodies:
                self.motions = []
            self.handed_over = False
            self.motions = [*self.motions[-RECENT_MOTIONS:], (step, parts)]
            colours = {part[0].colour for part in parts}
            self.pairs.update(product(colours, colours))
        was = dict(self.bodies), list(self.cargo)
        if surprised:
            self._find_bodies(steps)
        if (self.bodies, self.cargo) != was:
            self._forget_contacts()
            self._publish()
        else:
            steps = steps[-1:]
        if self.params:
            rule = Moves(self.params)
            for past in steps:
                self._note_contacts(rule, past)
            self._publish()

    def hunches(self, objectives: Objectives) -> list[Objective]:
        found = []
        for look in [*self.cargo, *(body["looks"][0] for body in self.bodies.values())]:
            pixels = art(look)
            main = int(np.bincount(pixels[pixels >= 0]).argmax())
            centre, outline = int(pixels[len(pixels) // 2, pixels.shape[1] // 2]), re.sub(r"\w", "#", look)
            found.append(("meet", main, 0))
            for colour, marks in objectives.by_colour.items():
                # A lone body cannot be in two places.
                if look in self.cargo or len(self.bodies) > 1 or len(marks) == 1:
                    found += [("cover", colour, main)] * any(shape(mark) == outline for mark in marks)
                    found.append(("fill frames", colour, centre))
        return found

    def _together(self, a: int, b: int) -> bool:
        return self.pairs[a, b] >= 0.85 * max(self.pairs[a, a], self.pairs[b, b])

    def _find_bodies(self, steps: Sequence[Step]) -> None:
        sightings: dict[str, list[Sighting]] = defaultdict(list)
        pushes: Counter[str] = Counter()
        for step, parts in self.motions:
            moved = pieces(parts, step.before, step.after, self._together)
            for piece in moved:
                name = f"{piece.colour:x} {piece.size}"
                places = [place[1:] for place in copies(step.before, [piece.origin[0]])]
                number = places.index(piece.origin[1:]) if piece.origin[1:] in places else 0
                sightings[name].append((step, number, piece))
                pushes[name] += any(_pushes(other, piece) for other in moved)
        loads = {name for name, seen in sightings.items() if pushes[name] * 2 > len(seen)}
        self.cargo = sorted({*self.cargo, *(piece.origin[0] for name in loads for _, _, piece in sightings[name])})
        free = {name: seen for name, seen in sightings.items() if name not in loads}
        driven = [name for name, seen in free.items() if _obedience(seen) >= 0.8]
        if not driven and free and not self.bodies:
            driven = [max(free, key=lambda name: len(free[name]))]
        if driven:
            # Control passes from sprite to sprite in many games, so only those that have moved of late count.
            moving = [step for step, _ in self.motions if any(step is s for name in driven for s, _, _ in free[name])]
            active = [name for name in driven if free[name][-1][0] in moving[-LATELY:]]
            active.sort(key=lambda name: -free[name][0][2].size)
            self.known_bodies = self.known_bodies | self.bodies
            self.bodies = {name: self._body(name, free[name], steps) for name in active[:MAX_BODIES]}

    def _body(self, name: str, seen: list[Sighting], steps: Sequence[Step]) -> Params:
        known = self.known_bodies.get(name) or {"looks": [], "faces": {}, "steps": {}}
        looks = {place[0] for _, _, piece in seen for place in (piece.origin, piece.target)}
        turns = known["faces"] or any(piece.origin[0] != piece.target[0] for _, _, piece in seen)
        faces = {str(button): _commonest([p.target[0] for p in each]) for button, each in _by_button(seen) if turns}
        all_looks = sorted({*looks, *known["looks"]}, key=lambda look: (look.count(".") - len(look), look))
        places = [place[1:] for place in copies(self.first, all_looks)]
        fixed = [at for at in places if len(seen) > 2 and all(_stays(step.after, all_looks, at) for step in steps[-9:])]
        fixed = [at for at in fixed if all(at != piece.origin[1:] for _, _, piece in seen)]
        count = max(len(places) - len(fixed), 1)
        per_copy = [_steps([s for s in seen if count == 1 or s[1] == number] or seen) for number in range(count)]
        return {
            "looks": all_looks,
            "faces": known["faces"] | faces,
            "steps": {str(button): [copy[button] for copy in per_copy] for button in ARROWS},
            "fixed": [list(at) for at in fixed],
        }

    def _forget_contacts(self) -> None:
        self.votes: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.revealed = np.full((SIZE, SIZE), -1, np.int8)
        self.leaves = dict(self.known_leaves)

    def _note_contacts(self, rule: Moves, step: Step) -> None:
        contacts, bodies = rule.contacts(step.before, step.action), rule.scene(step.after)[0]
        outcomes = [KILL if step.lost else _outcome(contact, step.after, bodies) for contact in contacts]
        suspects = [c for c in contacts if rule.outcome(*c[:2]) not in (GO, STOP, UNDER)]
        for contact, outcome, was in zip(contacts, outcomes, rule.scene(step.before)[0], strict=False):
            if {KILL, AWAY} & set(outcomes) and suspects and contact not in suspects:
                continue
            if contact.cargo:
                self.votes[contact.cargo[:2]].append(outcome if outcome in (GO, KILL) else STOP)
            if not contact.cargo or outcome == GO:
                self.votes[contact[:2]].append(outcome)
            if outcome in (GO, UNDER) and was.shown:
                self._reveal(contact.origin, step.after, [body.place for body in bodies])

    def _reveal(self, left: Place, after: Board, covering: list[Place]) -> None:
        """Notes the ground that a sprite has left, and what each colour of the first board turns into there."""
        mask = bytearray(SIZE * SIZE)
        stamp(mask, left, b"\1" * len(mask))
        for place in covering:
            stamp(mask, place, bytes(len(mask)))
        bare = grid_of(mask) > 0
        self.revealed[bare] = grid_of(after)[bare]
        for colour in set(grid_of(self.first)[bare].tolist()):
            there = self.revealed[(self.revealed >= 0) & (grid_of(self.first) == colour)]
            self.leaves[colour] = int(np.bincount(there).argmax())

    def _publish(self) -> None:
        outcomes = {who: dict(seen) for who, seen in self.known_outcomes.items()}
        for (who, touched), votes in self.votes.items():
            earlier = [outcomes[who][touched]] * 2 if outcomes.get(who, {}).get(touched) == GO else []
            outcomes.setdefault(who, {})[touched] = _commonest(
                [vote for vote in earlier + votes if vote != KILL] or [KILL]
            )
        crossed = [touched for seen in outcomes.values() for touched in seen if seen[touched] == GO]
        floor = max((int(digit, 16) for digit in "".join(crossed).replace(EDGE, "")), key=self.first.count, default=0)
        ground = np.array([self.leaves.get(colour, colour) for colour in range(COLOURS)], np.int8)[grid_of(self.first)]
        for look, y, x in [*copies(self.first, self.cargo), *self._starts()]:
            box = ground[y : y + art(look).shape[0], x : x + art(look).shape[1]]
            box[box == art(look)] = floor
        ground = np.where(self.revealed >= 0, self.revealed, ground)
        params = {"bodies": dict(self.bodies), "cargo": self.cargo, "outcomes": outcomes, "ground": pack([ground])}
        self.params = params if self.bodies else None
        self.outcomes = outcomes

    def _starts(self) -> list[Place]:
        return [place for body in self.bodies.values() for place in copies(self.first, body["looks"])]


def _commonest[Item](items: Sequence[Item]) -> Item:
    """Ties go to the latest."""
    return Counter(reversed(items)).most_common(1)[0][0]


def _pushes(pusher: Piece, piece: Piece) -> bool:
    return pusher != piece and pusher.step == piece.step and overlap(pusher.target, piece.origin)


def _obedience(seen: list[Sighting]) -> float:
    """The share of moves that lay along the button's axis."""
    along = [[bool(part) for part in ARROWS[step.action.id]] == [bool(part) for part in p.step] for step, _, p in seen]
    return sum(along) / len(along)


def _stays(board: Board, looks: list[str], at: tuple[int, int]) -> bool:
    return any(likeness(board, look, *at) == 1 for look in looks)


def _by_button(seen: list[Sighting]) -> Iterator[tuple[int, list[Piece]]]:
    for button in sorted({step.action.id for step, _, _ in seen}):
        yield button, [piece for step, _, piece in seen if step.action.id == button]


def _steps(seen: list[Sighting]) -> dict[int, list[int]]:
    """Each button's step: as seen, else the reverse of its opposite's, else the usual way at the same stride."""
    steps = {button: _commonest([piece.step for piece in each]) for button, each in _by_button(seen)}
    stride = max(map(abs, _commonest([piece.step for _, _, piece in seen])))
    reverse = {OPPOSITE[button]: (-dy, -dx) for button, (dy, dx) in steps.items()}
    usual = {button: (dy * stride, dx * stride) for button, (dy, dx) in ARROWS.items()}
    return {button: list(step) for button, step in (usual | reverse | steps).items()}


def _outcome(contact: Contact, after: Board, bodies: list[Body]) -> str:
    hidden = [body.place[1:] for body in bodies if not body.shown]
    if contact.target[1:] in hidden or contact.origin[1:] in hidden:
        return UNDER if contact.target[1:] in hidden else STOP
    looks = contact.origin[0], contact.target[0]
    there, here = (max(likeness(after, look, *at[1:]) for look in looks) for at in (contact.target, contact.origin))
    return AWAY if max(there, here) < LIKENESS else GO if there > here else STOP
