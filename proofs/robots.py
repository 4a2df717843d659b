"""Judges of robots: under other physics, and in envpool's own simulators."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from manyhead import load_policy
from proofs.judge import FIRST_EPISODE_SEED, Verdict, plain_env, play

MASSES, DELAYS = (0.5, 1.0, 2.0), (0, 1)


class WorstOfGrid:
    def __str__(self) -> str:
        return "lowest mean of 10 episodes, over masses × 0.5, 1, 2 and delays of 0 and 1 step"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        policy, means = load_policy(folder), []
        for mass, delay in product(MASSES, DELAYS):
            envs = [plain_env(policy.config) for _ in range(10)]
            for env in envs:
                env.unwrapped.model.body_mass[:] *= mass
                env.set_wrapper_attr("delay", delay, force=False)
            means.append(play(envs, policy.predict, FIRST_EPISODE_SEED * seed).mean())
        return Verdict(float(min(means)))


@dataclass(frozen=True)
class InPool:
    """A number of envpool's `info`, over one episode in each of `episodes` fresh copies."""

    key: str
    episodes: int
    at_end: bool = False  # its last value, and not its mean over the longest episode's steps

    def __str__(self) -> str:
        return f"`{self.key}` " + ("at the end" if self.at_end else "a step, with 0 after a fall")

    def __call__(self, folder: Path, seed: int) -> Verdict:
        import envpool

        policy = load_policy(folder)
        task = policy.config["env"]["id"]

        def score(act: Callable[[Any, Any], Any]) -> float:
            pool = envpool.make_gymnasium(task, num_envs=self.episodes, seed=seed, num_threads=1)
            values = np.array(list(self._values(pool, act)))
            total = values[-1] if self.at_end else values.sum(0) / pool.config["max_episode_steps"]
            return float(total.mean())

        draw = np.random.default_rng(0).uniform
        return Verdict(
            score(lambda _, obs: policy.predict(obs)[0]),
            score(lambda pool, _: draw(-1, 1, (self.episodes, *pool.action_space.shape))),
        )

    def _values(self, pool: Any, act: Callable[[Any, Any], Any]) -> Iterator[np.ndarray]:
        obs, playing = pool.reset()[0], np.ones(self.episodes, bool)
        while playing.any():
            obs, _, terminated, truncated, info = pool.step(act(pool, obs))
            yield info[self.key] * playing
            playing &= ~(terminated | truncated)
