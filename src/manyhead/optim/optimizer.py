"""What every optimiser is: a module that takes a loss's gradient, clips it and steps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import ClassVar

import torch
from torch import Tensor, nn


class Optimizer(nn.Module, ABC):
    """Subclasses define `change`, and keep their state in buffers so that it is saved.

    A subclass's keyword-only arguments are its keys under `optimizer`. It passes the four
    positional ones on:

    Args:
        weights: The tensors to optimise. Gradients are one flat vector [`size`] over all of them.
        rate: The learning rate. Read it from the tensor `self.rate`, which schedules change.
        gradient_clip: The largest norm of the gradient, or None.
        epsilon: What the algorithm wants added to a denominator, for optimisers that have one.
    """

    compiles: ClassVar[bool] = True  # whether `descend` is plain tensor operations
    rate: Tensor
    moving: Tensor | None  # 1 for each number that may change and 0 for a frozen one

    def __init__(
        self,
        weights: Iterable[Tensor],
        rate: float,
        gradient_clip: float | None = None,
        epsilon: float = 1e-8,
    ) -> None:
        super().__init__()
        self.weights: list[Tensor] = [weight for weight in weights if weight.requires_grad]
        self.sizes = [weight.numel() for weight in self.weights]
        self.size = sum(self.sizes)
        self.first_rate, self.gradient_clip, self.epsilon = rate, gradient_clip, epsilon
        # Replaced where several processes must take the same step.
        self.all_reduce: Callable[[Tensor], Tensor] = lambda gradient: gradient
        # Not saved: the rate follows from the config and the schedule's own state.
        self.register_buffer("rate", torch.tensor(rate), persistent=False)
        self.register_buffer("moving", None, persistent=False)

    @abstractmethod
    def change(self, gradient: Tensor) -> Tensor:
        """What to subtract from the weights [size], given the clipped `gradient` [size].

        It may overwrite `gradient`.
        """

    def minimize(self, loss: Tensor) -> None:
        """Take one step that lowers the scalar `loss`."""
        self.descend(self.all_reduce(self.gradient(loss)))

    def gradient(self, loss: Tensor) -> Tensor:
        parts = torch.autograd.grad(loss, self.weights, materialize_grads=True)
        return torch.cat([part.reshape(-1) for part in parts])

    def flat_weights(self) -> Tensor:
        return torch.cat([weight.detach().reshape(-1) for weight in self.weights])

    def clipped(self, gradient: Tensor) -> Tensor:
        if self.gradient_clip is None:
            return gradient
        norm = gradient.norm()
        # Stacked, or a compiled graph would work the factor out again for every weight.
        factor, _ = torch.stack([(self.gradient_clip / (norm + 1e-6)).clamp(max=1), norm])
        return gradient.mul_(factor)

    def descend(self, gradient: Tensor) -> None:
        """Take one step against `gradient`, which is overwritten."""
        with torch.no_grad():
            change = self.change(self.clipped(gradient))
            if self.moving is not None:
                change = change * self.moving
            for weight, part in zip(self.weights, change.split(self.sizes), strict=True):
                weight -= part.view_as(weight)
