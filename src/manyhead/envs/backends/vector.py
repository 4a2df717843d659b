"""A Gymnasium vector environment, in NumPy or torch, in any autoreset mode."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv

from manyhead.envs.backends.backend import (
    Backend,
    NotRestorable,
    Outcome,
    numbers_in,
    read_field,
    to_numpy,
)
from manyhead.envs.spec import Arrays, Spec, nest
from manyhead.errors import EnvError


class VectorBackend(Backend):
    """It is restorable if the environment has `state_dict` and `load_state_dict` methods."""

    def __init__(self, env: VectorEnv) -> None:
        self.env: Any = env
        self.count = env.num_envs
        self.observation_space = env.single_observation_space
        self.action_space = env.single_action_space
        self.spec = Spec.of(self.observation_space, self.action_space)
        self.mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))

    def reset(self, seed: int) -> Arrays:
        observation, _ = self.env.reset(seed=seed >> 2)  # leaves room for seed + copy in a C int
        obs = self._read(observation)
        example = self.spec.observations[0].pick(observation)
        self.device = example.device if torch.is_tensor(example) else None
        self.resetting = np.zeros(self.count, bool)
        return obs

    def step(self, actions: Arrays) -> Outcome:
        action = nest(self.spec.actions, {name: self._send(a) for name, a in actions.items()})
        observation, reward, terminated, truncated, info = self.env.step(action)
        valid = ~self.resetting
        reward = np.where(valid, to_numpy(reward).reshape(self.count), 0).astype(float)
        terminated, truncated = (
            to_numpy(flags).reshape(self.count).astype(bool) & valid
            for flags in (terminated, truncated)
        )
        done = terminated | truncated
        obs = next_obs = self._read(observation)
        ended = np.flatnonzero(done).tolist()
        if self.mode == AutoresetMode.NEXT_STEP:
            self.resetting = done
        elif ended and self.mode == AutoresetMode.SAME_STEP:
            next_obs = self._final_obs(obs, info, ended)
            info = info.get("final_info", info)
        infos = {copy: numbers_in(_info_of(info, copy, self.count)) for copy in ended}
        if ended and self.mode == AutoresetMode.DISABLED:
            obs = self._read(self.env.reset(options={"reset_mask": self._send(done)})[0])
        return Outcome(next_obs, reward, terminated, truncated, valid, obs, infos)

    def _send(self, array: np.ndarray) -> Any:
        return array.copy() if self.device is None else torch.tensor(array, device=self.device)

    def _read(self, observation: Any) -> Arrays:
        return {
            field.name: read_field(field, observation, (self.count,)).astype(field.storage)
            for field in self.spec.observations
        }

    def _final_obs(self, obs: Arrays, info: Mapping[str, Any], ended: list[int]) -> Arrays:
        if "final_obs" not in info:
            raise EnvError("In SAME_STEP mode, info['final_obs'] must hold the last observation.")
        final = info["final_obs"]
        one_by_one = isinstance(final, list) or getattr(final, "dtype", None) == np.dtype(object)
        next_obs = {name: array.copy() for name, array in obs.items()}
        for field in self.spec.observations:
            next_obs[field.name][ended] = (
                [read_field(field, final[copy]) for copy in ended]
                if one_by_one
                else read_field(field, final, (self.count,))[ended]
            )
        return next_obs

    def state_dict(self) -> dict[str, Any] | None:
        if not hasattr(self.env.unwrapped, "load_state_dict"):
            return None
        return {
            "own": deepcopy(self.env.unwrapped.state_dict()),
            "generator": self.env.unwrapped.np_random.bit_generator.state,
            "resetting": self.resetting,
        }

    def load_state_dict(self, state: dict[str, Any] | None) -> None:
        if state is None:
            raise NotRestorable("it is a vector environment without a load_state_dict method")
        self.reset(0)
        self.env.unwrapped.load_state_dict(state["own"])
        self.env.unwrapped.np_random.bit_generator.state = state["generator"]
        self.resetting = state["resetting"]

    def offered(self, name: str) -> Any:
        return getattr(self.env, name, None)

    def render(self) -> Any:
        with suppress(NotImplementedError):
            pictures = self.env.render()
            return None if pictures is None else to_numpy(pictures[0])
        return None

    def close(self) -> None:
        self.env.close()


def _info_of(info: Mapping[str, Any], copy: int, count: int) -> dict[str, Any]:
    """One copy's part of a batched info, in which `_key` marks the copies that have `key`."""
    own = {}
    for key, value in info.items():
        if str(key).startswith("_") or (f"_{key}" in info and not info[f"_{key}"][copy]):
            continue
        if isinstance(value, Mapping):
            own[key] = _info_of(value, copy, count)
        else:
            own[key] = value[copy] if getattr(value, "shape", ())[:1] == (count,) else value
    return own
