"""The Lightning Trainer of a run."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import ProgressBar
from lightning.pytorch.loggers import Logger as LightningLogger
from lightning.pytorch.plugins.environments import LightningEnvironment

from manyhead.algos.lightning.refusals import require_usable_callback
from manyhead.config.settings import Placement
from manyhead.errors import SettingError
from manyhead.run.checkpoint_io import AtomicCheckpointIO, plain_state

UserCallback = Callback | LightningLogger


def sort_callbacks(given: Sequence[Any]) -> tuple[list[Callback], list[LightningLogger]]:
    """A user's callbacks and Lightning loggers, once they are known to work in a run."""
    for each in given:
        if not isinstance(each, UserCallback):
            raise SettingError(
                f"{each!r} is neither a Callback nor a Logger of the package lightning.pytorch."
            )
    callbacks = [each for each in given if isinstance(each, Callback)]
    for callback in callbacks:
        require_usable_callback(callback)
        if isinstance(callback, ProgressBar):
            raise SettingError("A run shows its own progress bar, so it takes none of Lightning's.")
    return callbacks, [each for each in given if isinstance(each, LightningLogger)]


class RequireSavableState(Callback):
    """Refuses a callback's state at the start, and not at the first checkpoint."""

    def on_train_start(self, trainer: Any, *_: Any) -> None:
        for callback in trainer.callbacks:
            plain_state(type(callback).__name__, callback.state_dict())


def make_trainer(
    callbacks: Sequence[Callback],
    loggers: Sequence[LightningLogger],
    checkpoint_io: AtomicCheckpointIO,
    accelerator: str,
    placement: Placement,
    folder: Path,
) -> Trainer:
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    # Advice for supervised learning, which does not apply.
    advice = "GPU available but not used", ".*LeafSpec", ".*directory .* is not empty"
    for message in (*advice, "Found .* in eval mode"):
        warnings.filterwarnings("ignore", message)
    return Trainer(
        accelerator=accelerator,
        devices=1 if accelerator == "cpu" or placement.devices == 1 else list(placement.devices),
        deterministic=placement.deterministic or None,  # None leaves torch's flags as they are
        callbacks=[*callbacks, RequireSavableState()],
        logger=list(loggers) or False,
        # Under Slurm, Lightning would otherwise resume whatever run last saved in this directory.
        plugins=[checkpoint_io, LightningEnvironment()],
        default_root_dir=folder / "lightning",
        max_epochs=-1,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
