"""What happens between iterations: evaluating, logging and saving, by environment steps."""

import logging
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, Trainer
from lightning.pytorch.plugins.io import TorchCheckpointIO

from manyhead.algos.algorithm import Algorithm
from manyhead.collect.evaluation import Evaluation
from manyhead.config.catalog import Config, label
from manyhead.config.settings import Settings
from manyhead.envs.actions import has_bounds
from manyhead.errors import ManyheadError, WorkerError
from manyhead.run.callbacks.progress import Progress
from manyhead.run.callbacks.stopping import StopRequest
from manyhead.run.loggers.logger import Logger
from manyhead.run.tails import score_of
from manyhead.storage.checkpoint import Checkpoint, write_checkpoint
from manyhead.storage.folder import RunFolder
from manyhead.storage.metrics import EpisodeMeans, Listener, MetricsTable, Row

log = logging.getLogger(__name__)
AT_BOUND = 0.99  # where an action's range is -1 to 1


class AtomicCheckpointIO(TorchCheckpointIO):
    """Lightning's own first copies the whole file in memory, and can swallow a failed write."""

    def save_checkpoint(
        self, checkpoint: Checkpoint, path: Any, storage_options: Any = None
    ) -> None:
        write_checkpoint(checkpoint, Path(path))


class Monitor(Callback):
    def __init__(
        self,
        algorithm: Algorithm,
        config: Config,
        settings: Settings,
        folder: RunFolder,
        evaluate: Callable[[], Evaluation],
        listeners: Sequence[Listener],
        logger: Logger,
    ) -> None:
        self.algorithm, self.config, self.settings, self.folder = (
            algorithm,
            config,
            settings,
            folder,
        )
        self.evaluate, self.listeners, self.logger = evaluate, listeners, logger
        self.quiet = False
        self.table, self.pending = MetricsTable(folder.metrics), EpisodeMeans()
        self.stop, self.pruned = StopRequest(), False
        self.best_score: float | None = None
        self.returns: list[float] = []  # of the latest evaluation
        self.seconds = 0.0
        self.progress: Progress | None = None

    def on_train_start(self, *_: Any) -> None:
        self.stop.listen()  # only now, to take the place of Lightning's handlers
        self.before = self.algorithm.env_steps
        self.clock = time.monotonic()
        self.progress = Progress(label(self.config), self.before, self.settings.steps, self.quiet)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        assert self.progress is not None
        span = self.before, self.algorithm.env_steps
        self.before = self.algorithm.env_steps
        self.pending.add(self.algorithm.episodes)
        self.progress.advance(self.before)
        finished = self.before >= self.settings.steps
        evaluating = finished or self.settings.eval.is_due(*span)
        if evaluating or self.settings.log.is_due(*span):
            row = self._training_row() | (self._evaluation_row() if evaluating else {})
            self.table.append(row | self._timing())
            self.progress.show(row)
            returns = self.returns if evaluating else []
            verdicts = [listener(self.table.rows[-1], returns) for listener in self.listeners]
            self.pruned = any(verdicts) and not finished
        stopping = self.pruned or self.stop.signal is not None
        if finished or stopping or self.settings.checkpoint.is_due(*span):
            self._require_finite_weights()
            self._timing()
            trainer.save_checkpoint(self.folder.last, weights_only=False)
            self.logger.checkpoint(self.folder.last, self.before)
        trainer.should_stop |= stopping

    def on_exception(self, trainer: Trainer, module: Any, exception: BaseException) -> None:
        if isinstance(exception, WorkerError):
            trainer.save_checkpoint(self.folder.last, weights_only=False)

    def _training_row(self) -> Row:
        algorithm = self.algorithm
        row: Row = {"env_steps": algorithm.env_steps, "iterations": algorithm.iterations}
        row |= self.pending.row("train")
        self.pending = EpisodeMeans()
        size = algorithm.spec.continuous_size * has_bounds(algorithm.spec)
        if algorithm.actions is not None and size:
            at_bounds = algorithm.actions[..., :size].abs() >= AT_BOUND
            row["train/actions_at_bounds"] = float(at_bounds.float().mean())
        return row | {f"learn/{name}": float(value) for name, value in algorithm.metrics.items()}

    def _evaluation_row(self) -> Row:
        self._require_finite_weights()
        evaluation = self.evaluate()
        self.returns = evaluation.returns
        if not self.returns:
            self._save_best()
            return {}
        score, error = score_of(self.algorithm.policy.measure, self.returns)
        if self.best_score is None or score >= self.best_score:
            self.best_score = score
            self._save_best()
        row = EpisodeMeans(evaluation.episodes).row("eval")
        row |= {"eval/return_std": statistics.pstdev(self.returns), "eval/score": score}
        row["eval/score_error"] = error
        if evaluation.cut:
            log.warning("eval.max_steps cut %d evaluation episodes short.", evaluation.cut)
            row["eval/cut_episodes"] = evaluation.cut
        return row

    def _save_best(self) -> None:
        weights = self.algorithm.policy.state_dict(prefix="policy.")
        write_checkpoint(self._description() | {"state_dict": weights}, self.folder.best)
        self.logger.checkpoint(self.folder.best, self.before)

    def _timing(self) -> Row:
        previous, self.clock = self.clock, time.monotonic()
        self.seconds += self.clock - previous
        last = self.table.rows[-1] if self.table.rows else {"env_steps": 0, "time/seconds": 0}
        speed = (self.before - last["env_steps"]) / max(self.seconds - last["time/seconds"], 1e-9)
        return {"time/seconds": round(self.seconds, 4), "time/steps_per_second": round(speed, 1)}

    def _require_finite_weights(self) -> None:
        if not all(weight.isfinite().all() for weight in self.algorithm.parameters()):
            raise ManyheadError(
                f"Training diverged by step {self.before:,}: a weight is not finite. "
                "Try a lower algo.learning_rate."
            )

    def _description(self) -> Checkpoint:
        spec = self.algorithm.spec.to_plain()
        return {"config": self.config, "spec": spec, "env_steps": self.algorithm.env_steps}

    def on_save_checkpoint(self, trainer: Trainer, module: Any, checkpoint: Checkpoint) -> None:
        record = {name: getattr(self, name) for name in ("best_score", "returns", "seconds")}
        record |= {"rows": self.table.rows, "pending": self.pending.sums}
        checkpoint.update(self._description(), record=record)

    def restore(self, checkpoint: Checkpoint) -> None:
        record = dict(checkpoint["record"])
        self.table.rows, self.pending.sums = record.pop("rows"), record.pop("pending")
        self.best_score, self.returns = record["best_score"], record["returns"]
        self.seconds = record["seconds"]

    def close(self) -> None:
        self.stop.release()
        if self.progress is not None:
            self.progress.close()
