"""Spaces with no simulator behind them, for learning from logs alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from manyhead.datasets.minari_io import open_dataset
from manyhead.envs.backends.backend import Backend, Outcome
from manyhead.envs.env import Env
from manyhead.envs.make import EnvMaker
from manyhead.envs.spec import Arrays, Spec, without_keys
from manyhead.errors import SettingError

NO_SIMULATOR = "This run has no environment to play in: it learned from a dataset alone."


@dataclass(frozen=True, kw_only=True)
class SpacesOnlyMaker(EnvMaker):
    """`id` is that of the Minari dataset whose spaces it has."""

    def make_backend(self, count: int, training: bool) -> Backend:
        if not training:
            raise SettingError(NO_SIMULATOR)
        dataset = open_dataset(self.id)
        seen = without_keys(dataset.observation_space, list(map(str, self.ignored)))
        return SpacesOnly(seen, dataset.action_space)

    def for_video(self) -> Env:
        raise SettingError(NO_SIMULATOR)


class SpacesOnly(Backend):
    count = 1

    def __init__(self, observation_space: spaces.Space, action_space: spaces.Space) -> None:
        self.observation_space, self.action_space = observation_space, action_space

    def reset(self, seed: int) -> Arrays:
        """Any observation within the space."""
        fields = Spec.of(self.observation_space, self.action_space).observations
        values = (np.resize(np.clip(1, f.low, f.high), (1, *f.shape)) for f in fields)
        return {f.name: value.astype(f.storage) for f, value in zip(fields, values, strict=True)}

    def step(self, actions: Arrays) -> Outcome:
        raise SettingError(NO_SIMULATOR)

    def state_dict(self) -> None:
        return None

    def load_state_dict(self, state: Any) -> None:
        pass

    def close(self) -> None:
        pass
