"""PettingZoo's turn-based games for two."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.random import Generator

from manyhead.envs.adapters.pettingzoo import find_member
from manyhead.envs.games.game import BOARD, Game, Position
from manyhead.envs.spec import MASK, Arrays
from manyhead.errors import EnvError, SettingError


class TurnBasedGame(Game):
    """An AEC environment cannot be copied, so a position is a seed and the moves since.

    One simulator serves all positions, and replays a game whenever another is asked for. The result
    is the sign of the difference between the players' rewards.
    """

    def __init__(self, env_id: str, /, **kwargs: Any) -> None:
        make = find_member(env_id, "env")
        is_class = any(cls.__name__ == "AECEnv" for cls in getattr(make, "__mro__", ()))
        if make is None or not (is_class or env_id.partition(":")[2] in ("", "env", "raw_env")):
            raise SettingError(
                f"env.id={env_id} must be a module with `env`, or module:Class for an AECEnv."
            )
        self.env = env = make(**kwargs)
        self.agents = list(env.possible_agents)
        actions = [env.action_space(agent) for agent in self.agents]
        if len(actions) != 2 or actions[0] != actions[1] or type(actions[0]) is not spaces.Discrete:
            raise SettingError(
                f"env.id={env_id}: self-play needs two agents with the same Discrete actions. For "
                "agents that act at the same time, use env=pettingzoo with algo=ppo."
            )
        self.seen = _without_mask(env.observation_space(self.agents[0]))
        self.is_board = isinstance(self.seen, spaces.Box) and len(self.seen.shape) == 3
        self.first_move, self.most_moves = int(actions[0].start), int(actions[0].n)
        self.shown: tuple[int, ...] = ()  # the seed and moves that the simulator has played
        board = self.board(self.seen.sample(), 0)
        super().__init__(spaces.Box(-np.inf, np.inf, board.shape), self.most_moves)

    def board(self, observation: Any, player: int) -> np.ndarray:
        """The observation with its planes first, and then a plane or an entry for the player."""
        if self.is_board:
            planes = np.moveaxis(observation, -1, 0).astype(np.float32)
            return np.concatenate([planes, np.full_like(planes[:1], player)])
        return np.append(np.array(spaces.flatten(self.seen, observation)), player).astype(
            np.float32
        )

    def start(self, chance: Generator) -> Position:
        return TurnBasedPosition(self, (int(chance.integers(2**31)),))

    def play(self, history: tuple[int, ...]) -> None:
        if not self.shown or self.shown != history[: len(self.shown)]:
            self.env.reset(seed=history[0])
            self.shown, self.lead = history[:1], 0.0
        for move in history[len(self.shown) :]:
            self.env.step(self.first_move + move)
            first, second = (self.env.rewards.get(agent, 0) for agent in self.agents)
            self.lead += first - second
        self.shown = history

    def close(self) -> None:
        self.env.close()


class TurnBasedPosition(Position):
    def __init__(self, rules: TurnBasedGame, history: tuple[int, ...]) -> None:
        self.rules, self.history = rules, history
        rules.play(history)
        observation, _, terminated, truncated, info = rules.env.last()
        if terminated or truncated:
            self.result = float(np.sign(rules.lead))
            return
        self.player, mask = rules.agents.index(rules.env.agent_selection), info.get(MASK)
        if isinstance(observation, dict) and MASK in observation:
            mask, observation = observation[MASK], _without_mask(observation)
        self.legal = (
            list(range(rules.most_moves)) if mask is None else np.flatnonzero(mask).tolist()
        )
        if not self.legal:
            raise EnvError(f"'{MASK}' allows no move, but the game has not ended.")
        self.board = rules.board(observation, self.player)

    def moves(self) -> list[int]:
        return self.legal

    def after(self, move: int, chance: Generator) -> Position:
        return TurnBasedPosition(self.rules, (*self.history, int(move)))

    def observe(self) -> Arrays:
        return {BOARD: self.board}


def _without_mask(whole: Any) -> Any:
    """Of a space or of an observation. A single key that is left stands for itself."""
    if not isinstance(whole, dict | spaces.Dict) or MASK not in whole.keys():  # noqa: SIM118
        return whole
    rest = {key: part for key, part in whole.items() if key != MASK}
    return next(iter(rest.values())) if len(rest) == 1 else type(whole)(rest)
