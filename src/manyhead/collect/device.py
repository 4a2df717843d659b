"""Running a policy in a tensor simulator, with no copy to the host in a step."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from manyhead.batch import GUESSED, Batch, Tensors, map_values
from manyhead.collect.local import LocalCollector
from manyhead.envs.backends.rsl_rl import RslRlBackend
from manyhead.envs.env import Episode
from manyhead.errors import EnvError
from manyhead.pieces.policy import STORED, Mode


class DeviceCollector(LocalCollector):
    """It checks for NaN and counts episodes once in each call, after the last step."""

    @torch.no_grad()
    def collect(self, steps: int, mode: Mode = "explore") -> tuple[Batch, list[Episode]]:
        env, act, device = self.env, self.acts[mode], self.policy.risk.device
        backend = env.backend
        assert isinstance(backend, RslRlBackend)
        self.actuator["codec"].to(device)

        def here(tensors: Tensors) -> Tensors:
            return map_values(lambda tensor: tensor.to(device), tensors)

        state, obs, first = (
            here(self.state),
            here(backend.obs),
            torch.tensor(env.first, device=device),
        )
        rows, logs = [], defaultdict[str, list[Any]](list)
        for _ in range(steps):
            state = state and self.policy.renew(state, first, self.tick)
            action, decoded, extras, changes = act(obs, first, state)
            extras |= {name: state[name] for name in STORED if name in state}
            step = backend.step_on_device(decoded["action"])
            reward, terminated, truncated, guessed = (part.to(device) for part in step[1:5])
            state = state | changes
            if self.policy.needs_reward:
                state |= self.policy.rewarded(state, reward)
            flags = terminated, truncated, first, torch.ones_like(first)
            noted = extras | {GUESSED: guessed}, here(step.numbers)
            rows.append(Batch(obs, action, reward, here(step.next_obs), *flags, *noted))
            for name, value in step.log.items():
                logs[name].append(value)
            obs, first, self.tick = here(step.obs), terminated | truncated, self.tick + 1
        self.state = state
        batch = _stacked(rows)
        env.steps += steps
        _require_finite(batch, env.steps)
        env.obs = {name: rows.numpy(force=True) for name, rows in obs.items()}
        env.first = first.numpy(force=True)
        episodes = self._episodes(batch, backend.sums, _finite_means(logs))
        for name in batch.signals.keys() - env.signals:
            del batch.signals[name]
        if env.reward_clip is not None:
            batch.reward.clamp_(-env.reward_clip, env.reward_clip)
        return batch, episodes

    def _episodes(self, batch: Batch, sums: dict[str, Any], log: dict[str, float]) -> list[Episode]:
        """Each gets the iteration's means of `extras["log"]`, which is about all copies."""
        env, episodes = self.env, []
        numbers = {name: values.numpy(force=True) for name, values in batch.signals.items()}
        reward, done = batch.reward.numpy(force=True), batch.done.numpy(force=True)
        for time, ends in enumerate(done):
            env.returns += reward[time]
            env.lengths += 1
            sums |= {k: sums.get(k, 0) + v[time].astype(float) for k, v in numbers.items()}
            for copy in np.flatnonzero(ends).tolist():
                last = {name: float(values[time, copy]) for name, values in numbers.items()}
                info = log | {name: value for name, value in last.items() if math.isfinite(value)}
                own = {name: float(totals[copy]) for name, totals in sums.items()}
                episodes.append(
                    Episode(copy, float(env.returns[copy]), int(env.lengths[copy]), info, own)
                )
            for totals in (env.returns, env.lengths, *sums.values()):
                totals[ends] = 0
        return episodes


def _finite_means(logs: dict[str, list[Any]]) -> dict[str, float]:
    """A simulator logs NaN for a mean over no episodes, so such steps are left out."""
    means = {}
    for name, values in logs.items():
        tensors = [value for value in values if torch.is_tensor(value)]
        numbers = torch.stack(tensors).tolist() if tensors else []
        numbers += [float(value) for value in values if not torch.is_tensor(value)]
        if finite := list(filter(math.isfinite, numbers)):
            means[name] = sum(finite) / len(finite)
    return means


def _stacked(rows: list[Batch]) -> Batch:
    """A number that some steps' `extras` lack counts as 0 there."""
    for name in dict.fromkeys(name for row in rows for name in row.signals):
        for row in (row for row in rows if name not in row.signals):
            row.signals[name] = torch.zeros_like(row.reward)
    return Batch.stacked(rows)


def _require_finite(batch: Batch, steps: int) -> None:
    parts: dict[str, Tensor] = {f"observation '{k}'": v for k, v in batch.next_obs.items()}
    parts |= {f"observation '{k}' after a reset": v for k, v in batch.obs.items()}
    parts |= {"the reward": batch.reward, "the policy's action": batch.action}
    if torch.stack([values.sum() for values in parts.values()]).isfinite().all():
        return
    bad = {what: (~values.isfinite()).nonzero()[:1].tolist() for what, values in parts.items()}
    for (time, copy, *_), what in sorted((at[0], what) for what, at in bad.items() if at):
        raise EnvError(
            f"Copy {copy}, step {steps - len(batch.reward) + time + 1}: {what} is not finite."
        )
