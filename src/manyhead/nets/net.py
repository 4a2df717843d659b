"""The `net` group: how actors and critics read observations, with or without memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.envs.spec import Field
from manyhead.nets.encoder import Channels, Encoder
from manyhead.nets.lstm import unroll
from manyhead.ranges import Count, Positive


class FeatureExtractor(nn.Module):
    """Turns R = L × n rows, in time order, into embeddings [R, width].

    `memory` [n, memory_size] is the state before the first L; it is cleared wherever `first` [R]
    is set. The second result is the state after each row. Without memory both have no columns.
    """

    memory_size = 0
    item_lists: tuple[str, ...] = ()  # fields whose rows all pass through the same weights
    needs_reward = False  # whether `after_reward` must be called after every step

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder, self.width = encoder, encoder.width

    def forward(
        self, view: Tensors, memory: Tensor | None = None, first: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        embedding = self.encoder(view)
        return embedding, embedding.new_empty(embedding.shape[0], 0)

    def after_action(self, memory: Tensor, action: Tensor) -> Tensor:
        """The memory to carry on, once `action` [n, columns] has been chosen."""
        return memory

    def after_reward(self, memory: Tensor, reward: Tensor) -> Tensor:
        """The memory to carry on, once the action's `reward` [n] is known."""
        return memory


class RecurrentExtractor(FeatureExtractor):
    """The embedding is the cell's output beside its input, so the present needs no remembering."""

    def __init__(self, encoder: Encoder, cell: Literal["lstm", "gru"], size: int) -> None:
        super().__init__(encoder)
        self.size, self.width = size, size + encoder.width
        self.is_lstm = cell == "lstm"
        self.memory_size = 2 * size if self.is_lstm else size  # an LSTM's output, then its cell
        self.cell = (nn.LSTMCell if self.is_lstm else nn.GRUCell)(encoder.width, size)

    def forward(
        self, view: Tensors, memory: Tensor | None = None, first: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        assert memory is not None
        encoded = self.encoder(view)
        count = memory.shape[0]
        keep = None if first is None else (~first).view(-1, count, 1)
        after = self._unroll(encoded.view(-1, count, self.encoder.width), memory, keep)
        return torch.cat([after[:, : self.size], encoded], -1), after

    def _unroll(self, steps: Tensor, memory: Tensor, keep: Tensor | None) -> Tensor:
        if isinstance(self.cell, nn.LSTMCell) and keep is not None and len(steps) > 1:
            return unroll(self.cell, steps, memory, keep).flatten(0, 1)
        memories = []
        for time, rows in enumerate(steps.unbind()):
            memory = self._step(rows, memory if keep is None else memory * keep[time])
            memories.append(memory)
        return torch.cat(memories)

    def _step(self, rows: Tensor, memory: Tensor) -> Tensor:
        if self.is_lstm:
            return torch.cat(self.cell(rows, memory.chunk(2, -1)), -1)
        return self.cell(rows, memory)


@dataclass(frozen=True, kw_only=True)
class Net:
    """An encoder chosen from the observation space."""

    normalize: bool = True
    channels: Channels = "auto"
    clip: Positive = 10.0  # the largest size of a standardised value

    @property
    def span(self) -> int:
        """The number of consecutive steps that learning must see together."""
        return 1

    @property
    def previous(self) -> tuple[bool, bool]:
        """Whether networks are shown the previous action, and the previous reward."""
        return False, False

    def reader(self, fields: Sequence[Field]) -> FeatureExtractor:
        return FeatureExtractor(Encoder(fields, self.channels))


@dataclass(frozen=True, kw_only=True)
class RecurrentNet(Net):
    """The same encoder, followed by one recurrent layer."""

    cell: Literal["lstm", "gru"]
    size: Count
    sequence_length: Count
    previous_action: bool = False
    previous_reward: bool = False

    @property
    def previous(self) -> tuple[bool, bool]:
        return self.previous_action, self.previous_reward

    @property
    def span(self) -> int:
        return self.sequence_length

    def reader(self, fields: Sequence[Field]) -> FeatureExtractor:
        return RecurrentExtractor(Encoder(fields, self.channels), self.cell, self.size)
