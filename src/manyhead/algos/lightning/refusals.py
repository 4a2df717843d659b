"""The parts of Lightning that cannot work with an algorithm, each with what to use instead."""

from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import (
    LearningRateFinder,
    LearningRateMonitor,
    ModelCheckpoint,
    StochasticWeightAveraging,
)
from lightning.pytorch.strategies import SingleDeviceStrategy

from manyhead.errors import SettingError

OWN_OPTIMIZER = (
    "Our optimisers are modules that compile with the loss. Choose one with optimizer=adamw or "
    "optimizer=torch optimizer.name=NAME, or subclass manyhead.Optimizer."
)
OPTIMIZER_HOOKS = (
    *("on_before_backward", "on_after_backward"),
    *("on_before_optimizer_step", "on_before_zero_grad"),
)
UNUSABLE = {
    LearningRateMonitor: "Read the optimiser's `rate`, or the metric learn/learning_rate.",
    LearningRateFinder: "Search for the rate with `search=`.",
    StochasticWeightAveraging: OWN_OPTIMIZER,
}


def require_usable_trainer(trainer: Trainer) -> None:
    if not isinstance(trainer.strategy, SingleDeviceStrategy):
        raise SettingError(
            f"{type(trainer.strategy).__name__} cannot train an algorithm: its processes would not "
            "share gradients. Use one device. For several processes, use algo=ddppo or "
            "collector=ray."
        )
    if trainer.precision != "32-true":
        raise SettingError(
            f"Trainer(precision='{trainer.precision}') cannot be used. For bfloat16 products, set "
            "the key precision=bfloat16, or call compile_graphs('bfloat16')."
        )
    for callback in trainer.callbacks:  # type: ignore[attr-defined]
        require_usable_callback(callback)


def require_usable_callback(callback: Callback) -> None:
    name = type(callback).__name__
    for cls, instead in UNUSABLE.items():
        if isinstance(callback, cls):
            raise SettingError(f"{name} needs Lightning's own optimisers. {instead}")
    if isinstance(callback, ModelCheckpoint) and callback._train_time_interval:
        raise SettingError(
            "Lightning ignores ModelCheckpoint(train_time_interval=...) under manual optimisation. "
            "Use every_n_train_steps, which counts iterations."
        )
    for hook in OPTIMIZER_HOOKS:
        if getattr(getattr(callback, hook), "__func__", None) is not getattr(Callback, hook):
            if type(callback).__module__.startswith("lightning."):
                continue  # these use such a hook only beside others that do their work
            raise SettingError(
                f"{name}.{hook} would never be called, because an iteration takes its own gradient "
                "steps. Use on_train_batch_end, or subclass manyhead.Optimizer to see gradients."
            )
