"""Push every crate onto a berth before the fuel runs out.

The bar shows only the share of fuel that is left, and a crate hides the berth under it, so a frame is not the state.
"""

from arcengine import ARCBaseGame, Camera, Level

from twin.games.practice.board import MOVES, StepBar, build_level, sprite_at

TILE = 7
ART = {
    ".": "9999999 9999999 9999999 9999999 9999999 9999999 9999999",
    "#": "eeeeeee eeeeeee eeeeeee eeeeeee eeeeeee eeeeeee eeeeeee",
    "B": "....... .bbbbb. .b...b. .b...b. .b...b. .bbbbb. .......",
    "C": "....... .ccccc. .cdcdc. .ccdcc. .cdcdc. .ccccc. .......",
    "@": "....... ...8... ..888.. .00000. .00000. ..000.. .......",
}
FUEL = [28, 90, 75]
PLANS = [
    """
    #######
    #..####
    #@.C.B#
    #..####
    #######
    """,
    """
    #######
    #.....#
    #@C...#
    #.....#
    #...B.#
    #.....#
    #######
    """,
    """
    #########
    #...#...#
    #.C...B.#
    #@..#...#
    #..C....#
    #....B..#
    #########
    """,
]


class Ferry(ARCBaseGame):
    def __init__(self) -> None:
        self.bar = StepBar(full=6, empty=4)
        levels = [build_level(plan, ART, ground=".", fuel=fuel) for plan, fuel in zip(PLANS, FUEL, strict=True)]
        super().__init__("ferry", levels, Camera(background=5, interfaces=[self.bar]), available_actions=[*MOVES])

    def on_set_level(self, level: Level) -> None:
        self.bar.refill(level.get_data("fuel"))

    def step(self) -> None:
        if self.action.id.value in MOVES:
            level = self.current_level
            self.bar.left -= 1
            self.sail(*MOVES[self.action.id.value])
            if all(sprite_at(level, "C", berth.x, berth.y) for berth in level.get_sprites_by_name("B")):
                self.next_level()
            elif not self.bar.left:
                self.lose()
        self.complete_action()

    def sail(self, dx: int, dy: int) -> None:
        level, dx, dy = self.current_level, dx * TILE, dy * TILE
        [boat] = level.get_sprites_by_name("@")
        x, y = boat.x + dx, boat.y + dy
        crate = sprite_at(level, "C", x, y)
        if sprite_at(level, "#", x, y) or (crate and sprite_at(level, "#C", x + dx, y + dy)):
            return
        boat.move(dx, dy)
        if crate:
            crate.move(dx, dy)
