"""Replay's storage: a ring of rows for each copy, in which every frame stands once."""

import math
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

import numpy as np
import psutil
import torch
from torch import Tensor

from manyhead.batch import SIGNAL, Batch, Tensors
from manyhead.envs.spec import Spec
from manyhead.errors import EnvError, SettingError
from manyhead.ops.arrays import cheap

Columns = dict[str, tuple[tuple[int, ...], torch.dtype]]  # the shape and type of each column's rows
OBS, EXTRA = "obs/", "extra/"


class Ring:
    """Row `time × copies + copy` holds a step; its next observation is in the copy's next row.

    Rows that are not steps lie between episodes: the last observation of one, and the older frames
    of the next one's first stack. `is_step` tells them apart. It is also cleared for the `history`
    rows ahead of each write point, whose past has been overwritten.
    """

    def __init__(
        self, spec: Spec, copies: int, capacity: int, history: int, extras: Columns, device: str
    ) -> None:
        self.copies, self.length, self.stack = copies, capacity // copies, spec.stacked_frames
        self.history, self.device = history + self.stack - 1, torch.device(device)
        least = 2 * (self.history + self.stack + 1) * copies
        if capacity < least:
            raise SettingError(f"buffer.capacity must be at least {least} for these settings.")
        self.stacked = [f.name for f in spec.observations if self.stack > 1 and f.kind == "image"]
        self.fields = [field.name for field in spec.observations]
        layout: Columns = {
            OBS + field.name: (
                field.shape[field.name in self.stacked :],
                getattr(torch, field.storage.name),
            )
            for field in spec.observations
        }
        layout |= {EXTRA + name: column for name, column in extras.items()}
        self.signals = [name for name in extras if name.startswith(SIGNAL)]
        self.extra_names = [name for name in extras if name not in self.signals]
        layout["action"] = ((spec.continuous_size + len(spec.choices),), torch.float32)
        layout["first"] = ((), torch.bool)
        self.size = self.length * copies
        _require_memory(layout.values(), self.size, self.device)
        # The system gives zeroed pages as they are first written, so an empty buffer takes none.
        self.columns = {
            name: torch.from_numpy(np.zeros((self.size, *shape), str(kind)[6:])).to(self.device)
            for name, (shape, kind) in layout.items()
        }
        self.arrays = {name: cheap(column) for name, column in self.columns.items()}
        self.is_on_host = self.device.type == "cpu"
        self.reward = np.zeros(self.size, np.float32)
        self.terminated, self.is_step = np.zeros(self.size, bool), np.zeros(self.size, bool)
        self.heads = np.zeros(copies, np.int64)  # rows that each copy has written
        self.newest = np.empty(0, np.int64)

    @property
    def filled(self) -> int:
        """The rows in use are all below this."""
        return min(int(self.heads.max()) + 1, self.length) * self.copies

    def shifted(self, rows: np.ndarray, steps: Any) -> np.ndarray:
        return (rows + steps * self.copies) % self.size

    def add(self, batch: Batch, first_copy: int) -> np.ndarray:
        """Returns the rows whose `is_step` may have changed. `newest` are then the steps' rows."""
        most = max(1, (self.length - self.history - 1) // (self.stack + 1))
        if len(batch.reward) > most:  # a write must not lap itself
            parts = (slice(start, start + most) for start in range(0, len(batch.reward), most))
            added = [
                (self.add(batch.map(itemgetter(part)), first_copy), self.newest) for part in parts
            ]
            changed, self.newest = map(np.concatenate, zip(*added, strict=True))
            return changed
        valid, first, reward, terminated = (
            tensor.numpy(force=True)
            for tensor in (batch.valid, batch.first, batch.reward, batch.terminated)
        )
        # An episode's first step leaves the row at the write point, the last one's end, in place.
        used = valid * (1 + first * self.stack)
        copy = first_copy + np.arange(valid.shape[1])
        old_heads = self.heads[copy]
        times = old_heads + used.cumsum(0) - 1
        self.heads[copy] = heads = times[-1] + 1
        self.newest = rows = (times % self.length * self.copies + copy)[valid]
        reach = np.arange(int((heads - old_heads).max()) + self.history + 1)[:, None]
        cleared = np.minimum(old_heads + reach, heads + self.history)
        cleared = (cleared % self.length * self.copies + copy).ravel()
        self.is_step[cleared] = False
        self.is_step[rows] = True
        self.reward[rows], self.terminated[rows] = reward[valid], terminated[valid]
        self._write(batch, rows, None if valid.all() else batch.valid, first[valid])
        return cleared

    def _write(
        self, batch: Batch, rows: np.ndarray, valid: Tensor | None, first: np.ndarray
    ) -> None:
        def real(tensor: Tensor) -> Any:
            if valid is not None:
                return cheap(tensor[valid].to(self.device))
            return cheap(tensor.to(self.device)).reshape(len(rows), *tensor.shape[2:])

        here, after = self._index(rows), self._index(self.shifted(rows, 1))
        for name in self.fields:
            column, obs, next_obs = self.arrays[OBS + name], batch.obs[name], batch.next_obs[name]
            obs, next_obs = real(obs), real(next_obs)
            if name in self.stacked:
                if (obs[:, 1:] != next_obs[:, :-1]).any():
                    raise EnvError(
                        f"env.stacked_frames={self.stack}, but '{name}' does not shift by one "
                        "frame along its first axis at each step."
                    )
                for age in range(1, self.stack * bool(first.any())):
                    column[self._index(self.shifted(rows[first], -age))] = obs[first, -1 - age]
                obs, next_obs = obs[:, -1], next_obs[:, -1]
            column[after] = next_obs
            column[here] = obs
        steps = {EXTRA + name: extra for name, extra in batch.extras.items()}
        steps |= {EXTRA + SIGNAL + name: values for name, values in batch.signals.items()}
        for name, tensor in (steps | {"action": batch.action, "first": batch.first}).items():
            if name in self.columns:
                self.arrays[name][here] = real(tensor)

    def _index(self, rows: np.ndarray) -> Any:
        return rows if self.is_on_host else torch.from_numpy(rows).to(self.device)

    def read(self, name: str, rows: np.ndarray) -> Tensor:
        if self.is_on_host:
            return torch.from_numpy(self.arrays[name].take(rows, 0))
        return self.columns[name].index_select(0, self._index(rows))

    def observations(self, rows: np.ndarray) -> Tensors:
        obs = {}
        for name in self.fields:
            if name in self.stacked:
                frames = self.shifted(rows[:, None], np.arange(1 - self.stack, 1)).ravel()
                obs[name] = self.read(OBS + name, frames).unflatten(0, (-1, self.stack))
            else:
                obs[name] = self.read(OBS + name, rows)
        return obs

    def extras(self, rows: np.ndarray) -> Tensors:
        return {name: self.read(EXTRA + name, rows) for name in self.extra_names}

    def state_dict(self) -> dict[str, Any]:
        """Views of the rows in use, through NumPy: torch would save a slice's whole base."""
        arrays = {name: column.cpu().numpy() for name, column in self.columns.items()}
        arrays |= {"reward": self.reward, "terminated": self.terminated, "is_step": self.is_step}
        state = {name: torch.from_numpy(array[: self.filled]) for name, array in arrays.items()}
        return state | {"heads": torch.tensor(self.heads)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.heads = state["heads"].numpy().copy()
        for name, column in self.columns.items():
            column[: self.filled] = state[name]
        for name in ("reward", "terminated", "is_step"):
            getattr(self, name)[: self.filled] = state[name].numpy()


def _require_memory(
    columns: Iterable[tuple[tuple[int, ...], torch.dtype]], rows: int, device: torch.device
) -> None:
    needed = rows * (6 + sum(math.prod(shape) * kind.itemsize for shape, kind in columns))
    is_host = device.type == "cpu"
    free = psutil.virtual_memory().available if is_host else torch.cuda.mem_get_info(device)[0]
    if needed > free:
        raise SettingError(
            f"buffer.capacity={rows:,} needs {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are "
            "free. Lower it or, for stacks of frames, set env.stacked_frames."
        )
