"""What search and self-play need of a game, and its face as a Gymnasium environment."""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.random import Generator

from manyhead.envs.spec import MASK, Arrays

BOARD = "board"


class Position(ABC):
    """Never changes. Chance has already been played, so someone is to move or the game is over."""

    player: int = 0  # to move: 0 or 1
    result: float | None = None  # player 0's, once it is over; between two players, in [-1, 1]
    total: float = 0.0  # paid so far, where that comes before the end

    @abstractmethod
    def moves(self) -> list[int]:
        """The legal actions, counted from 0."""

    @abstractmethod
    def after(self, move: int, chance: Generator) -> "Position": ...

    @abstractmethod
    def observe(self) -> Arrays:
        """What the player to move sees, by field, without the mask."""

    def describe(self, player: int) -> str:
        """What `player` may see, for a person."""
        return str(self.observe())

    def name_of(self, move: int) -> str:
        return str(move)


class Rules(ABC):
    players = 2
    most_moves: int  # that can be legal at once
    hides_information = False

    @abstractmethod
    def start(self, chance: Generator) -> Position: ...


class Game(gym.Env, Rules):
    """A zero-sum game for two. As an environment: a random side, against uniform play."""

    def __init__(self, board: spaces.Box, move_count: int) -> None:
        self.board_space, self.move_count = board, move_count
        self.observation_space = spaces.Dict({BOARD: board, MASK: spaces.MultiBinary(move_count)})
        self.action_space = spaces.Discrete(move_count)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        while True:  # the opponent might end the game with its first move
            self.side = int(self.np_random.integers(2))
            self._let_opponent_play(self.start(self.np_random))
            if self.position.result is None:
                return self._observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._let_opponent_play(self.position.after(int(action), self.np_random))
        result = self.position.result
        return self._observe(), signed(result or 0.0, self.side), result is not None, False, {}

    def _let_opponent_play(self, position: Position) -> None:
        while position.result is None and position.player != self.side:
            position = position.after(uniform_move(position, self.np_random), self.np_random)
        self.position = position

    def _observe(self) -> Arrays:
        mask = np.zeros(self.move_count, np.int8)
        if self.position.result is not None:
            return {BOARD: np.zeros(self.board_space.shape, self.board_space.dtype), MASK: mask}
        mask[self.position.moves()] = 1
        return self.position.observe() | {MASK: mask}


def signed(result: float, player: int) -> float:
    """Player 0's result as that of `player`."""
    return 0.0 - result if player else result


def uniform_move(position: Position, chance: Generator) -> int:
    moves = position.moves()
    return moves[chance.integers(len(moves))]
