"""The places where we reach into Lightning's loop. tests/algos/test_lightning.py tests them."""

from lightning.pytorch import Trainer


def set_global_step(trainer: Trainer, iterations: int) -> None:
    """Lightning counts the steps of its own optimisers, and ours are not among them."""
    counter = trainer.fit_loop.epoch_loop.manual_optimization.optim_step_progress.total
    counter.ready = counter.completed = iterations


def end_epoch(trainer: Trainer) -> None:
    """Make this iteration the epoch's last. A data loader would have to know that a step ahead."""
    trainer.fit_loop.epoch_loop.batch_progress.is_last_batch = True


def epoch_is_ending(trainer: Trainer) -> bool:
    """Whether `on_train_epoch_end` will come before another iteration."""
    epoch = trainer.fit_loop.epoch_loop
    return epoch._is_training_done or (trainer.should_stop and trainer.fit_loop._can_stop_early)
