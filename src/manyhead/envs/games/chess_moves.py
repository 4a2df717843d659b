"""The 4,672 actions of chess: 73 planes of 64 squares to move from (Silver et al. 2018, table S2).

A square is 8 × rank + file, with ranks counted from the mover's side. Pieces have python-chess's
numbers. A pawn that reaches the last rank by a queen's move becomes a queen.
"""

KNIGHT, BISHOP, ROOK = 2, 3, 4
_LINES = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]
_LEAPS = [(2, 1), (1, 2), (-1, 2), (-2, 1), (-2, -1), (-1, -2), (1, -2), (2, -1)]

# Each plane's change of rank, change of file, and under-promotion.
PLANES: list[tuple[int, int, int | None]] = [
    *((ranks * far, files * far, None) for ranks, files in _LINES for far in range(1, 8)),
    *((ranks, files, None) for ranks, files in _LEAPS),
    *((1, files, piece) for piece in (KNIGHT, BISHOP, ROOK) for files in (-1, 0, 1)),
]
MOVE_COUNT = 64 * len(PLANES)
_PLANE_OF = {change: plane for plane, change in enumerate(PLANES)}


def action_of(origin: int, target: int, promotion: int | None) -> int:
    piece = promotion if promotion in (KNIGHT, BISHOP, ROOK) else None
    return 64 * _PLANE_OF[target // 8 - origin // 8, target % 8 - origin % 8, piece] + origin


def squares_of(action: int) -> tuple[int, int, int | None]:
    """The origin, the target and any under-promotion. Off the board, the target means nothing."""
    plane, origin = divmod(action, 64)
    ranks, files, piece = PLANES[plane]
    return origin, (origin + 8 * ranks + files) % 64, piece
