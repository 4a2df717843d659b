"""An algorithm as Lightning sees it: a batch is an iteration, and an epoch is many of them."""

import itertools
import statistics
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from torch import nn

from manyhead.algos.lightning.internals import end_epoch, set_global_step
from manyhead.algos.lightning.metrics import PublishMetrics, Row, TrainingMetrics
from manyhead.algos.lightning.refusals import OWN_OPTIMIZER, require_usable_trainer
from manyhead.algos.task import Task
from manyhead.errors import SettingError

EPOCHS = 10  # in the budget, under a Trainer that does not limit them
DEFAULT_MAX_EPOCHS = 1000  # what Lightning puts in place of None
WITHOUT_MODES = (nn.Linear, nn.ReLU, nn.Tanh, nn.ModuleList)  # the same in training and outside it
STOCK = ("manyhead.", "lightning.")
REDUCTIONS: dict[str, Callable[[list[float]], float]] = {
    "mean": statistics.fmean,
    "sum": sum,
    "max": max,
    "min": min,
}


class IterationModule(LightningModule):
    """`trainer.global_step` counts iterations, and training stops when the budget is spent."""

    task: Task

    def __init__(self) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.env_steps = self.iterations = 0
        self.steps_before = 0  # `env_steps` before the latest iteration
        self.epoch_steps: int | None = None  # 0 is one epoch; None follows the Trainer
        # Asked after each iteration. If true, the next one follows within the same training step.
        self.skips_callbacks: Callable[[], bool] = lambda: False
        self._logged: dict[str, tuple[str, list[float]]] = {}  # since the last row

    def find_layers(self) -> None:
        """Called once all submodules exist."""
        self._layers = [vars(m) for m in self.modules() if type(m) not in WITHOUT_MODES]

    @contextmanager
    def updating(self) -> Iterator[None]:
        """Dropout and batch statistics are live in here, and nowhere else."""
        self._set_training(True)
        try:
            yield
        finally:
            self._set_training(False)

    def _set_training(self, training: bool) -> None:
        for layer in self._layers:  # `train()` would cost as much as a small update
            layer["training"] = training and not layer.get("frozen")

    def count_iteration(self, steps: int) -> None:
        before = self.env_steps
        # Straight into the instance's dict: nn.Module's __setattr__ is slow.
        vars(self).update(
            steps_before=before, env_steps=before + steps, iterations=self.iterations + 1
        )
        if (trainer := self._trainer) is not None:
            set_global_step(trainer, self.iterations)
            if self.passed_multiple_of(self._epoch_length(trainer)) or self.budget_is_spent:
                end_epoch(trainer)

    @property
    def has_own_batch_hooks(self) -> bool:
        hooks = ("on_train_batch_start", "on_train_batch_end", "training_step")
        return any(not getattr(self, h).__module__.startswith(STOCK) for h in hooks)

    @property
    def budget_is_spent(self) -> bool:
        return self.env_steps >= self.task.steps

    def passed_multiple_of(self, period: int) -> bool:
        """Whether the latest iteration reached a multiple of `period` environment steps."""
        return period > 0 and self.env_steps // period > self.steps_before // period

    def _epoch_length(self, trainer: Trainer) -> int:
        """`Trainer(max_epochs=N)` divides the budget into N epochs."""
        if self.epoch_steps is not None:
            return self.epoch_steps
        limit = trainer.max_epochs or -1
        return -(-self.task.steps // (limit if 0 < limit < DEFAULT_MAX_EPOCHS else EPOCHS))

    def log(  # type: ignore[override]
        self,
        name: str,
        value: Any,
        prog_bar: bool = False,
        logger: bool | None = None,
        on_step: bool | None = None,
        on_epoch: bool | None = None,
        reduce_fx: Any = "mean",
        **_: Any,
    ) -> None:
        """Put a number in `trainer.callback_metrics` at once, and in the next row of metrics.

        The row has the latest value. With `on_epoch=True`, it has `reduce_fx` of the values since
        the row before. This replaces Lightning's method, which costs more than a small update.
        """
        reduction = getattr(reduce_fx, "__name__", reduce_fx)
        if reduction not in REDUCTIONS:
            raise SettingError(f"log('{name}'): reduce_fx must be one of {', '.join(REDUCTIONS)}.")
        number = float(value.compute() if hasattr(value, "compute") else value)
        if logger is not False:
            earlier = self._logged[name][1] if on_epoch and name in self._logged else []
            self._logged[name] = (reduction, earlier)
            earlier.append(number)
        if self._trainer is not None:
            self._trainer.callback_metrics[name] = torch.tensor(number, dtype=torch.float64)
            if prog_bar:
                self._trainer.progress_bar_metrics[name] = number

    def take_logged(self) -> Row:
        row = {name: REDUCTIONS[how](values) for name, (how, values) in self._logged.items()}
        self._logged.clear()
        return row

    def require_own_optimizers(self) -> None:
        if type(self).configure_optimizers is not IterationModule.configure_optimizers:
            raise SettingError(
                f"{type(self).__name__}.configure_optimizers cannot be used. {OWN_OPTIMIZER}"
            )

    def configure_callbacks(self) -> list[Callback]:
        """Under a plain Trainer, add the two callbacks that make rows of metrics."""
        trainer: Any = self.trainer
        self.require_own_optimizers()
        require_usable_trainer(trainer)
        for advice in (".*no optimizer", "Using ModelCheckpoint with manual optimization"):
            warnings.filterwarnings("ignore", advice)  # it is about Lightning's own optimisers
        if not (
            trainer.barebones or any(isinstance(c, TrainingMetrics) for c in trainer.callbacks)
        ):
            metrics = TrainingMetrics(_is_logging_step)
            # Callbacks that are returned would come after the user's, which must see the row.
            first_saver = len(trainer.callbacks) - len(trainer.checkpoint_callbacks)
            trainer.callbacks.insert(first_saver, PublishMetrics(metrics))
            trainer.callbacks.insert(0, metrics)
        return []

    def configure_optimizers(self) -> None:
        """None for Lightning: ours are modules, so that they compile with the loss."""

    def train_dataloader(self) -> Iterator[int]:
        set_global_step(self.trainer, self.iterations)  # a run may go on from earlier training
        self.trainer.should_stop = self.budget_is_spent
        return itertools.count()

    def on_train_batch_end(self, *_: Any) -> None:
        if self.budget_is_spent:
            self.trainer.should_stop = True

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["logged"] = self._logged

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._logged = dict(checkpoint.get("logged", {}))


def _is_logging_step(trainer: Any, algorithm: Any) -> bool:
    return trainer.log_every_n_steps > 0 and algorithm.iterations % trainer.log_every_n_steps == 0
