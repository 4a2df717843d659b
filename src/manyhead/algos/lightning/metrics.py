"""A row of metrics at each logging interval, for callbacks and for Lightning's loggers."""

import logging
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer

from manyhead.algos.lightning.internals import epoch_is_ending
from manyhead.envs.actions import has_bounds
from manyhead.envs.env import Episode

log = logging.getLogger(__name__)
Row = dict[str, float]
AT_BOUND = 0.99  # where an action's range is -1 to 1
SUMS = "info_sum/"


class EpisodeMeans:
    """Running means of return, length, the numbers in the last `info`, and their episode sums."""

    def __init__(self, episodes: Iterable[Episode] = ()) -> None:
        self.sums: dict[str, list[float]] = {}  # total and count
        self.add(episodes)

    def add(self, episodes: Iterable[Episode]) -> None:
        for episode in episodes:
            numbers = {"return_mean": episode.total_reward, "length_mean": episode.length}
            numbers |= {f"info/{key}": value for key, value in episode.info.items()}
            numbers |= {SUMS + key: value for key, value in episode.sums.items()}
            for name, value in numbers.items():
                entry = self.sums.setdefault(name, [0.0, 0])
                entry[0] += value
                entry[1] += 1

    def row(self, prefix: str) -> Row:
        """An episode whose infos never had a key counts with a sum of 0."""
        self._warn_of_gaps()
        return {
            f"{prefix}/{name}": total / (self.sums["length_mean"][1] if SUMS in name else count)
            for name, (total, count) in self.sums.items()
        }

    def _warn_of_gaps(self) -> None:
        """A flag that is given only when it is true would have a mean of 1."""
        for name, (total, count) in self.sums.items():
            if name.startswith("info/") and total == count < self.sums["length_mean"][1]:
                _warn_of_flag(name)


@cache
def _warn_of_flag(name: str) -> None:
    log.warning(
        "%s is the mean over only those episodes whose last info has the key, and some lack it. "
        "If it is a flag, put it in the info when it is false too, or its mean is always 1.",
        name,
    )


class TrainingMetrics(Callback):
    """The first callback. It begins a row, so that all the others find it in `callback_metrics`.

    Args:
        is_due: Given the trainer and the algorithm, whether this iteration has a row. The last
            iteration of an epoch always has one.
    """

    def __init__(self, is_due: Callable[[Trainer, Any], bool]) -> None:
        self.is_due, self.episodes = is_due, EpisodeMeans()
        self.row: Row = {}  # of this iteration, or empty
        self.latest: Row = {}  # of every metric so far

    def on_train_start(self, trainer: Trainer, algorithm: Any) -> None:
        _show(trainer, self.latest)

    def on_train_batch_end(self, trainer: Trainer, algorithm: Any, *_: Any) -> None:
        self.episodes.add(algorithm.episodes)
        self.row = {}
        if epoch_is_ending(trainer) or self.is_due(trainer, algorithm):
            self.begin_row(trainer, algorithm)

    def on_train_epoch_end(self, trainer: Trainer, algorithm: Any) -> None:
        self.begin_row(trainer, algorithm)

    def begin_row(self, trainer: Trainer, algorithm: Any) -> None:
        if self.row:
            return
        row: Row = {"env_steps": algorithm.env_steps, "iterations": algorithm.iterations}
        row |= self.episodes.row("train")
        self.episodes = EpisodeMeans()
        size = algorithm.spec.continuous_size * has_bounds(algorithm.spec)
        if algorithm.batch is not None and size:
            at_bounds = algorithm.batch.action[..., :size].abs() >= AT_BOUND
            row["train/actions_at_bounds"] = float(at_bounds.float().mean())
        self.extend(trainer, row | {f"learn/{k}": float(v) for k, v in algorithm.metrics.items()})

    def extend(self, trainer: Trainer, metrics: Row) -> None:
        self.row |= metrics
        self.latest |= metrics
        _show(trainer, metrics)

    def state_dict(self) -> dict[str, Any]:
        return {"episodes": self.episodes.sums, "latest": self.latest}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.episodes.sums, self.latest = state_dict["episodes"], state_dict["latest"]


def _show(trainer: Trainer, metrics: Row) -> None:
    values = torch.tensor(list(metrics.values()), dtype=torch.float64).unbind()
    trainer.callback_metrics.update(zip(metrics, values, strict=True))


class AfterOthers(Callback):
    """Acts once in each iteration. If the epoch ends, it waits for `on_train_epoch_end`.

    So it sees all that the callbacks before it have logged or decided in that iteration.
    """

    def conclude(self, trainer: Trainer, algorithm: Any) -> None:
        raise NotImplementedError

    def on_train_batch_end(self, trainer: Trainer, algorithm: Any, *_: Any) -> None:
        if not epoch_is_ending(trainer):
            self.conclude(trainer, algorithm)

    def on_train_epoch_end(self, trainer: Trainer, algorithm: Any) -> None:
        self.conclude(trainer, algorithm)


class PublishMetrics(AfterOthers):
    """Completes the row with what callbacks logged, and gives it to Lightning's loggers."""

    def __init__(self, metrics: TrainingMetrics) -> None:
        self.metrics, self.failed = metrics, list[Any]()

    def conclude(self, trainer: Trainer, algorithm: Any) -> None:
        if not self.metrics.row:
            return
        self.metrics.extend(trainer, algorithm.take_logged())
        for logger in trainer.loggers:
            try:
                logger.log_metrics(dict(self.metrics.row), step=trainer.global_step)
                logger.save()
            except Exception as error:  # training is worth more than its log
                if logger not in self.failed:
                    log.warning("%s failed, and training goes on: %r", type(logger).__name__, error)
                    self.failed.append(logger)
