"""An ensemble of models of one step, all run as one batch."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from manyhead.batch import Tensors
from manyhead.nets.moments import Normalizer
from manyhead.optim.adam import Adam
from manyhead.optim.optimizer import Optimizer

VALIDATE_EVERY = 5  # a fifth of the rows is never trained on
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


class Dynamics(nn.Module):
    """From inputs [K, R, ·] to outputs [K, R, ·]. Inside, both are standardised."""

    def __init__(
        self,
        count: int,
        sizes: Sequence[int],
        rate: float,
        optimizer: Callable[..., Optimizer] = Adam,
    ) -> None:
        super().__init__()
        self.count = count
        self.weights = nn.ParameterList(
            torch.randn(count, inputs, outputs) / math.sqrt(inputs)
            for inputs, outputs in pairwise(sizes)
        )
        self.biases = nn.ParameterList(torch.zeros(count, 1, outputs) for outputs in sizes[1:])
        self.inputs, self.outputs = Normalizer((sizes[0],)), Normalizer((sizes[-1],))
        self.optimizer = optimizer(self.parameters(), rate)

    def note(self, inputs: Tensor, outputs: Tensor) -> None:
        for normalizer, rows in ((self.inputs, inputs), (self.outputs, outputs)):
            normalizer.update(rows, torch.ones_like(rows[:, 0]))

    def _standard(self, inputs: Tensor) -> Tensor:
        rows = self.inputs(inputs)
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            rows = torch.baddbmm(bias, silu(rows) if layer else rows, weight)
        return rows

    def forward(self, inputs: Tensor) -> Tensor:
        return self._standard(inputs) / self.outputs.gain + self.outputs.shift

    def errors(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """Each model's, [K]."""
        wanted = (outputs - self.outputs.shift) * self.outputs.gain
        return (self._standard(inputs) - wanted).square().mean((1, 2))

    def fit(
        self, inputs: Tensor, outputs: Tensor, batch_size: int, epochs: int, patience: int
    ) -> Tensors:
        """Stops once no model has improved for `patience` epochs; each keeps its best weights."""
        rows = torch.arange(len(inputs), device=inputs.device)
        # With no period, or it could hold out one copy, or one moment of each episode.
        is_held = rows.double() * GOLDEN_RATIO % 1 < 1 / VALIDATE_EVERY
        held, used = rows[is_held], rows[~is_held]
        held = held.expand(self.count, -1)
        best = [weight.detach().clone() for weight in self.optimizer.weights]
        lowest, stale, done = inputs.new_full((self.count,), math.inf), 0, 0
        while done < epochs and stale < patience:
            # Each model draws its own rows, which keeps them apart where data is scarce.
            drawn = used[torch.randint(len(used), (self.count, len(used)), device=used.device)]
            for index in drawn.split(batch_size, 1):
                self.optimizer.minimize(self.errors(inputs[index], outputs[index]).sum())
            with torch.no_grad():
                errors = self.errors(inputs[held], outputs[held])
                is_better = errors < 0.99 * lowest
                lowest = torch.where(is_better, errors, lowest)
                for kept, weight in zip(best, self.optimizer.weights, strict=True):
                    kept[is_better] = weight[is_better]
            stale, done = 0 if is_better.any() else stale + 1, done + 1
        with torch.no_grad():
            torch._foreach_copy_(self.optimizer.weights, best)
        return {"model_error": lowest.mean(), "model_epochs": torch.tensor(done)}
