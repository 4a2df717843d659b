"""Reward shaping that fades, from numbers in `info`."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from manyhead.algos.extensions import Extension
from manyhead.batch import SIGNAL, Batch, Tensors
from manyhead.errors import SettingError
from manyhead.ranges import PositiveFraction


class Shaping(Extension):
    """Adds a weighted sum of keys of `info` to the reward, to lead out of a local optimum.

    The sum fades to 0, so that the last policy is after the task's own reward.
    """

    def __init__(self, *, weights: dict[str, float], fade: PositiveFraction) -> None:
        super().__init__()
        if not any(weights.values()):
            raise SettingError(
                "bonus=shaping has no effect: set bonus.weights.KEY for a key of info."
            )
        self.weights, self.fade, self.signals = dict(weights), fade, tuple(weights)
        self.left = nn.Buffer(torch.ones(()))

    def hooks(self, offered: Any) -> set[str]:
        return {"collected", *({"replayed"} & set(offered))}

    def build(self, algorithm: Any) -> None:
        if not hasattr(algorithm, "gamma"):
            raise SettingError(f"bonus: {type(algorithm).__name__} does not learn from a return.")
        self.replays = "replayed" in algorithm.joints
        self.stored_scale = getattr(algorithm, "stored_scale", 1.0)

    def _bonus(self, values: Tensors, prefix: str = "") -> Tensor:
        return self.left * sum(each * values[prefix + key] for key, each in self.weights.items())

    def collected(self, algorithm: Any, batch: Batch) -> Batch:
        self.left.fill_(max(0.0, 1 - algorithm.env_steps / (self.fade * algorithm.task.steps)))
        self.metrics["left"] = self.left.clone()
        if self.replays:
            return batch
        return replace(batch, reward=batch.reward + self._bonus(batch.signals) * batch.valid)

    def replayed(
        self, obs: Tensors, later: Tensors, data: Tensors
    ) -> tuple[Tensors, Tensors, Tensors]:
        """Worked out at sampling, because a stored bonus would never fade."""
        bonus = self.stored_scale * self._bonus(data, SIGNAL)
        return obs, later, data | {"reward": data["reward"] + bonus}
