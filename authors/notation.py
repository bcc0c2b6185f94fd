"""The short forms that all views share."""

from collections import Counter
from collections.abc import Iterable

from twin.kit import Obj

SPRITE_CELLS = 64  # a larger sprite is not spelt out


def span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def place(found: Obj) -> str:
    return f"({found.y},{found.x})"


def extent(found: Obj) -> str:
    return f"y {span(found.y, found.y + found.h - 1)} x {span(found.x, found.x + found.w - 1)}"


def colours(found: Obj) -> str:
    """Hex digits, the commonest first."""
    counts = Counter(found.sprite.replace(".", "").replace(" ", ""))
    return "".join(sorted(counts, key=lambda digit: (-counts[digit], digit)))


def name(found: Obj) -> str:
    """Colours, then height by width: `c9 5x5`."""
    return f"{colours(found)} {found.h}x{found.w}"


def look(found: Obj) -> str:
    """The name, and what it leaves out: the sprite if it is small, else the number of cells."""
    solid = found.size == found.h * found.w
    if solid and len(colours(found)) == 1:
        return name(found)
    if found.h * found.w <= SPRITE_CELLS:
        return f"{name(found)} '{found.sprite}'"
    return name(found) if solid else f"{name(found)}/{found.size}"


def grouped(placed: Iterable[tuple[str, str]]) -> list[str]:
    """Each description once, followed by all its places."""
    places: dict[str, list[str]] = {}
    for what, where in placed:
        places.setdefault(what, []).append(where)
    return [" ".join([what, *wheres]).strip() for what, wheres in places.items()]
