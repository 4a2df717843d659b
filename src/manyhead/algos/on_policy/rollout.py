"""A rollout made ready for gradient steps."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor

from manyhead.batch import SIGNAL, Batch, Tensors, map_values
from manyhead.errors import SettingError
from manyhead.ops.returns import valid_weights
from manyhead.pieces.policy import MEMORY, SAMPLE, Policy

CRITIC_MEMORY = "critic memory"
DRAWN_LOG_PROB = "drawn log_prob"  # for a batch with steps that the policy did not draw itself


@dataclass(frozen=True)
class Rollout:
    """Tensors [L, N, ...]: N sequences of L steps. Without memory L is 1."""

    view: Tensors
    data: Tensors

    @classmethod
    def of(cls, batch: Batch, policy: Policy, span: int, **columns: Tensor) -> "Rollout":
        """Cuts `batch` and more [T, B, ...] `columns` into sequences of at most `span` steps."""
        steps, copies = batch.reward.shape
        length = sequence_length(steps, span)

        def cut(tensor: Tensor) -> Tensor:
            parts = tensor.reshape(steps // length, length, copies, *tensor.shape[2:])
            return parts.transpose(0, 1).flatten(1, 2).contiguous()

        rows = batch.rows()
        view = policy.view(rows.obs, rows.extras)
        data = {
            SAMPLE: batch.extras.get(SAMPLE, batch.action),
            "first": batch.first,
            "weight": valid_weights(batch.valid),
            **{SIGNAL + name: values for name, values in batch.signals.items()},
            **columns,
        }
        data |= {key: batch.extras[key] for key in (MEMORY, DRAWN_LOG_PROB) if key in batch.extras}
        view = map_values(lambda tensor: cut(tensor.unflatten(0, (steps, copies))), view)
        return cls(view, map_values(cut, data))

    @property
    def count(self) -> int:
        return self.data["weight"].shape[1]

    def minibatches(self, epochs: int, count: int) -> Iterator[Tensor]:
        """The indices of `count` equal minibatches of sequences, for each epoch in turn."""
        if not (size := self.count // count):
            raise SettingError(f"algo.batch_count={count} is more than the {self.count} sequences.")
        for _ in range(epochs):
            order = torch.randperm(self.count, device=self.data["weight"].device)
            yield from order[: size * count].view(-1, size).unbind()

    def rows(self, index: Tensor | None = None) -> tuple[Tensors, Tensors]:
        """The view and data of some sequences as flat rows; of memories, only each one's first."""

        def take(name: str, tensor: Tensor) -> Tensor:
            tensor = tensor[:1] if name in (MEMORY, CRITIC_MEMORY) else tensor
            return (tensor if index is None else tensor.index_select(1, index)).flatten(0, 1)

        view = {name: take("", tensor) for name, tensor in self.view.items()}
        return view, {name: take(name, tensor) for name, tensor in self.data.items()}


def sequence_length(steps: int, span: int) -> int:
    """The longest that is at most `span` and divides the rollout."""
    length = max(length for length in range(1, min(span, steps) + 1) if steps % length == 0)
    if 2 * length <= min(span, steps):
        raise SettingError(
            f"algo.steps_per_env={steps} divides only into sequences of {length}. "
            f"Make it a multiple of net.sequence_length={span}."
        )
    return length


@contextmanager
def observing(policy: Policy, batch: Batch, is_first: bool) -> Iterator[None]:
    """Updates the normaliser after learning, so that the learner sees what the actor saw.

    The first batch comes before: raw inputs could saturate the networks, and the new policy hardly
    depends on its input.
    """
    rows = batch.rows()
    if is_first:
        policy.observer.update(rows.obs, rows.valid)
    yield
    if not is_first:
        policy.observer.update(rows.obs, rows.valid)
