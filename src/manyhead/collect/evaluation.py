"""Measuring a policy on episodes of its own."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from manyhead.collect.local import tensors
from manyhead.envs.env import Env, Episode
from manyhead.pieces.policy import Mode, Policy
from manyhead.streams import RandomStream, derive_seed


@dataclass(frozen=True)
class Evaluation:
    episodes: list[Episode]
    cut: int  # how many of them the step limit ended

    @property
    def returns(self) -> list[float]:
        return [episode.total_reward for episode in self.episodes]


Evaluator = Callable[..., Evaluation]  # called as `evaluate` is


@torch.no_grad()
def evaluate(
    policy: Policy,
    env: Env,
    episodes: int,
    seed: int,
    max_steps: int,
    mode: Mode = "best",
    watch: Callable[[], object] = lambda: None,
) -> Evaluation:
    """Each copy plays a fixed quota, so that short episodes are not favoured.

    A copy whose episode reaches `max_steps` stops there; the rest of its quota is played after a
    reset of all copies. `watch` is called before each step.
    """
    device = policy.risk.device
    quota = (episodes + np.arange(env.count)[::-1]) // env.count
    played: list[Episode] = []
    cut = attempt = 0
    with RandomStream(seed, "evaluation").active(device):
        while quota.any():
            env.reset(derive_seed(seed, f"evaluation {attempt}"))
            state, playing, tick = policy.initial(env.count), quota > 0, 0
            while playing.any():
                watch()
                first = torch.from_numpy(env.first).to(device)
                if mode == "explore":
                    state |= policy.exploration.renew(state, first, tick)
                action, _, changes = policy.act(tensors(env.obs, device), first, state, mode)
                outcome, ended = env.step(action)
                state |= changes | policy.rewarded(changes, outcome.reward)
                ended = [episode for episode in ended if playing[episode.copy]]
                for copy in np.flatnonzero(playing & (env.lengths >= max_steps)).tolist():
                    ended.append(Episode(copy, float(env.returns[copy]), max_steps, {}))
                    playing[copy], cut = False, cut + 1
                for episode in ended:
                    quota[episode.copy] -= 1
                played += ended
                playing &= quota > 0
                tick += 1
            attempt += 1
    return Evaluation(played, cut)
