"""Replay of whole episodes."""

from typing import Any

import numpy as np
import torch

from manyhead.batch import Batch
from manyhead.buffers.replay import Replay
from manyhead.errors import SettingError
from manyhead.ranges import Count


class EpisodeReplay(Replay):
    """A window begins where an episode does. One longer than a window is cut into several."""

    def __init__(self, *structure: Any, capacity: Count, **settings: Any) -> None:
        super().__init__(*structure, capacity=capacity, **settings)
        least = 2 * (self.window.length + self.ring.history + self.ring.stack) * self.ring.copies
        if capacity < least:
            raise SettingError(f"buffer.capacity must be at least {least} for these settings.")
        self.ages = np.zeros(self.ring.size, np.int32)  # steps since the episode began

    def add(self, batch: Batch, first_copy: int = 0) -> None:
        super().add(batch, first_copy)
        valid, first = batch.valid.cpu().numpy(), batch.first.cpu().numpy()
        by_time = np.split(self.ring.newest, valid.sum(1).cumsum()[:-1])
        for time, rows in enumerate(by_time):
            older = self.ages[self.ring.shifted(rows, -1)] + 1
            self.ages[rows] = np.where(first[time, valid[time]], 0, older)

    def can_begin(self, rows: np.ndarray) -> np.ndarray:
        return super().can_begin(rows) & (self.ages[rows] % self.window.length == 0)

    def starts(self, rows: np.ndarray) -> np.ndarray:
        return rows

    def get_extra_state(self) -> dict[str, Any]:
        return super().get_extra_state() | {"ages": torch.from_numpy(self.ages[: self.ring.filled])}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        super().set_extra_state(state)
        self.ages[: self.ring.filled] = state["ages"].numpy()
