"""OpenSpiel's turn-based, zero-sum games for two."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.random import Generator

from manyhead.envs.games.game import BOARD, Game, Position
from manyhead.envs.spec import Arrays
from manyhead.errors import SettingError, did_you_mean
from manyhead.extras import require_extra


class OpenSpiel(Game):
    """The board is OpenSpiel's tensor, then a plane or an entry that tells whose move it is."""

    def __init__(self, name: str, /, **parameters: Any) -> None:
        require_extra("games")
        import pyspiel

        if name not in (names := pyspiel.registered_names()):
            raise SettingError(f"OpenSpiel has no game '{name}'. {did_you_mean(name, names)}")
        try:
            self.game = game = pyspiel.load_game(name, parameters)
        except pyspiel.SpielError as error:
            raise SettingError(f"env.kwargs: {error}") from None
        kind, kinds = game.get_type(), pyspiel.GameType
        self.hides_information = kind.information != kinds.Information.PERFECT_INFORMATION
        self.recalls = self.hides_information and kind.provides_information_state_tensor
        needs = {
            "is not for two players": game.num_players() == 2,
            "is not played in turns": kind.dynamics == kinds.Dynamics.SEQUENTIAL,
            "is not zero-sum": kind.utility == kinds.Utility.ZERO_SUM,
            "draws its own random numbers": kind.chance_mode != kinds.ChanceMode.SAMPLED_STOCHASTIC,
            "offers no tensor to observe": self.recalls or kind.provides_observation_tensor,
        }
        if faults := [fault for fault, holds in needs.items() if not holds]:
            raise SettingError(f"env.id={name} {' and '.join(faults)}.")
        shape = (
            game.information_state_tensor_shape()
            if self.recalls
            else game.observation_tensor_shape()
        )
        self.size, self.stake = int(np.prod(shape)), game.max_utility()
        shape = (shape[0] + 1, *shape[1:]) if len(shape) == 3 else (self.size + 1,)
        self.most_moves = game.num_distinct_actions()
        super().__init__(spaces.Box(-np.inf, np.inf, shape), self.most_moves)

    def start(self, chance: Generator) -> Position:
        return OpenSpielPosition(self, self.game.new_initial_state(), chance)


class OpenSpielPosition(Position):
    def __init__(self, rules: OpenSpiel, state: Any, chance: Generator) -> None:
        while state.is_chance_node():
            outcomes, odds = zip(*state.chance_outcomes(), strict=True)
            drawn = np.searchsorted(np.cumsum(odds[:-1]), chance.random(), "right")
            state.apply_action(outcomes[drawn])
        self.rules, self.state = rules, state
        if state.is_terminal():
            self.result = state.returns()[0] / rules.stake
        else:
            self.player = state.current_player()

    def moves(self) -> list[int]:
        return self.state.legal_actions()

    def after(self, move: int, chance: Generator) -> Position:
        return OpenSpielPosition(self.rules, self.state.child(move), chance)

    def observe(self) -> Arrays:
        rules, state = self.rules, self.state
        board = np.full(rules.board_space.shape, self.player, np.float32)
        seen = state.information_state_tensor() if rules.recalls else state.observation_tensor()
        board.reshape(-1)[: rules.size] = seen
        return {BOARD: board}

    def describe(self, player: int) -> str:
        if self.result is not None or not self.rules.hides_information:
            return str(self.state)
        if self.rules.game.get_type().provides_information_state_string:
            return str(self.state.information_state_string(player))
        return str(self.state.observation_string(player))

    def name_of(self, move: int) -> str:
        return str(self.state.action_to_string(move))
