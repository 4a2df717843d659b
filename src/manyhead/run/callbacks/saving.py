"""Saving last.ckpt, and leaving Lightning's loop when a run is to go on later."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import Checkpoint

from manyhead.algos.lightning.metrics import AfterOthers
from manyhead.config.metric import MissingMetric
from manyhead.errors import WorkerError
from manyhead.run.callbacks.evaluation import require_finite_weights
from manyhead.run.loggers.logger import Logger


class Paused(Exception):
    """Leaves the loop without ending the epoch, so that callbacks do not count an extra one."""


class SaveLast(AfterOthers, Checkpoint):
    """Saves every `period` environment steps, at the end, and when `should_pause` says so.

    Lightning calls a `Checkpoint` after the other callbacks, so their state is up to date.
    """

    def __init__(
        self, path: Path, period: int, should_pause: Callable[[], bool], logger: Logger
    ) -> None:
        self.path, self.period, self.should_pause, self.logger = path, period, should_pause, logger

    def conclude(self, trainer: Trainer, algorithm: Any) -> None:
        is_over = trainer.should_stop or algorithm.budget_is_spent
        pauses = not is_over and self.should_pause()
        if is_over or pauses or algorithm.passed_multiple_of(self.period):
            require_finite_weights(algorithm)
            trainer.save_checkpoint(self.path, weights_only=False)
            self.logger.checkpoint(self.path, algorithm.env_steps)
        if pauses:
            raise Paused

    def on_exception(self, trainer: Trainer, algorithm: Any, exception: BaseException) -> None:
        if isinstance(exception, WorkerError | MissingMetric):
            trainer.save_checkpoint(self.path, weights_only=False)
