"""How Lightning writes and reads the checkpoints of a run."""

from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

from lightning.pytorch.plugins.io import TorchCheckpointIO

from manyhead.errors import SettingError
from manyhead.plain import from_plain, to_plain
from manyhead.storage.checkpoint import Checkpoint, write_checkpoint

ALREADY_PLAIN = ("state_dict", "config", "spec", "record")


class AtomicCheckpointIO(TorchCheckpointIO):
    """Lightning's own first copies the whole file in memory, and can swallow a failed write.

    `describe` gives what `load_policy` needs beside the weights. It is added to every checkpoint,
    also to those of a user's `ModelCheckpoint`.
    """

    def __init__(self, describe: Callable[[], Checkpoint] = dict) -> None:
        self.describe = describe
        self.resumed: Checkpoint | None = None

    def save_checkpoint(
        self, checkpoint: Checkpoint, path: Any, storage_options: Any = None
    ) -> None:
        added = {k: plain_state(k, v) for k, v in checkpoint.items() if k not in ALREADY_PLAIN}
        write_checkpoint(checkpoint | added | self.describe(), Path(path))

    def resume_from(self, checkpoint: Checkpoint) -> None:
        """Keep the state of the loop and of the callbacks. The run loads the rest itself."""
        added = {k: from_plain(v) for k, v in checkpoint.items() if k not in ALREADY_PLAIN}
        self.resumed = deepcopy(added) | {"state_dict": {}}  # a copy, so the file can be unmapped

    def load_checkpoint(self, *_: Any, **__: Any) -> Checkpoint:
        assert self.resumed is not None
        return self.resumed


def plain_state(owner: str, state: Any) -> Any:
    """Opening a checkpoint runs no code, so one that held other objects could not be opened."""
    try:
        return to_plain(state)
    except TypeError as error:
        raise SettingError(
            f"The state of {owner} cannot be saved: {error}. Use tensors, arrays, numbers, text, "
            "lists and dicts."
        ) from None
