"""Stopping between iterations: on Ctrl-C or SIGTERM, at a time limit, or at a target."""

import logging
import signal
import threading
import time
from typing import Any

from lightning.pytorch import Callback, Trainer

from manyhead.algos.features.limits import EXCESS
from manyhead.algos.lightning.metrics import Row, TrainingMetrics
from manyhead.config.metric import Metric
from manyhead.envs.backends.subprocesses import STOP_SIGNALS

log = logging.getLogger(__name__)


class StopRequest(Callback):
    """`signal` is the first one received. The same one again ends the process at once."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self.previous: dict[int, Any] = {}

    def on_train_start(self, *_: Any) -> None:
        self.listen()  # only now, to take the place of Lightning's handlers

    def listen(self) -> None:
        if threading.current_thread() is threading.main_thread():
            for number in STOP_SIGNALS:
                self.previous.setdefault(number, signal.signal(number, self._note))

    def _note(self, number: int, frame: Any) -> None:
        self.signal = self.signal or number
        signal.signal(number, signal.SIG_DFL)
        log.warning("Stopping after this iteration, to save. Signal again to stop at once.")

    def release(self) -> None:
        for number, handler in self.previous.items():
            signal.signal(number, handler)

    def pass_on(self) -> None:
        """Once the run is saved: a launcher such as submitit requeues on a scheduler's warning."""
        is_warning = self.signal not in (None, signal.SIGINT, signal.SIGTERM)
        if is_warning and callable(handler := self.previous[self.signal or 0]):
            handler(self.signal, None)


class TimeLimit(Callback):
    """`stop.minutes`, counted from the start of training in this process."""

    def __init__(self, minutes: float | None) -> None:
        self.minutes, self.began = minutes, time.monotonic()

    def on_train_start(self, *_: Any) -> None:
        self.began = time.monotonic()

    @property
    def is_reached(self) -> bool:
        return self.minutes is not None and time.monotonic() - self.began >= 60 * self.minutes


class StopAtTarget(Callback):
    """`stop.at`: finishes the run once an evaluation's `metric` is as good as `target`."""

    def __init__(self, metrics: TrainingMetrics, metric: Metric, target: float | None) -> None:
        self.metrics, self.metric, self.target = metrics, metric, target

    def is_reached(self, row: Row) -> bool:
        if self.target is None or self.metric.column not in row or row.get(EXCESS):
            return False
        return self.metric.score(row) >= self.metric.sign * self.target

    def on_train_epoch_end(self, trainer: Trainer, algorithm: Any) -> None:
        trainer.should_stop |= self.is_reached(self.metrics.row)
