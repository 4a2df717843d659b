"""Chess: the move encoding, the planes, starting positions and UCI."""

import sys

import chess
import chess.engine
import numpy as np
import pytest
import torch
from support import build, run

from manyhead.envs.games.chess import FULL, Chess, ChessPosition, decode, encode
from manyhead.envs.games.chess_moves import MOVE_COUNT
from manyhead.errors import SettingError

MATE_IN_ONE = "k7/8/1K6/8/8/8/8/6Q1 w - - 0 1"


def after(moves, fen=chess.STARTING_FEN):
    position = ChessPosition(chess.Board(fen), 200)
    for text in moves.split():
        position = position.after(encode(chess.Move.from_uci(text), position.board.turn))
    return position


def test_every_legal_move_of_300_random_games_round_trips():
    chance, kinds = np.random.default_rng(0), set()
    for _ in range(300):
        board = chess.Board()
        while board.halfmove_clock < 100 and (moves := list(board.legal_moves)):
            actions = [encode(move, board.turn) for move in moves]
            assert [decode(action, board) for action in actions] == moves
            assert min(actions) >= 0 and max(actions) < MOVE_COUNT == 4672
            move = moves[chance.integers(len(moves))]
            kinds.add(move.promotion or (board.is_castling(move), board.is_en_passant(move)))
            board.push(move)
    assert len(kinds) == 4 + 3


def test_black_sees_the_board_and_its_moves_as_white_would():
    board = after("e2e4 g8f6 e4e5 d7d5").board
    white, black = (ChessPosition(each, 9) for each in (board, board.mirror()))
    differing = (white.observe()["board"] != black.observe()["board"]).any((1, 2))
    assert np.flatnonzero(differing).tolist() == [109]
    assert sorted(white.moves()) == sorted(black.moves())
    assert np.argwhere(white.observe()["board"][108]).tolist() == [[5, 3]]  # d6, en passant


def test_the_planes_hold_history_rights_and_the_clock():
    planes = after("e2e4 e7e5 e1e2 g8f6").observe()["board"]
    kings = [np.argwhere(planes[13 * age + 5]).tolist() for age in range(6)]
    assert kings == [[[1, 4]]] * 2 + [[[0, 4]]] * 3 + [[]]
    assert planes[104:, 0, 0].tolist() == [0, 0, FULL, FULL, 0, 0, FULL, 2]


SHUFFLE = "g1f3 g8f6 f3g1 f6g8 "


@pytest.mark.parametrize(
    ("moves", "fen", "result"),
    [
        ("f2f3 e7e5 g2g4 d8h4", chess.STARTING_FEN, -1),
        ("g1g8", MATE_IN_ONE, 1),
        ("g1h2", MATE_IN_ONE, 0),  # stalemate
        (SHUFFLE, chess.STARTING_FEN, None),
        (SHUFFLE * 2, chess.STARTING_FEN, 0),
        ("g1g2", MATE_IN_ONE.replace("0 1", "99 80"), 0),
        ("a8b8", "kQ6/8/8/8/8/8/8/7K b - - 0 1", 0),
    ],
)
def test_how_games_end(moves, fen, result):
    assert after(moves, fen).result == result


def test_starting_positions_as_an_editor_saves_them(tmp_path):
    path = tmp_path / "my endings é.epd"
    lines = ["# two", MATE_IN_ONE, "", MATE_IN_ONE.replace("0 1", 'bm Qg8#; id "one";')]
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert Chess(str(path)).starts == [MATE_IN_ONE] * 2
    for text, message in [
        ("", "no position"),
        ("\nhello", "line 2"),
        ("8/8/8/8/8/8/8/8 w", "legal"),
    ]:
        path.write_text(text)
        with pytest.raises(SettingError, match=message):
            Chess(str(path))


def test_self_play_starts_from_the_file_and_finds_the_mate(tmp_path):
    (tmp_path / "start.fen").write_text(MATE_IN_ONE)
    starts = f"env=chess env.kwargs.positions={tmp_path}/start.fen env.kwargs.max_plies=2"
    leela = build("algo=leela_chess_zero algo.simulations=60 algo.sampled_plies=0", starts)
    assert [(each.total_reward, each.length) for each in leela.work().episodes] == [(1, 1)] * 2


def test_the_network_is_residual():
    tower = build("algo=leela_chess_zero").policy.actor.reader.encoder.parts[0].layers
    planes = torch.rand(2, 32, 8, 8)
    assert len(tower[2:]) == 3 and torch.equal(tower[2:](planes), planes)


def test_a_chess_program_can_use_it_through_uci(tmp_path):
    run(tmp_path, "algo=leela_chess_zero steps=2 algo.simulations=2 eval.episodes=0")
    command = [sys.executable, "-m", "manyhead", "uci", str(tmp_path), "--simulations", "4"]
    with chess.engine.SimpleEngine.popen_uci(command, timeout=120) as engine:
        board, limit = chess.Board(), chess.engine.Limit
        for each in (
            limit(nodes=3),
            limit(time=0.05),
            limit(white_clock=1, black_clock=1),
            limit(depth=1),
        ):
            board.push(engine.play(board, each).move)  # the client refuses an illegal move
        with engine.analysis(board) as endless:
            endless.stop()
            assert endless.wait().move in board.legal_moves
        assert engine.play(chess.Board(MATE_IN_ONE), limit(nodes=200)).move.uci() == "g1g8"
