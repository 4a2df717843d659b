"""The Universal Chess Interface, for a network that was trained on chess."""

import math
import threading
import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import torch

from manyhead.collect.mcts import TreeSearch
from manyhead.deploy.players import player_of
from manyhead.deploy.policy import load_policy
from manyhead.envs.games.chess import Chess, ChessPosition, chess, encode
from manyhead.envs.spec import Spec
from manyhead.errors import SettingError

MOST_SIMULATIONS = 20_000  # a tree of them takes about 150 MB
MOVES_LEFT = 30  # assumed, where the clock is for the whole game


class Engine:
    """Searches in a thread, so that it answers `stop` and `isready` meanwhile."""

    def __init__(self, run: Path, simulations: int) -> None:
        torch.set_num_threads(1)
        trained, rules = load_policy(run), Chess()
        search = player_of(trained, rules, simulations)
        wanted = Spec.of(rules.observation_space, rules.action_space)
        if trained.spec != wanted or not isinstance(search, TreeSearch):
            raise SettingError(f"{run} is not a run of algo=leela_chess_zero.")
        self.search, self.stopped = search, threading.Event()
        self.thinking: threading.Thread | None = None
        self.position: ChessPosition | None = _position(["startpos"])

    def serve(self, lines: Iterable[str]) -> None:
        for line in lines:
            command, *words = line.split() or [""]
            if command in ("stop", "quit", "go", "position", "ucinewgame"):
                self.stop()
            if command == "quit":
                return
            try:
                self.obey(command, words)
            except ValueError as error:
                _say(f"info string cannot follow '{line.strip()}': {error}")
        self.stop()

    def obey(self, command: str, words: list[str]) -> None:
        """The protocol asks that unknown commands be ignored."""
        if command == "uci":
            _say("id name manyhead\nid author the manyhead authors\nuciok")
        elif command == "isready":
            _say("readyok")
        elif command == "position":
            self.position = None  # if this one is wrong, the last must not be played from
            self.position = _position(words)
        elif command == "go":
            self.stopped.clear()
            self.thinking = threading.Thread(target=self.think, args=(words,))
            self.thinking.start()

    def stop(self) -> None:
        self.stopped.set()
        if self.thinking:
            self.thinking.join()

    def think(self, words: list[str]) -> None:
        position, started, best = self.position, time.monotonic(), "0000"
        is_endless = "infinite" in words
        if position and position.moves():
            limits = {k: int(v) for k, v in pairwise(words) if v.removeprefix("-").isdecimal()}
            seconds = _seconds(limits, "wb"[position.player])
            usual = (
                MOST_SIMULATIONS if is_endless or seconds < math.inf else self.search.simulations
            )
            simulations = min(max(limits.get("nodes", usual), 1), MOST_SIMULATIONS)
            analysis = replace(self.search, simulations=simulations).analyse(
                [position], lambda: self.stopped.is_set() or time.monotonic() - started >= seconds
            )
            slots = analysis.best()
            best = position.name_of(analysis.moves_at(slots)[0])
            score = 90 * math.tan(1.5637 * analysis.values[0, slots[0]])  # Lc0's centipawns
            _say(f"info depth 1 nodes {analysis.visits.sum():.0f} score cp {score:.0f} pv {best}")
        if is_endless:
            self.stopped.wait()
        _say(f"bestmove {best}")


def _position(words: list[str]) -> ChessPosition:
    start, _, moves = " ".join(words).partition("moves")
    board = chess.Board() if start.strip() == "startpos" else chess.Board(start.removeprefix("fen"))
    if not board.is_valid():
        raise ValueError("the position is not legal")
    position = ChessPosition(board, math.inf)
    for text in moves.split():
        if not (move := position.board.parse_uci(text)):
            raise ValueError("a side cannot pass")
        position = position.after(encode(move, position.board.turn))
    return position


def _seconds(limits: dict[str, int], side: str) -> float:
    if f"{side}time" not in limits:
        return limits.get("movetime", math.inf) / 1000
    clock, moves = limits[f"{side}time"], max(1, limits.get("movestogo", MOVES_LEFT))
    return min(clock / 2, clock / moves + limits.get(f"{side}inc", 0) / 2) / 1000


def _say(text: str) -> None:
    print(f"{text}\n", end="", flush=True)  # one write: two threads speak
