"""The rule families, in the order in which they are asked."""

from twin.authors.builtin.rules.base import Rule
from twin.authors.builtin.rules.moves import Moves
from twin.authors.builtin.rules.shifts import Shifts
from twin.authors.builtin.rules.toggles import Toggles

FAMILIES: dict[str, type[Rule]] = {"moves": Moves, "toggles": Toggles, "shifts": Shifts}
