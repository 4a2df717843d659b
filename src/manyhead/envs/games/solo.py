"""An ordinary environment as a game for one, whose result is the episode's return."""

from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import EzPickle
from numpy.random import Generator

from manyhead.envs.backends.backend import read_field
from manyhead.envs.backends.own_state import load_own, save_own
from manyhead.envs.backends.sync import SyncBackend
from manyhead.envs.env import Env
from manyhead.envs.games.game import Game, Position, Rules
from manyhead.envs.spec import Arrays, Spec, nest
from manyhead.errors import EnvError, SettingError

LONGEST_EPISODE = 10_000


def rules_of(env: Env) -> Rules:
    if not isinstance(env.backend, SyncBackend):
        raise SettingError(
            "This algorithm branches from the environment's states, so it needs single "
            "environments in this process: env.backend=copies env.workers=0."
        )
    single = env.backend.envs[0]
    if isinstance(single, Game):
        return single
    if isinstance(single.unwrapped, Game):
        raise SettingError("env.wrappers: self-play uses the game's rules, and would skip them.")
    return Solo(single, env.spec)


class Solo(Rules):
    """A state is restored by the environment's `load_state_dict`, or else is a deep copy."""

    players = 1

    def __init__(self, env: gym.Env, spec: Spec) -> None:
        self.env, self.spec, self.most_moves = env, spec, spec.choices[0]
        self.saves_itself = hasattr(env.unwrapped, "load_state_dict")
        if isinstance(env.unwrapped, EzPickle) and not self.saves_itself:
            raise SettingError(
                "Search must restore the environment's state, which a copy of this one loses. "
                "Give it state_dict() and load_state_dict(state)."
            )

    def start(self, chance: Generator) -> Position:
        env = self.env if self.saves_itself else deepcopy(self.env)
        observation, _ = env.reset(seed=int(chance.integers(2**31)))
        return SoloPosition(self, env, observation, 0.0, 0)

    def keep(self, env: gym.Env) -> Any:
        return save_own(env) if self.saves_itself else env

    def restore(self, kept: Any) -> Any:
        if not self.saves_itself:
            shared = (kept.spec, kept.unwrapped.spec, kept.observation_space, kept.action_space)
            return deepcopy(kept, {id(part): part for part in shared})
        load_own(self.env, deepcopy(kept))
        return self.env


class SoloPosition(Position):
    def __init__(self, rules: Solo, env: gym.Env, observation: Any, total: float, age: int) -> None:
        self.rules, self.kept, self.total, self.age = rules, rules.keep(env), total, age
        self.obs = {
            field.name: read_field(field, observation).astype(field.storage)
            for field in rules.spec.observations
        }
        for name, value in (self.obs | {"reward": np.array(total)}).items():
            if not np.isfinite(value).all():
                raise EnvError(f"Step {age} of an episode: '{name}' holds NaN or infinity.")

    def moves(self) -> list[int]:
        if masks := self.rules.spec.masks:
            return np.flatnonzero(self.obs[masks[0].name]).tolist()
        return list(range(self.rules.most_moves))

    def after(self, move: int, chance: Generator) -> Position:
        env, (field,) = self.rules.restore(self.kept), self.rules.spec.actions
        # Fresh numbers, or search would foresee the very draws of the episode.
        env.unwrapped.np_random = np.random.default_rng(chance.integers(2**63))
        action = np.full(field.shape, field.low[0] + move, field.dtype)[()]
        observation, reward, *ends, _ = env.step(nest((field,), {field.name: action}))
        later = SoloPosition(self.rules, env, observation, self.total + float(reward), self.age + 1)
        if any(ends) or later.age >= LONGEST_EPISODE:
            later.result = later.total
        return later

    def observe(self) -> Arrays:
        return {field.name: self.obs[field.name] for field in self.rules.spec.actor_fields}
