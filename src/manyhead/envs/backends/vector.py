"""A Gymnasium vector environment, in NumPy or torch, in any autoreset mode."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv, VectorWrapper

from manyhead.envs.backends import contract
from manyhead.envs.backends.backend import (
    Backend,
    NotRestorable,
    Outcome,
    called,
    numbers_in,
    read_field,
    to_numpy,
)
from manyhead.envs.backends.info import missing_signal
from manyhead.envs.backends.own_state import load_own, save_own
from manyhead.envs.spec import Arrays, Spec, nest, without_keys
from manyhead.errors import EnvError, SettingError

OF_COPIES = (SyncVectorEnv, AsyncVectorEnv)  # those that hold ordinary environments


class VectorBackend(Backend):
    """It is restorable if the environment has `state_dict` and `load_state_dict` methods."""

    def __init__(
        self, env: VectorEnv, autoreset: str | None = None, ignored: Collection[str] = ()
    ) -> None:
        contract.require_spaces(env, "single_")
        self.env: Any = env
        self.count = env.num_envs
        self.fps = (getattr(env, "metadata", None) or {}).get("render_fps", self.fps)
        self.observation_space = without_keys(env.single_observation_space, ignored)
        self.action_space = env.single_action_space
        self.spec = Spec.of(self.observation_space, self.action_space)
        self.mode = _mode_of(env, autoreset)
        self.signals: Sequence[str] = ()
        self.attributes: dict[str, Any] = {}  # that were changed by `set`

    def reset(self, seed: int) -> Arrays:
        observation = contract.seeded_reset(self.env, seed >> 2)  # seed + copy must fit a C int
        obs = self._read(observation)
        example = self.spec.observations[0].pick(observation)
        self.device = example.device if torch.is_tensor(example) else None
        self.resetting = np.zeros(self.count, bool)
        self.sums: Arrays = {}
        return obs

    def step(self, actions: Arrays) -> Outcome:
        action = nest(self.spec.actions, {name: self._send(a) for name, a in actions.items()})
        observation, reward, terminated, truncated, info = contract.five_values(
            self.env.step(action)
        )
        valid = ~self.resetting
        reward = np.where(valid, contract.rewards_of(reward, self.count), 0)
        terminated = contract.flags_of(terminated, "terminated", self.count) & valid
        truncated = contract.flags_of(truncated, "truncated", self.count) & valid
        done = terminated | truncated
        obs = next_obs = self._read(observation)
        ended = np.flatnonzero(done).tolist()
        columns = _columns_of(info, self.count)
        if self.mode == AutoresetMode.NEXT_STEP:
            self.resetting = done
        elif ended and self.mode == AutoresetMode.SAME_STEP:
            next_obs = self._final_obs(obs, info, ended)
            if "final_info" in info:  # where an episode ended, `info` itself is from the reset
                info, later = _batched(info["final_info"], self.count), columns
                columns = _columns_of(info, self.count)
                for name in later.keys() | columns.keys():
                    columns[name] = np.where(
                        done, columns.get(name, np.nan), later.get(name, np.nan)
                    )
        infos = {copy: numbers_in(_info_of(info, copy, self.count)) for copy in ended}
        if ended and self.mode == AutoresetMode.DISABLED:
            obs = self._read(self.env.reset(options={"reset_mask": self._send(done)})[0])
        noted = self._episode_sums(columns, valid, ended), self._signals_in(columns, valid)
        return Outcome(next_obs, reward, terminated, truncated, valid, obs, infos, *noted)

    def _episode_sums(
        self, columns: Arrays, valid: np.ndarray, ended: list[int]
    ) -> dict[int, dict[str, float]]:
        for name, column in columns.items():
            self.sums[name] = self.sums.get(name, 0) + np.where(
                valid & (column == column), column, 0
            )
        sums = {copy: numbers_in({k: v[copy] for k, v in self.sums.items()}) for copy in ended}
        for totals in self.sums.values():
            totals[ended] = 0
        return sums

    def _signals_in(self, columns: Arrays, valid: np.ndarray) -> Arrays:
        signals = {name: np.where(valid, columns.get(name, np.nan), 0) for name in self.signals}
        for name, values in signals.items():
            if not np.isfinite(values).all():
                raise missing_signal(name, {k: v for k, v in columns.items() if k != name})
        return signals

    def _send(self, array: np.ndarray) -> Any:
        return array.copy() if self.device is None else torch.tensor(array, device=self.device)

    def _read(self, observation: Any) -> Arrays:
        return {
            field.name: read_field(field, observation, (self.count,)).astype(field.storage)
            for field in self.spec.observations
        }

    def _final_obs(self, obs: Arrays, info: Mapping[str, Any], ended: list[int]) -> Arrays:
        final = info.get("final_obs", info.get("final_observation"))
        one_by_one = isinstance(final, list) or getattr(final, "dtype", None) == np.dtype(object)
        if final is None or one_by_one and len(final) != self.count:
            raise EnvError(
                "In SAME_STEP mode, info['final_obs'] must hold the last observation of each copy. "
                "For a simulator that has none, use env=rsl_rl."
            )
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
        saved = save_own(self.env)
        return {
            "own": saved.pop("state"),
            **saved,
            "resetting": self.resetting,
            "sums": deepcopy(self.sums),
            "attributes": dict(self.attributes),
        }

    def load_state_dict(self, state: dict[str, Any] | None) -> None:
        if state is None:
            raise NotRestorable("it is a vector environment without a load_state_dict method")
        for name, value in state.get("attributes", {}).items():
            self.set(name, value)
        self.reset(0)
        load_own(self.env, state | {"state": state["own"]})
        self.resetting, self.sums = state["resetting"], deepcopy(state.get("sums", {}))

    def watch(self, names: Sequence[str]) -> None:
        self.signals = names

    def call(self, name: str, arguments: Sequence[Any], options: Mapping[str, Any]) -> list[Any]:
        if self._is_in_copies(name):
            return list(self.env.unwrapped.call(name, *arguments, **options))
        return [called(getattr(self._owner_of(name), name), arguments, options)]

    def set(self, name: str, value: Any) -> None:
        if self._is_in_copies(name):
            self.env.unwrapped.set_attr(name, [deepcopy(value) for _ in range(self.count)])
        else:
            setattr(self._owner_of(name), name, deepcopy(value))
        self.attributes[name] = value

    def _is_in_copies(self, name: str) -> bool:
        inner = self.env.unwrapped
        return isinstance(inner, OF_COPIES) and all(inner.call("has_wrapper_attr", name))

    def _owner_of(self, name: str) -> Any:
        """The outermost wrapper that has the attribute, or else the environment itself."""
        env = self.env
        while not hasattr(env, name):
            if not isinstance(env, VectorWrapper):
                raise SettingError(
                    f"The vector environment has no attribute '{name}'. To reach the "
                    "attributes of a Gymnasium task, add env.backend=copies."
                )
            env = env.env
        return env

    def offered(self, name: str) -> Any:
        return getattr(self.env, name, None)

    def render(self) -> Any:
        with suppress(NotImplementedError):
            pictures = self.env.render()
            return None if pictures is None else to_numpy(pictures[0])
        return None

    def close(self) -> None:
        self.env.close()


def _mode_of(env: VectorEnv, stated: str | None) -> AutoresetMode:
    """`stated` is env.autoreset. A wrong guess would drop or add a step in every episode."""
    declared = (getattr(env, "metadata", None) or {}).get("autoreset_mode")
    if declared is None and stated is None:
        raise SettingError(
            f"The metadata of {type(env).__name__} does not say when it resets. Set "
            "env.autoreset=same_step if the step that ends an episode returns the next one's first "
            "observation, as in ManiSkill, or env.autoreset=next_step if the step after it does."
        )
    wanted = AutoresetMode.__members__.get(str(stated).upper())
    mode = wanted or AutoresetMode.NEXT_STEP if declared is None else AutoresetMode(declared)
    if wanted not in (None, mode):
        raise SettingError(f"env.autoreset={stated}, but the metadata says {mode.name.lower()}.")
    return mode


def _batched(info: Any, count: int) -> Mapping[str, Any]:
    """Older vector environments give `final_info` as one dict for each copy, or None."""
    if isinstance(info, Mapping):
        return info
    if not isinstance(info, list | tuple | np.ndarray) or len(info) != count:
        raise EnvError("info['final_info'] must be a dict, or have one dict for each copy.")
    each = [numbers_in(part) if isinstance(part, Mapping) else {} for part in info]
    names = dict.fromkeys(name for part in each for name in part)
    return {name: np.array([part.get(name, np.nan) for part in each]) for name in names}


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


def _columns_of(info: Mapping[str, Any], count: int, prefix: str = "") -> Arrays:
    """The numbers of a batched info as arrays [count], with NaN for a copy that lacks one."""
    columns: Arrays = {}
    for key, value in info.items():
        if str(key).startswith(("_", "final_obs", "final_info")):
            continue
        if isinstance(value, Mapping):
            columns |= _columns_of(value, count, f"{prefix}{key}/")
        elif getattr(value, "shape", None) in ((count,), (count, 1)):
            array = to_numpy(value).reshape(count)
            if array.dtype.kind in "biuf":
                present = to_numpy(info.get(f"_{key}", True))
                columns[f"{prefix}{key}"] = np.where(present, array.astype(float), np.nan)
    return columns
