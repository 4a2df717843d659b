"""Chess, by the rules of python-chess."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
from gymnasium import spaces
from numpy.random import Generator

from manyhead.envs.games.chess_moves import MOVE_COUNT, action_of, squares_of
from manyhead.envs.games.game import BOARD, Game, Position
from manyhead.envs.spec import Arrays
from manyhead.errors import SettingError
from manyhead.extras import require_extra

require_extra("chess")
import chess  # noqa: E402

HISTORY = 8
FULL = 100  # a plane's value for "yes"; the fifty-move count reaches the same
PLANE_COUNT = 13 * HISTORY + 8


def encode(move: chess.Move, turn: chess.Color) -> int:
    flip = 0 if turn == chess.WHITE else 56
    return action_of(move.from_square ^ flip, move.to_square ^ flip, move.promotion)


def decode(action: int, board: chess.Board) -> chess.Move:
    flip = 0 if board.turn == chess.WHITE else 56
    origin, target, piece = squares_of(action)
    if piece is None and target >= 56 and board.piece_type_at(origin ^ flip) == chess.PAWN:
        piece = chess.QUEEN
    return chess.Move(origin ^ flip, target ^ flip, piece)


class ChessPosition(Position):
    """White is player 0. A third repetition and the fifty-move rule draw without a claim."""

    def __init__(
        self, board: chess.Board, plies_left: float, parent: "ChessPosition | None" = None
    ) -> None:
        self.board, self.plies_left, self.parent = board, plies_left, parent
        self.player = int(board.turn == chess.BLACK)
        self.legal = [encode(move, board.turn) for move in board.legal_moves]
        self.pieces = [board.pieces_mask(p, c) for c in (True, False) for p in chess.PIECE_TYPES]
        self.passing = chess.BB_SQUARES[board.ep_square or 0] * board.has_legal_en_passant()
        self.key = (self.pieces, board.turn, board.clean_castling_rights(), self.passing)
        reachable = islice(self._history(), 1, board.halfmove_clock + 1)
        self.repeats = sum(earlier.key == self.key for earlier in reachable)
        if not self.legal and board.is_check():
            self.result = 1.0 if self.player else -1.0
        elif (
            not self.legal
            or plies_left <= 0
            or self.repeats >= 2
            or board.halfmove_clock >= 100
            or board.is_insufficient_material()
        ):
            self.result = 0.0

    def _history(self) -> Iterator["ChessPosition"]:
        position: ChessPosition | None = self
        while position is not None:
            yield position
            position = position.parent

    def moves(self) -> list[int]:
        return self.legal

    def after(self, move: int, chance: Generator | None = None) -> "ChessPosition":
        board = self.board.copy(stack=False)
        board.push(decode(move, board))
        return ChessPosition(board, self.plies_left - 1, self)

    def observe(self) -> Arrays:
        """From the mover's side. For each of 8 positions: own pieces, the other's, repetition.

        Then four castling rights, en passant, black to move, ones, and the fifty-move count.
        """
        board, own = self.board, 6 * self.player
        planes = []  # each as the 64 bits of an integer
        for past in islice(self._history(), HISTORY):
            planes += [*past.pieces[own:], *past.pieces[:own], chess.BB_ALL * bool(past.repeats)]
        planes += [0] * (13 * HISTORY - len(planes))
        for side in (board.turn, not board.turn):
            planes.append(chess.BB_ALL * board.has_kingside_castling_rights(side))
            planes.append(chess.BB_ALL * board.has_queenside_castling_rights(side))
        planes += [self.passing, chess.BB_ALL * self.player, chess.BB_ALL, 0]
        ranks = np.array(planes, ">u8" if self.player else "<u8").view(np.uint8)
        squares = FULL * np.unpackbits(ranks, bitorder="little").reshape(PLANE_COUNT, 8, 8)
        squares[-1] = min(board.halfmove_clock, FULL)
        return {BOARD: squares}

    def describe(self, player: int) -> str:
        rows = [f"{8 - index}  {row}" for index, row in enumerate(str(self.board).splitlines())]
        return "\n".join([*rows, "", "   a b c d e f g h"])

    def name_of(self, move: int) -> str:
        return decode(move, self.board).uci()


class Chess(Game):
    """From the usual start, or from a line of the file `positions`. A draw after `max_plies`."""

    most_moves = 218

    def __init__(self, positions: str | None = None, max_plies: int = 200) -> None:
        if not isinstance(max_plies, int) or max_plies < 2:
            raise SettingError("env.kwargs.max_plies must be a whole number, 2 or more.")
        super().__init__(spaces.Box(0, FULL, (PLANE_COUNT, 8, 8), np.uint8), MOVE_COUNT)
        self.max_plies = max_plies
        self.starts = [chess.STARTING_FEN] if positions is None else read_positions(positions)

    def start(self, chance: Generator) -> Position:
        board = chess.Board(self.starts[chance.integers(len(self.starts))])
        return ChessPosition(board, self.max_plies)


class QueenEndings(Chess):
    """King and queen, to move, against a king on the edge that stands two squares from theirs."""

    def start(self, chance: Generator) -> Position:
        while True:
            lone, king, queen = chance.choice(64, 3, replace=False).tolist()
            is_on_edge = {lone // 8, lone % 8} & {0, 7}
            if not is_on_edge or chess.square_distance(lone, king) != 2:
                continue
            board = chess.Board(None)
            for square, symbol in ((lone, "k"), (king, "K"), (queen, "Q")):
                board.set_piece_at(square, chess.Piece.from_symbol(symbol))
            if board.is_valid():
                return ChessPosition(board, self.max_plies)


def read_positions(path: str) -> list[str]:
    """One FEN or EPD a line. Blank lines and those that begin with # are skipped."""
    try:
        return _parsed(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingError(f"env.kwargs.positions: {path}: {error}") from None


@lru_cache(1)  # every copy of the environment asks
def _parsed(text: str) -> list[str]:
    starts = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        fields = line.split()
        clocks = fields[4:6] if "".join(fields[4:6]).isdigit() else []
        try:
            board = chess.Board(" ".join(fields[:4] + clocks))
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
        if not board.is_valid() or ChessPosition(board, 1).result is not None:
            raise ValueError(f"line {number} is not a legal position with a game left to play")
        starts.append(board.fen())
    if not starts:
        raise ValueError("it holds no position")
    return starts
