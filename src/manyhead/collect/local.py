"""Running a policy in this process."""

from copy import deepcopy
from functools import partial
from typing import Any, get_args

import numpy as np
import torch
from torch import Tensor, nn

from manyhead.batch import Batch, Tensors, map_values
from manyhead.envs.env import Env, Episode
from manyhead.envs.spec import Arrays
from manyhead.graphs.graph import Graph, Value
from manyhead.pieces.policy import STORED, Mode, Policy

FLAGS = ("terminated", "truncated", "first", "valid")


class LocalCollector:
    """Episodes, memory and held noise all carry on from one call to the next."""

    def __init__(self, env: Env, policy: Policy, seed: int) -> None:
        self.env, self.policy = env, policy
        self.actuator = nn.ModuleDict({"policy": policy, "codec": deepcopy(env.codec)})
        self.acts = {
            mode: Graph(partial(self._act, mode), self.actuator) for mode in get_args(Mode)
        }
        self.graphs = [self.acts["explore"]]  # the ones worth compiling
        self.state, self.tick = policy.initial(env.count), 0
        env.reset(seed)

    def _act(self, mode: Mode, obs: Tensors, first: Tensor, state: Tensors) -> tuple[Value, ...]:
        action, extras, changes = self.policy.act(obs, first, state, mode)
        return action, self.actuator["codec"](action), extras, changes

    @torch.no_grad()
    def collect(self, steps: int, mode: Mode = "explore") -> tuple[Batch, list[Episode]]:
        env, act, device = self.env, self.acts[mode], self.policy.risk.device
        if device.type != "cpu":
            self.actuator["codec"].to(device)
        wrap = torch.from_numpy if device.type == "cpu" else partial(torch.tensor, device=device)
        state = map_values(lambda tensor: tensor.to(device), self.state)
        obs, next_obs = self._empty_obs(steps), self._empty_obs(steps)
        columns = env.spec.continuous_size + len(env.spec.choices)
        actions = np.empty((steps, env.count, columns), np.float32)
        reward = np.empty((steps, env.count), np.float32)
        terminated, truncated, first, valid = np.empty((len(FLAGS), steps, env.count), bool)
        signals = {name: np.empty((steps, env.count), np.float32) for name in env.signals}
        noted: dict[str, list[Tensor]] = {}
        episodes, needs_reward = [], self.policy.needs_reward
        for time in range(steps):
            first[time], is_first, seen = env.first, wrap(env.first), {}
            for name, array in env.obs.items():
                obs[name][time], seen[name] = array, wrap(array)
            if state:
                state = self.policy.renew(state, is_first, self.tick)
            action, decoded, extras, changes = act(seen, is_first, state)
            if state:
                extras |= {name: state[name] for name in STORED if name in state}
                state |= changes
            for name, extra in extras.items():
                noted.setdefault(name, []).append(extra)
            actions[time] = action = action.numpy(force=True)
            outcome, ended = env.step_decoded(action, decoded)
            if needs_reward:
                state |= self.policy.rewarded(state, outcome.reward)
            for name, array in outcome.next_obs.items():
                next_obs[name][time] = array
            for name, array in outcome.signals.items():
                signals[name][time] = array
            reward[time], valid[time] = outcome.reward, outcome.valid
            terminated[time], truncated[time] = outcome.terminated, outcome.truncated
            episodes += ended
            self.tick += 1
        self.state = state
        flags = dict(zip(FLAGS, (terminated, truncated, first, valid), strict=True))
        batch = Batch(
            obs=tensors(obs, device),
            next_obs=tensors(next_obs, device),
            extras={name: torch.stack(values) for name, values in noted.items()},
            signals=tensors(signals, device),
            **tensors(flags | {"reward": reward, "action": actions}, device),
        )
        return batch, episodes

    def _empty_obs(self, steps: int) -> Arrays:
        return {
            name: np.empty((steps, *array.shape), array.dtype)
            for name, array in self.env.obs.items()
        }

    def state_dict(self) -> dict[str, Any]:
        return {"env": self.env.state_dict(), "policy": self.state, "tick": self.tick}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.env.load_state_dict(saved["env"])
        self.state, self.tick = map_values(torch.clone, saved["policy"]), saved["tick"]


def tensors(arrays: Arrays, device: torch.device) -> Tensors:
    wrapped = {name: torch.from_numpy(array) for name, array in arrays.items()}
    return wrapped if device.type == "cpu" else map_values(lambda rows: rows.to(device), wrapped)
