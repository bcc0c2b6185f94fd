"""A twin of the practice game `gusts`, in which the wind may push the player a tile down."""

from twin.kit import Const, chance, namedtuple, np, scale

TILE = 8
MOVES = {1: (-1, 0), 2: (1, 0), 3: (0, -1), 4: (0, 1)}
FLOOR, WALL, WIND, WATER, EXIT, PLAYER = 4, 2, 10, 9, 14, 12

State = namedtuple("State", "board at")


def parse(grid, level):
    tiles = grid[::TILE, ::TILE].copy()
    [at] = map(tuple, np.argwhere(tiles == PLAYER).tolist())
    tiles[at] = FLOOR
    return State(Const(tiles=tiles), at)


def moved(state, dy, dx):
    to = state.at[0] + dy, state.at[1] + dx
    return state if state.board.tiles[to] == WALL else state._replace(at=to)


def step(state, action):
    after = moved(state, *MOVES[action.id])
    if after != state and state.board.tiles[after.at] == WIND and chance("gust", [False, True]):
        return moved(after, 1, 0)
    return after


def render(state):
    tiles = state.board.tiles.copy()
    tiles[state.at] = PLAYER
    return scale(tiles, TILE)


def goal_reached(state):
    return state.board.tiles[state.at] == EXIT


def game_over(state):
    return state.board.tiles[state.at] == WATER
