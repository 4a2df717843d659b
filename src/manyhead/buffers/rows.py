"""Experience whose order in time does not matter."""

from typing import Any

import numpy as np
import torch
from torch import nn

from manyhead.batch import Tensors


class RowStore(nn.Module):
    """A ring of independent rows. It takes its columns from the first ones that it is given."""

    def __init__(self, capacity: int) -> None:
        super().__init__()
        self.capacity, self.written = capacity, 0
        self.columns: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return min(self.written, self.capacity)

    def add(self, rows: Tensors) -> None:
        arrays = {name: part[-self.capacity :].cpu().numpy() for name, part in rows.items()}
        count = len(next(iter(arrays.values())))
        for name, array in arrays.items():
            if name not in self.columns:
                self.columns[name] = np.zeros((self.capacity, *array.shape[1:]), array.dtype)
            self.columns[name][(self.written + np.arange(count)) % self.capacity] = array
        self.written += count

    def draw(self, count: int, device: torch.device) -> Tensors:
        rows = torch.randint(len(self), (count,)).numpy()
        return {k: torch.from_numpy(column[rows]).to(device) for k, column in self.columns.items()}

    def everything(self) -> Tensors:
        return {name: torch.from_numpy(part[: len(self)]) for name, part in self.columns.items()}

    def get_extra_state(self) -> dict[str, Any]:
        return {"columns": self.everything(), "written": self.written}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.written = 0
        if state["written"]:
            self.add(state["columns"])
        self.written = state["written"]
