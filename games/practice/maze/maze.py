"""Walk to the exit. The key opens the door. Each action costs one cell of the bar."""

from arcengine import ARCBaseGame, Camera, Level

from twin.games.practice.board import MOVES, StepBar, build_level, sprite_at

TILE = 6
ART = {
    ".": "444444 444444 444444 444444 444444 444444",
    "#": "222222 222222 222222 222222 222222 222222",
    "E": "eeeeee e....e e.ee.e e.ee.e e....e eeeeee",
    "D": "cccccc cccccc ccddcc ccddcc cccccc cccccc",
    "K": "...... bbb... b.bbbb bbb.b. ...... ......",
    "@": "...... .9999. .0990. .9999. .9999. ......",
}
PLANS = [
    """
    ######
    #@...#
    #.#..#
    #...E#
    #....#
    ######
    """,
    """
    ########
    #@..#..#
    #...D..#
    #.#.#..#
    #K..#.E#
    ########
    """,
    """
    ##########
    #@..#...K#
    #.#.#.##.#
    #.#......#
    #.####.#.#
    #......#.#
    ####D#####
    #......#E#
    #.##.....#
    ##########
    """,
]


class Maze(ARCBaseGame):
    def __init__(self) -> None:
        self.bar = StepBar(full=10, empty=3)
        levels = [build_level(plan, ART, ground=".") for plan in PLANS]
        super().__init__("maze", levels, Camera(background=5, interfaces=[self.bar]), available_actions=[*MOVES])

    def on_set_level(self, level: Level) -> None:
        self.bar.refill(64)

    def step(self) -> None:
        if self.action.id.value in MOVES:
            self.bar.left -= 1
            if self.walk(*MOVES[self.action.id.value]):
                self.next_level()
            elif not self.bar.left:
                self.lose()
        self.complete_action()

    def walk(self, dx: int, dy: int) -> bool:
        level = self.current_level
        [player] = level.get_sprites_by_name("@")
        x, y = player.x + dx * TILE, player.y + dy * TILE
        if sprite_at(level, "#D", x, y):
            return False
        player.set_position(x, y)
        if key := sprite_at(level, "K", x, y):
            for sprite in [key, *level.get_sprites_by_name("D")]:
                level.remove_sprite(sprite)
        return sprite_at(level, "E", x, y) is not None
