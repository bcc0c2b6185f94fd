"""The maze again, with no sprite and no colour of the bar: the harness learns them."""

from twin.kit import Const, Lattice, namedtuple, np, skin, skin_tiles, step_bar

TILE = 6
FLOOR, WALL, PLAYER, KEY, DOOR, EXIT = "429bde"  # the colour of each at (2, 2)
MOVES = {1: (-1, 0), 2: (1, 0), 3: (0, -1), 4: (0, 1)}

State = namedtuple("State", "board player locked used")


def parse(grid, level):
    y, x = np.argwhere(grid == int(WALL, 16))[0]
    tiles = Lattice(TILE, y, x)
    rows = tiles.sample(grid[:63], 2, 2)
    [player] = [(r, row.index(PLAYER)) for r, row in enumerate(rows) if PLAYER in row]
    board = Const(first=grid, tiles=tiles, rows=[row.replace(PLAYER, FLOOR) for row in rows])
    return State(board, player, True, 0)


def step(state, action):
    (r, c), (dr, dc) = state.player, MOVES[action.id]
    ahead = state.board.rows[r + dr][c + dc]
    blocked = ahead == WALL or (ahead == DOOR and state.locked)
    return State(state.board, (r, c) if blocked else (r + dr, c + dc), state.locked and ahead != KEY, state.used + 1)


def render(state):
    rows, tiles = state.board.rows, state.board.tiles
    if not state.locked:
        rows = [row.replace(KEY, FLOOR).replace(DOOR, FLOOR) for row in rows]
    grid = skin_tiles(state.board.first.copy(), rows, tiles)
    skin(grid, "player", *tiles.corner(*state.player), TILE, TILE)
    return step_bar(grid, state.used)


def goal_reached(state):
    r, c = state.player
    return state.board.rows[r][c] == EXIT
