"""Adam and AdamW as plain tensor operations."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from manyhead.optim.optimizer import Optimizer
from manyhead.ranges import NonNegative

# The moments of a unit that gets no gradient decay for ever. Below about 1e-38 they would be
# subnormal numbers, on which many processors are a hundred times slower.
NEGLIGIBLE = 1e-30


class Adam(Optimizer):
    """Adam (Kingma and Ba 2015). `weight_decay` times each weight is added to its gradient.

    Unlike `torch.optim.Adam`, it compiles into the same graph as the loss.
    """

    BETAS = (0.9, 0.999)

    def __init__(
        self,
        weights: Iterable[Tensor],
        rate: float,
        gradient_clip: float | None = None,
        epsilon: float = 1e-8,
        *,
        weight_decay: NonNegative = 0.0,
    ) -> None:
        super().__init__(weights, rate, gradient_clip, epsilon)
        self.weight_decay = weight_decay
        self.steps = nn.Buffer(torch.zeros(()))
        self.momentum = nn.Buffer(torch.zeros(self.size))  # the first moment
        self.power = nn.Buffer(torch.zeros(self.size))  # the second

    def change(self, gradient: Tensor) -> Tensor:
        if self.weight_decay:
            gradient += self.weight_decay * self.flat_weights()
        return self.adam_step(gradient)

    def adam_step(self, gradient: Tensor) -> Tensor:
        first, second = self.BETAS
        self.steps.add_(1)
        correction = (1 - second**self.steps).sqrt()
        # Stacked, or a compiled graph would work them out again for every weight.
        size, floor = torch.stack(
            [self.rate * correction / (1 - first**self.steps), self.epsilon * correction]
        )
        self.momentum.lerp_(gradient, 1 - first)
        self.momentum.copy_(self.momentum.hardshrink(NEGLIGIBLE))
        self.power.lerp_(gradient.square_(), 1 - second).clamp_(min=NEGLIGIBLE)
        return size * self.momentum / self.power.sqrt().add_(floor)


class AdamW(Adam):
    """Adam with decoupled weight decay (Loshchilov and Hutter 2019)."""

    def change(self, gradient: Tensor) -> Tensor:
        return self.adam_step(gradient) + self.rate * self.weight_decay * self.flat_weights()
