"""The callbacks that every run has, in their order around the user's own."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from lightning.pytorch import Callback, Trainer

from manyhead.algos.algorithm import Algorithm
from manyhead.algos.lightning.metrics import PublishMetrics, TrainingMetrics
from manyhead.collect.evaluation import Evaluation
from manyhead.config.catalog import Config, flattened, label
from manyhead.config.settings import Settings
from manyhead.run.callbacks.evaluation import Evaluate
from manyhead.run.callbacks.progress import ShowProgress
from manyhead.run.callbacks.saving import SaveLast
from manyhead.run.callbacks.stopping import StopAtTarget, StopRequest, TimeLimit
from manyhead.run.callbacks.table import Clock, WriteRows
from manyhead.run.loggers.logger import Logger
from manyhead.storage.checkpoint import Checkpoint, write_checkpoint
from manyhead.storage.folder import RunFolder
from manyhead.storage.metrics import Listener, MetricsTable

SECONDS_BETWEEN_CALLBACKS = 0.1  # keeps the progress bar moving


class StandardCallbacks(Callback):
    """Holds them, and saves their history as the checkpoint's `record`. `users` are the user's."""

    def __init__(
        self,
        algorithm: Algorithm,
        config: Config,
        settings: Settings,
        folder: RunFolder,
        evaluate: Callable[[], Evaluation],
        listeners: Sequence[Listener],
        logger: Logger,
        users: Sequence[Callback] = (),
    ) -> None:
        self.algorithm, self.config, self.folder, self.logger = algorithm, config, folder, logger
        algorithm.epoch_steps, metric = int(settings.eval.every), settings.metric
        self.users = users
        self.periods = [
            int(part.every) for part in (settings.log, settings.eval, settings.checkpoint)
        ]
        self.table = MetricsTable(folder.metrics)
        self.metrics = metrics = TrainingMetrics(
            lambda *_: algorithm.passed_multiple_of(int(settings.log.every))
        )
        self.evaluation = Evaluate(metrics, evaluate, metric, self._save_best, users)
        self.clock = Clock(metrics, self.table)
        self.target = StopAtTarget(metrics, metric, settings.stop.at)
        self.signals, self.time_limit = StopRequest(), TimeLimit(settings.stop.minutes)
        self.progress = ShowProgress(metrics, label(config))
        self.rows = WriteRows(metrics, self.table, self.evaluation, listeners)
        saver = SaveLast(folder, config, int(settings.checkpoint.every), self._should_pause, logger)
        self.in_order: list[Callback] = [
            *(self, self.signals, self.time_limit),
            *(metrics, self.evaluation, self.clock, self.target),
            *users,
            *(PublishMetrics(metrics), self.progress, self.rows, saver),
        ]

    def on_train_start(self, *_: Any) -> None:
        if not (self.users or self.algorithm.has_own_batch_hooks):
            self.algorithm.skips_callbacks = self._skip

    def on_train_batch_start(self, *_: Any) -> None:
        self.deadline = time.monotonic() + SECONDS_BETWEEN_CALLBACKS

    def _skip(self) -> bool:
        """Lightning's loop costs as much as a small update, and most iterations need none of it."""
        algorithm = self.algorithm
        is_due = algorithm.budget_is_spent or any(map(algorithm.passed_multiple_of, self.periods))
        if is_due or self._should_pause() or time.monotonic() > self.deadline:
            return False
        self.metrics.episodes.add(algorithm.episodes)
        return True

    def _should_pause(self) -> bool:
        return self.rows.pruned or self.signals.signal is not None or self.time_limit.is_reached

    def _save_best(self) -> None:
        weights = self.algorithm.policy.state_dict(prefix="policy.")
        write_checkpoint(self.description() | {"state_dict": weights}, self.folder.best)
        self.logger.checkpoint(self.folder.best, self.algorithm.env_steps)

    def description(self) -> Checkpoint:
        spec = self.algorithm.spec.to_plain()
        return {"config": self.config, "spec": spec, "env_steps": self.algorithm.env_steps}

    def on_save_checkpoint(self, trainer: Trainer, module: Any, checkpoint: Checkpoint) -> None:
        checkpoint["record"] = {
            "rows": self.table.rows,
            "pending": self.metrics.episodes.sums,
            "returns": self.evaluation.returns,
            "best_score": self.evaluation.best_score,
            "best_excess": self.evaluation.best_excess,
            "limits": self._limits(),
            "scoring": self._scoring(),
            "compared_from": self.evaluation.compared_from,
            "metric": self.evaluation.metric.text,
            "seconds": self.clock.seconds,
        }

    def restore(self, checkpoint: Checkpoint) -> None:
        record = checkpoint["record"]
        self.table.rows, self.metrics.episodes.sums = record["rows"], record["pending"]
        self.evaluation.returns, self.clock.seconds = record["returns"], record["seconds"]
        scoring = self._scoring()
        was = record.get("metric", "score"), record.get("limits"), record.get("scoring", scoring)
        if was == (self.evaluation.metric.text, self._limits(), scoring):
            self.evaluation.best_score = record["best_score"]
            self.evaluation.best_excess = record.get("best_excess", 0.0)
            self.evaluation.compared_from = record.get("compared_from", 0)
        else:  # earlier evaluations measured something else
            self.evaluation.compared_from = checkpoint["env_steps"] + 1

    def _limits(self) -> Any:
        return (self.config.get("constraint") or {}).get("limit")

    def _scoring(self) -> Config:
        """The other settings that resuming may change, and that change what a score means."""
        keys = ["eval.kwargs."] + ["measure."] * (self.evaluation.metric.text == "score")
        return {k: v for k, v in flattened(self.config).items() if k.startswith(tuple(keys))}

    def close(self) -> None:
        self.algorithm.skips_callbacks = lambda: False
        self.signals.release()
        self.progress.close()
