"""Replay that holds a fixed set of logged episodes."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from manyhead.batch import Batch, Tensors
from manyhead.buffers.replay import Replay, Window
from manyhead.buffers.ring import Columns
from manyhead.envs.spec import Spec
from manyhead.errors import SettingError, StorageError


class LoggedReplay(Replay):
    """A checkpoint holds only a checksum: the data is read again on resuming."""

    def __init__(
        self, spec: Spec, window: Window, extras: Columns, episodes: Sequence[Batch]
    ) -> None:
        between = spec.stacked_frames + 1
        margin = 2 * (window.burn_in + 2 * between) + window.length + window.n_step
        rows = sum(len(episode.reward) + between for episode in episodes) + margin
        extras = extras | {k: (v.shape[2:], v.dtype) for k, v in episodes[0].extras.items()}
        super().__init__(spec, 1, window, extras, capacity=rows, device="cpu")
        self.checksum = 0
        for episode in episodes:
            self.add(episode)
            for tensor in (*episode.obs.values(), episode.action, episode.reward):
                self.checksum = zlib.crc32(tensor.contiguous().numpy().data, self.checksum)

    def get_extra_state(self) -> dict[str, Any]:
        return {"checksum": self.checksum}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        if state["checksum"] != self.checksum:
            raise StorageError("The dataset has changed since this run was saved.")


class Mixture:
    """Draws part of every batch from demonstrations (Ball et al. 2023)."""

    def __init__(self, replay: Replay, logged: Replay) -> None:
        self.replay, self.logged = replay, logged

    def windows(
        self, batches: int, size: int, device: torch.device
    ) -> Iterator[tuple[np.ndarray, list[Tensors]]]:
        if (shown := max(1, round(size * self.replay.demonstration_fraction))) >= size:
            raise SettingError("buffer.demonstration_fraction leaves no room for new steps.")
        own = self.replay.windows(batches, size - shown, device)
        for (rows, parts), (_, others) in zip(
            own, self.logged.windows(batches, shown, device), strict=True
        ):
            pairs = zip(parts, others, strict=True)
            yield rows, [{name: torch.cat([a[name], b[name]]) for name in a} for a, b in pairs]

    def update(self, rows: np.ndarray, errors: Tensor) -> None:
        self.replay.update(rows, errors[: len(rows)])
