"""Reward shaping that fades, from numbers in `info`."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from manyhead.algos.features.bonus import FadingBonus
from manyhead.batch import SIGNAL, Batch, Tensors
from manyhead.errors import SettingError
from manyhead.ranges import PositiveFraction


class Shaping(FadingBonus):
    """Adds a weighted sum of keys of `info` to the reward, to lead out of a local optimum.

    The sum fades to 0, so that the last policy maximises the task's own reward.
    """

    def __init__(self, *, weights: dict[str, float], fade: PositiveFraction) -> None:
        super().__init__()
        if not any(weights.values()):
            raise SettingError(
                "bonus=shaping has no effect: set bonus.weights.KEY for a key of info."
            )
        self.weights, self.fade, self.signals = dict(weights), fade, tuple(weights)
        self.left = nn.Buffer(torch.ones(()))

    def _bonus(self, values: Tensors, prefix: str = "") -> Tensor:
        return self.left * sum(each * values[prefix + key] for key, each in self.weights.items())

    def collected(self, algorithm: Any, batch: Batch) -> Batch:
        self.left.fill_(self.fraction_left(algorithm))
        self.metrics["left"] = self.left.clone()
        if self.replays:
            return batch
        return replace(batch, reward=batch.reward + self._bonus(batch.signals) * batch.valid)

    def replayed(
        self, obs: Tensors, later: Tensors, data: Tensors
    ) -> tuple[Tensors, Tensors, Tensors]:
        bonus = self.stored_scale * self._bonus(data, SIGNAL)
        return obs, later, data | {"reward": data["reward"] + bonus}
