"""Scripted controllers, whose play stands in for a dataset where none is given."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from manyhead.batch import Batch
from manyhead.datasets.reading import as_batches
from manyhead.datasets.recording import Controller, record_episode
from manyhead.envs.env import Env
from manyhead.envs.make import EnvMaker
from manyhead.envs.spec import Arrays, Spec
from manyhead.errors import SettingError
from manyhead.ranges import Fraction, Whole
from manyhead.streams import derive_seed

Script = Callable[[np.ndarray], Any]
LONGEST_EPISODE = 10_000


def balance(obs: np.ndarray) -> int:
    return int(obs @ (0.1, 0.3, 3.0, 1.0) > 0)


def topple(obs: np.ndarray) -> int:
    """Blind to the pole's spin, so every swing is wider than the last."""
    return int(obs[2] > 0)


def swing_up(obs: np.ndarray) -> list[float]:
    cos, sin, speed = obs.tolist()
    if cos > 0.85:
        return [-10 * math.atan2(sin, cos) - 2 * speed]
    excess = speed**2 / 2 + 15 * (cos - 1)  # energy, over that of resting upright
    return [-excess * math.copysign(1, speed)]


def flail(obs: np.ndarray) -> list[float]:
    """As good as uniform noise."""
    return [1e4 * float(obs[2]) % 4 - 2]


# The expert and the poor controller of each task.
SCRIPTS: dict[str, tuple[Script, Script]] = {
    "CartPole-v1": (balance, topple),
    "Pendulum-v1": (swing_up, flail),
}


@dataclass(frozen=True, kw_only=True)
class Demonstrations:
    """Numbers of episodes. In a `fading` one, the poor controller takes over at a random step."""

    expert: Whole
    poor: Whole
    fading: Whole
    noise: Fraction  # the chance of a uniform action

    def __call__(self, maker: EnvMaker, seed: int, spec: Spec) -> list[Batch]:
        if maker.id not in SCRIPTS or maker.wrappers:
            raise SettingError(
                f"Give dataset=MINARI_ID: only plain {' and '.join(SCRIPTS)} have scripts that "
                "make their own data. `manyhead collect` records a dataset from a run."
            )
        if not self.expert + self.poor + self.fading:
            raise SettingError("demonstrations has no episodes.")
        generator = np.random.default_rng(derive_seed(seed, "demonstrations"))
        with closing(maker.for_evaluation(1)) as env:

            def play(handover: float) -> dict[str, Any]:
                player = self._player(env, SCRIPTS[maker.id], handover, generator)
                return record_episode(env, player, int(generator.integers(2**31)), LONGEST_EPISODE)

            episodes = [play(math.inf) for _ in range(self.expert)]
            longest = len((episodes[0] if episodes else play(math.inf))["rewards"])
            episodes += [play(int(generator.integers(longest))) for _ in range(self.fading)]
            episodes += [play(0) for _ in range(self.poor)]
        return as_batches(episodes, spec)

    def _player(
        self, env: Env, scripts: tuple[Script, Script], handover: float, rng: np.random.Generator
    ) -> Controller:
        (field,) = env.spec.actions
        low, high = field.low[0], field.high[0] + (field.kind == "discrete")

        def act(obs: Any, reward: float) -> Arrays:
            action = scripts[int(env.steps >= handover)](obs[0])
            if rng.random() < self.noise:
                action = rng.uniform(low, high, field.shape)
            return {field.name: np.clip([action], field.low[0], field.high[0]).astype(field.dtype)}

        return act
