"""Saving last.ckpt, and leaving Lightning's loop when a run is to go on later."""

import time
from collections.abc import Callable
from typing import Any

from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import Checkpoint

from manyhead.algos.lightning.metrics import AfterOthers
from manyhead.config.catalog import Config
from manyhead.config.metric import MissingMetric
from manyhead.errors import WorkerError
from manyhead.run.callbacks.evaluation import require_finite_weights
from manyhead.run.loggers.logger import Logger
from manyhead.storage.folder import RunFolder

LONGEST_WAIT = 600.0  # seconds between two saves
MOST_TIME_SAVING = 0.02  # the fraction of the time that those saves may take


class Paused(Exception):
    """Leaves the loop without ending the epoch, so that callbacks do not count an extra one."""


class SaveLast(AfterOthers, Checkpoint):
    """Saves every `period` steps or ten minutes, at the end, and when `should_pause` says so.

    Lightning calls a `Checkpoint` after the other callbacks, so their state is up to date.
    """

    def __init__(
        self,
        folder: RunFolder,
        config: Config,
        period: int,
        should_pause: Callable[[], bool],
        logger: Logger,
    ) -> None:
        self.folder, self.config, self.period = folder, config, period
        self.should_pause, self.logger = should_pause, logger
        self.last_is_sound = False  # until it is written here: the run may be resuming around it
        self.has_written_config = False

    def on_train_start(self, *_: Any) -> None:
        self.deadline = time.monotonic() + LONGEST_WAIT

    def conclude(self, trainer: Trainer, algorithm: Any) -> None:
        is_over = trainer.should_stop or algorithm.budget_is_spent
        pauses = not is_over and self.should_pause()
        is_late = self.period > 0 and time.monotonic() >= self.deadline
        if is_over or pauses or is_late or algorithm.passed_multiple_of(self.period):
            require_finite_weights(algorithm)
            self._save(trainer)
            self.logger.checkpoint(self.folder.last, algorithm.env_steps)
        if pauses:
            raise Paused

    def on_exception(self, trainer: Trainer, algorithm: Any, exception: BaseException) -> None:
        if isinstance(exception, WorkerError | MissingMetric):
            self._save(trainer)

    def _save(self, trainer: Trainer) -> None:
        began = time.monotonic()
        if self.last_is_sound:
            self.folder.keep_previous()
        trainer.save_checkpoint(self.folder.last, weights_only=False)
        if not self.has_written_config:  # only now, so that it always agrees with the checkpoint
            self.folder.write_config(self.config)
        self.last_is_sound = self.has_written_config = True
        now = time.monotonic()
        self.deadline = now + max(LONGEST_WAIT, (now - began) / MOST_TIME_SAVING)
