"""The critic of costs for an actor that learns from replay."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from manyhead.batch import SIGNAL, Batch, Tensors
from manyhead.nets.moments import RewardScaler
from manyhead.nets.normed import in_mode
from manyhead.pieces.critics import ScalarCritic, chosen

TAU = 0.01  # how far the target moves at each update


class CostCritic(nn.Module):
    """For SAC: Q of each cost, divided by the cost's root mean square, learned from replay."""

    def __init__(self, algorithm: Any, keys: tuple[str, ...]) -> None:
        super().__init__()
        spec, pieces, self.keys = algorithm.spec, algorithm.pieces, keys
        self.algorithms, self.options = [algorithm], sum(spec.choices) or 1  # so it is no submodule
        reader = pieces.net.reader(spec.critic_fields + pieces.measure.fields)
        shape = spec.continuous_size, self.options * len(keys)
        self.net = ScalarCritic(
            reader, *shape, hidden=[128, 128], activation="relu", dueling=False, loss="mse"
        )
        self.target = deepcopy(self.net).requires_grad_(False)
        self.optimizer = pieces.optimizer(self.net.parameters(), 1e-3)
        self.sizes: Any = nn.ModuleList(RewardScaler() for _ in range(1 + len(keys)))

    def observe(self, batch: Batch) -> None:
        for size, values in zip(
            self.sizes, [batch.reward, *map(batch.signals.get, self.keys)], strict=True
        ):
            size.update(values.flatten(), batch.valid.flatten())  # type: ignore[union-attr]

    def follow_schedule(self) -> None:
        """Its rate falls with the algorithm's, so that the last policy's cost is steady."""
        algorithm = self.algorithms[0]
        if algorithm.schedule == "linear":
            self.optimizer.rate.fill_(self.optimizer.first_rate * max(0, 1 - algorithm.budget_used))

    def _values(self, net: ScalarCritic, view: Tensors, action: Tensor | None) -> Tensor:
        """[R, options, keys]."""
        inputs = net.reader(view)[0]
        inputs = inputs if action is None else torch.cat([inputs, action], -1)
        return net(inputs).mean().unflatten(-1, (self.options, -1))

    def _expected(self, net: ScalarCritic, distribution: Any, view: Tensors) -> Tensor:
        """[R, keys], under the policy."""
        move = self.algorithms[0].propose_from(distribution)
        values = self._values(net, view, move.action)
        return (values if move.probs is None else values * move.probs.unsqueeze(-1)).sum(1)

    def fit(self, steps: Any) -> None:
        algorithm, pairs = self.algorithms[0], zip(self.keys, self.sizes[1:], strict=True)
        with torch.no_grad(), in_mode(algorithm.policy, training=False):
            later = algorithm.policy.distribution(steps.next_view, None, None)
            cost = torch.stack([steps.data[SIGNAL + key] / size.scale for key, size in pairs], -1)
            future = self._expected(self.target, later, steps.next_view)
            target = cost + steps.data["discount"].unsqueeze(-1) * future
        is_choice = bool(algorithm.spec.choices)
        values = self._values(self.net, steps.view, None if is_choice else steps.action)
        values = chosen(values, steps.action if is_choice else None)
        self.optimizer.minimize(steps.mean((values - target).square().sum(-1)))
        with torch.no_grad():
            for copy, weight in zip(self.target.parameters(), self.net.parameters(), strict=True):
                copy.lerp_(weight, TAU)

    def in_units_of_value(self, distribution: Any, view: Tensors) -> Tensor:
        """As if each cost had the root mean square of the rewards that the critics learn from."""
        gain = 1 / self.algorithms[0].in_reward_units(torch.ones_like(size := self.sizes[0].scale))
        return self._expected(self.net, distribution, view) * size * gain
