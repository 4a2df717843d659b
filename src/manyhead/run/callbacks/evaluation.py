"""Evaluating at the end of each epoch, and keeping the best policy."""

import logging
import statistics
from collections.abc import Callable, Sequence
from typing import Any

from lightning.pytorch import Callback, Trainer

from manyhead.algos.algorithm import Algorithm
from manyhead.algos.features.limits import EXCESS
from manyhead.algos.lightning.internals import epoch_is_ending
from manyhead.algos.lightning.metrics import EpisodeMeans, Row, TrainingMetrics
from manyhead.collect.evaluation import Evaluation
from manyhead.config.metric import Metric
from manyhead.errors import ManyheadError
from manyhead.run.tails import score_of

log = logging.getLogger(__name__)


class Evaluate(Callback):
    """Adds the `eval/` metrics to the row, and calls `save_best` when `metric` is at its best.

    `watchers` are the callbacks whose validation hooks are called around each evaluation.
    """

    def __init__(
        self,
        metrics: TrainingMetrics,
        evaluate: Callable[[], Evaluation],
        metric: Metric,
        save_best: Callable[[], None],
        watchers: Sequence[Callback] = (),
    ) -> None:
        self.metrics, self.evaluate, self.metric = metrics, evaluate, metric
        self.save_best, self.watchers = save_best, watchers
        self.best_score: float | None = None
        self.best_excess = 0.0
        self.compared_from = 0  # the step from which evaluations compete for the best
        self.returns: list[float] = []  # of the latest evaluation
        self.iteration = -1  # at which it was made

    def on_train_batch_end(self, trainer: Trainer, algorithm: Any, *_: Any) -> None:
        if epoch_is_ending(trainer):
            self.on_train_epoch_end(trainer, algorithm)

    def on_train_epoch_end(self, trainer: Trainer, algorithm: Any) -> None:
        """If another callback has stopped the run, the last policy is evaluated only now."""
        if self.iteration == algorithm.iterations:
            return
        self.iteration = algorithm.iterations
        require_finite_weights(algorithm)
        self._notify(trainer, "on_validation_start", "on_validation_epoch_start")
        evaluation = self.evaluate()
        self.returns = evaluation.returns
        if not self.returns:
            self.save_best()
            return
        self.metrics.extend(trainer, row := _row_of(evaluation, algorithm))
        score, excess = self.metric.score(row), row.get(EXCESS, 0.0)
        # Any policy within its limits beats every one that is not, and of those the nearest wins.
        if self.best_score is None or (-excess, score) >= (-self.best_excess, self.best_score):
            self.best_score, self.best_excess = score, excess
            self.save_best()
        self._notify(trainer, "on_validation_epoch_end", "on_validation_end")

    def comparable(self, rows: Sequence[Row]) -> list[Row]:
        """`rows`, without the evaluations that were scored in another way."""
        return [
            {name: value for name, value in row.items() if not name.startswith("eval/")}
            if row["env_steps"] < self.compared_from
            else row
            for row in rows
        ]

    def _notify(self, trainer: Trainer, *hooks: str) -> None:
        for hook in hooks:
            for callback in self.watchers:
                getattr(callback, hook)(trainer, trainer.lightning_module)


def _row_of(evaluation: Evaluation, algorithm: Algorithm) -> Row:
    row, returns = EpisodeMeans(evaluation.episodes).row("eval"), evaluation.returns
    row["eval/return_std"] = statistics.pstdev(returns)
    row["eval/score"], row["eval/score_error"] = score_of(
        algorithm.policy.measure.for_scores, returns
    )
    if "constraint" in algorithm.extensions:
        row |= algorithm.extensions["constraint"].limits.row(evaluation.episodes)
    if evaluation.cut:
        log.warning("eval.max_steps cut %d evaluation episodes short.", evaluation.cut)
        row["eval/cut_episodes"] = evaluation.cut
    return row


def require_finite_weights(algorithm: Algorithm) -> None:
    if not all(weight.isfinite().all() for weight in algorithm.parameters()):
        raise ManyheadError(
            f"Training diverged by step {algorithm.env_steps:,}: a weight is not finite. "
            "Try a lower algo.learning_rate."
        )
