"""A batched tensor simulator with rsl_rl's `VecEnv` interface, as Isaac Lab and mjlab offer."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from inspect import getattr_static
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from manyhead.batch import Tensors, map_values
from manyhead.envs.backends.backend import (
    Backend,
    NotRestorable,
    Outcome,
    called,
    numbers_in,
    to_numpy,
)
from manyhead.envs.backends.info import missing_signal
from manyhead.envs.spec import Arrays, without_keys
from manyhead.errors import EnvError, SettingError

NEEDED = ("num_envs", "num_actions", "get_observations", "step")
ACTOR_GROUPS = ("policy", "actor")  # the second is mjlab's name
ABSENT, PLAIN = object(), object.__setattr__


class DeviceStep(NamedTuple):
    """One step of every copy, in tensors [B, ...] of our own on the simulator's device."""

    next_obs: Tensors
    reward: Tensor
    terminated: Tensor
    truncated: Tensor
    guessed: Tensor  # the episode timed out, and `next_obs` is only a stand-in
    obs: Tensors  # what to act on next
    numbers: Tensors  # the entries of `extras` that have one value for each copy
    log: dict[str, Any]  # `extras["log"]`, which is about all copies together


class RslRlBackend(Backend):
    """The simulator resets in the step that ends an episode, and may lose its last observation.

    Unless `extras["final_obs"]` has it, the observation before it stands in, as in rsl_rl.
    """

    def __init__(self, env: Any, ignored: Collection[str] = ()) -> None:
        for name in (name for name in NEEDED if not hasattr(env, name)):
            raise SettingError(f"{type(env).__name__} has no {name}, which rsl_rl's VecEnv needs.")
        self.env, self.count = env, int(env.num_envs)
        groups = _groups(env.get_observations())
        boxes: Any = {
            name: spaces.Box(-np.inf, np.inf, rows.shape[1:]) for name, rows in groups.items()
        }
        self.observation_space = without_keys(spaces.Dict(boxes), ignored)
        self.shapes = {name: groups[name].shape for name in self.observation_space}
        self.action_space = spaces.Box(-np.inf, np.inf, (int(env.num_actions),))
        self.device = next(iter(groups.values())).device
        self.signals: Sequence[str] = ()
        self.attributes: dict[str, Any] = {}

    @property
    def privileged(self) -> tuple[str, ...]:
        """Every group but the actor's."""
        seen = next((name for name in ACTOR_GROUPS if name in self.shapes), None)
        if seen is None:
            raise SettingError(
                f"No observation group is called 'policy'. They are: {', '.join(self.shapes)}. "
                "List those that the actor must not see in env.privileged."
            )
        return tuple(name for name in self.shapes if name != seen)

    def _read(self, observation: Any) -> Tensors:
        groups = _groups(observation)
        for name, shape in self.shapes.items():
            if name not in groups or groups[name].shape != shape or shape[0] != self.count:
                raise EnvError(f"The group '{name}' must be [num_envs, ...], and keep its shape.")
        return {name: groups[name].to(torch.float32, copy=True) for name in self.shapes}

    def reset(self, seed: int) -> Arrays:
        """A simulator with no `reset` method goes on from where it is."""
        if callable(getattr(self.env, "seed", None)):
            self.env.seed(seed >> 1)
        if hasattr(self.env, "reset"):
            self.env.reset()
        self.obs = self._read(self.env.get_observations())
        self.sums: Arrays = {}
        return _arrays(self.obs)

    def step_on_device(self, action: Tensor) -> DeviceStep:
        """Never waits for the device."""
        result = self.env.step(action.to(self.device, copy=True))
        if not (isinstance(result, tuple) and len(result) == 4 and isinstance(result[3], Mapping)):
            raise EnvError("step() must return (observations, rewards, dones, extras).")
        observation, reward, done, extras = result
        before, self.obs = self.obs, self._read(observation)
        done = self._column(done, "dones", torch.bool)
        cut = done & self._column(extras.get("time_outs", done & False), "time_outs", torch.bool)
        is_known = extras.get("final_obs") is not None
        last = self._read(extras["final_obs"]) if is_known else before
        next_obs = {
            name: torch.where(done.view(-1, *[1] * (rows.ndim - 1)), last[name], rows)
            for name, rows in self.obs.items()
        }
        numbers = {
            key: value.to(torch.float32, copy=True)
            for key, value in extras.items()
            if key != "time_outs" and torch.is_tensor(value) and value.shape == (self.count,)
        }
        for name in (name for name in self.signals if name not in numbers):
            raise missing_signal(name, numbers)
        log = {
            str(key).lstrip("/"): value.float().mean() if torch.is_tensor(value) else value
            for key, value in (extras.get("log") or {}).items()
            if torch.is_tensor(value) or isinstance(value, int | float | np.number)
        }
        flags = done & ~cut, cut, cut & (not is_known)
        reward = self._column(reward, "rewards", torch.float32)
        return DeviceStep(next_obs, reward, *flags, self.obs, numbers, log)

    def _column(self, values: Any, name: str, kind: torch.dtype) -> Tensor:
        if not torch.is_tensor(values) or values.numel() != self.count:
            raise EnvError(f"`{name}` must be a tensor with one value for each of the copies.")
        return values.reshape(self.count).to(self.device, kind, copy=True)

    def step(self, actions: Arrays) -> Outcome:
        """Through the host, for evaluation and for algorithms that collect in their own way."""
        step = self.step_on_device(torch.from_numpy(actions["action"]))
        reward, terminated, truncated = map(to_numpy, step[1:4])
        numbers, infos, sums = _arrays(step.numbers), {}, {}
        self.sums |= {k: self.sums.get(k, 0) + v.astype(float) for k, v in numbers.items()}
        for copy in np.flatnonzero(terminated | truncated).tolist():
            last = step.log | {name: values[copy] for name, values in numbers.items()}
            infos[copy] = numbers_in(last)
            sums[copy] = {name: float(totals[copy]) for name, totals in self.sums.items()}
            for totals in self.sums.values():
                totals[copy] = 0
        signals = {name: numbers[name] for name in self.signals}
        rest = terminated, truncated, np.ones(self.count, bool), _arrays(step.obs), infos, sums
        return Outcome(_arrays(step.next_obs), reward.astype(float), *rest, signals)

    def state_dict(self) -> dict[str, Any] | None:
        if not hasattr(self.env, "load_state_dict"):
            return None
        own = deepcopy(self.env.state_dict())
        return {"own": own, "obs": self.obs, "sums": self.sums, "attributes": self.attributes}

    def load_state_dict(self, state: dict[str, Any] | None) -> None:
        if state is None:
            raise NotRestorable("it is a batched simulator without a load_state_dict method")
        for name, value in state["attributes"].items():
            self.set(name, value)
        self.env.load_state_dict(state["own"])
        self.obs, self.sums = map_values(lambda t: t.to(self.device), state["obs"]), state["sums"]

    def watch(self, names: Sequence[str]) -> None:
        self.signals = names

    def call(self, name: str, arguments: Sequence[Any], options: Mapping[str, Any]) -> list[Any]:
        return [called(getattr(self._owner_of(name), name), arguments, options)]

    def set(self, name: str, value: Any) -> None:
        owner = self._owner_of(name)
        if getattr_static(owner, name, ABSENT) is ABSENT and type(owner).__setattr__ is PLAIN:
            raise SettingError(
                f"{type(owner).__name__} reads '{name}' from another object, so setting it would "
                "have no effect. Make that object the wrapper's attribute `env` or `unwrapped`."
            )
        setattr(owner, name, deepcopy(value))
        self.attributes[name] = value

    def _owner_of(self, name: str) -> Any:
        """A wrapper may pass reads on with `__getattr__`, but a write would stay in the wrapper."""
        layers = [self.env]
        for link in ("env", "unwrapped"):
            while all((inner := getattr(layers[-1], link, self.env)) is not e for e in layers):
                layers.append(inner)
        holders = (each for each in layers if getattr_static(each, name, ABSENT) is not ABSENT)
        for owner in chain(holders, (each for each in reversed(layers) if hasattr(each, name))):
            return owner
        raise SettingError(f"The simulator has no attribute '{name}'.")

    def close(self) -> None:
        getattr(self.env, "close", lambda: None)()


def _groups(observation: Any) -> Tensors:
    """From a TensorDict or a dict. A bare tensor is the group `policy`."""
    if torch.is_tensor(observation):
        return {"policy": observation}
    if not hasattr(observation, "items") or not all(map(torch.is_tensor, observation.values())):
        raise EnvError(
            "The observations must be a TensorDict or a dict, with a tensor for each group."
        )
    return dict(observation.items())


def _arrays(tensors: Tensors) -> Arrays:
    return {name: to_numpy(tensor) for name, tensor in tensors.items()}
