"""Light every lamp. A click switches a lamp and those that touch its sides."""

from arcengine import ARCBaseGame, Camera, GameAction

from twin.games.practice.board import MOVES, build_level, sprite_at

TILE = 10
DARK, LIT = 3, 11
LAMP = ".......... ..XXXXXX.. .XXXXXXXX. .XXXXXXXX. .XXXXXXXX. .XXXXXXXX. .XXXXXXXX. .XXXXXXXX. ..XXXXXX.. .........."
ART = {"o": LAMP.replace("X", f"{DARK:x}"), "*": LAMP.replace("X", f"{LIT:x}")}
PLANS = [
    """
    o-*-o
    """,
    """
    ooo
    ---
    o-o
    o-o
    """,
    """
    *o*
    oo*
    *oo
    """,
    """
    oo*o
    o--o
    o--*
    oooo
    """,
]


class Lamps(ARCBaseGame):
    def __init__(self) -> None:
        levels = [build_level(plan, ART) for plan in PLANS]
        super().__init__("lamps", levels, Camera(background=5), available_actions=[6])

    def step(self) -> None:
        level, click = self.current_level, self.action.data
        if self.action.id == GameAction.ACTION6 and (lamp := sprite_at(level, "o*", click["x"], click["y"])):
            if lamp.pixels[click["y"] - lamp.y, click["x"] - lamp.x] >= 0:
                self.switch(lamp.x, lamp.y)
            if all(LIT in sprite.pixels for sprite in level.get_sprites()):
                self.next_level()
        self.complete_action()

    def switch(self, x: int, y: int) -> None:
        for dx, dy in [(0, 0), *MOVES.values()]:
            if lamp := sprite_at(self.current_level, "o*", x + dx * TILE, y + dy * TILE):
                lamp.pixels[lamp.pixels >= 0] = DARK if LIT in lamp.pixels else LIT
