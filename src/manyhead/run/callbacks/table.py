"""Timing each row of metrics, and writing it to metrics.csv."""

import time
from collections.abc import Sequence
from typing import Any

from lightning.pytorch import Callback, Trainer

from manyhead.algos.lightning.metrics import AfterOthers, TrainingMetrics
from manyhead.run.callbacks.evaluation import Evaluate
from manyhead.storage.metrics import Listener, MetricsTable


class Clock(Callback):
    """Adds the `time/` metrics to the row."""

    def __init__(self, metrics: TrainingMetrics, table: MetricsTable) -> None:
        self.metrics, self.table = metrics, table
        self.earlier = 0.0  # the seconds of training before this process
        self.began: float | None = None
        self.seconds = 0.0  # of the whole run, at the end of the latest iteration

    def on_train_start(self, *_: Any) -> None:
        self.earlier, self.began = self.seconds, time.monotonic()

    def on_train_batch_end(self, trainer: Trainer, algorithm: Any, *_: Any) -> None:
        self.on_train_epoch_end(trainer, algorithm)

    def on_train_epoch_end(self, trainer: Trainer, algorithm: Any) -> None:
        assert self.began is not None
        self.seconds = self.earlier + time.monotonic() - self.began
        if self.metrics.row:
            last = self.table.rows[-1] if self.table.rows else {"env_steps": 0, "time/seconds": 0}
            steps = algorithm.env_steps - last["env_steps"]
            speed = steps / max(self.seconds - last["time/seconds"], 1e-9)
            timing = {
                "time/seconds": round(self.seconds, 4),
                "time/steps_per_second": round(speed, 1),
            }
            self.metrics.extend(trainer, timing)


class WriteRows(AfterOthers):
    """Appends each finished row to the table, and passes it to the listeners."""

    def __init__(
        self,
        metrics: TrainingMetrics,
        table: MetricsTable,
        evaluation: Evaluate,
        listeners: Sequence[Listener],
    ) -> None:
        self.metrics, self.table = metrics, table
        self.evaluation, self.listeners = evaluation, listeners
        self.pruned = False  # whether a listener has asked to end the run

    def conclude(self, trainer: Trainer, algorithm: Any) -> None:
        if row := dict(self.metrics.row):
            self.table.append(row)
            is_fresh = self.evaluation.iteration == algorithm.iterations
            returns = self.evaluation.returns if is_fresh else []
            verdicts = [listener(row, returns) for listener in self.listeners]
            self.pruned = any(verdicts)
