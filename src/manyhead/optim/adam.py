"""Gradient, clipping and Adam as plain tensor operations."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn


class Adam(nn.Module):
    """Adam (Kingma and Ba 2015) whose whole state, the rate included, is in buffers.

    Unlike `torch.optim.Adam` it traces into the same graph as the loss, and a schedule can change
    the rate on the device.
    """

    BETAS = (0.9, 0.999)
    rate: Tensor
    steps: Tensor
    momentum: Tensor
    power: Tensor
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
        self.first_rate, self.gradient_clip, self.epsilon = rate, gradient_clip, epsilon
        # Replaced where several processes must take the same step.
        self.all_reduce: Callable[[Tensor], Tensor] = lambda gradient: gradient
        # Not saved: the rate follows from the config and the schedule's own state.
        self.register_buffer("rate", torch.tensor(rate), persistent=False)
        self.register_buffer("moving", None, persistent=False)
        self.register_buffer("steps", torch.zeros(()))
        self.register_buffer("momentum", torch.zeros(sum(self.sizes)))
        self.register_buffer("power", torch.zeros(sum(self.sizes)))

    def minimize(self, loss: Tensor) -> None:
        """Take one step down `loss`."""
        self.descend(self.all_reduce(self.gradient(loss)))

    def gradient(self, loss: Tensor) -> Tensor:
        parts = torch.autograd.grad(loss, self.weights, materialize_grads=True)
        return torch.cat([part.reshape(-1) for part in parts])

    def descend(self, gradient: Tensor) -> None:
        """Take one step along `gradient`, which is overwritten."""
        with torch.no_grad():
            first, second = self.BETAS
            self.steps += 1
            correction = (1 - second**self.steps).sqrt()
            scalars = [self.rate * correction / (1 - first**self.steps), self.epsilon * correction]
            if self.gradient_clip is not None:
                scalars.append((self.gradient_clip / (gradient.norm() + 1e-6)).clamp(max=1))
            # Stacked, or a compiled graph would work them out again for every weight.
            size, floor, *shrink = torch.stack(scalars)
            if shrink:
                gradient *= shrink[0]
            self.momentum.lerp_(gradient, 1 - first)
            self.power.lerp_(gradient.square_(), 1 - second)
            change = size * self.momentum / self.power.sqrt().add_(floor)
            if self.moving is not None:
                change *= self.moving
            for weight, part in zip(self.weights, change.split(self.sizes), strict=True):
                weight -= part.view_as(weight)
