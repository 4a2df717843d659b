"""A callback: lower the entropy bonus as training goes on."""

from typing import Any

from lightning.pytorch import Callback, Trainer


class AnnealEntropy(Callback):
    def __init__(self, start: float = 0.02) -> None:
        self.start = start

    def on_train_batch_start(self, trainer: Trainer, algorithm: Any, *_: Any) -> None:
        algorithm.entropy_coeff = self.start * (1 - algorithm.env_steps / algorithm.task.steps)
        algorithm.log("entropy_coeff", algorithm.entropy_coeff)  # a column of metrics.csv
