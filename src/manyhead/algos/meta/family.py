"""One policy with other weights for each of K tasks, run as one batch."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from manyhead.batch import Batch, Tensors, map_values
from manyhead.collect.local import LocalCollector
from manyhead.envs.env import Env
from manyhead.graphs.graph import Value
from manyhead.ops.returns import discounted_returns, gae, standardize, valid_weights
from manyhead.pieces.policy import SAMPLE, Mode, Policy

Weights = Tensors  # by name, each [K, ...]


class Experience(NamedTuple):
    """[K, rows, ...]. `data` also holds the distribution that acted."""

    view: Tensors
    data: Tensors


class Family(nn.Module):
    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(*arguments)

    def for_each(self, function: Callable[..., Any], weights: Weights, *arguments: Any) -> Any:
        """`function` of each task's shard of `arguments`, while the policy has its weights."""

        def one(own: Tensors, *shards: Any) -> Any:
            return functional_call(self, own, (function, *shards))

        return vmap(one, randomness="different")(weights, *arguments)

    def unadapted(self, tasks: int) -> Weights:
        return {
            name: weight.expand(tasks, *weight.shape) for name, weight in self.named_parameters()
        }

    def act(self, weights: Weights, obs: Tensors, mode: Mode = "explore") -> tuple[Tensor, Tensors]:
        """The action and its extras for B copies, of which each task has the next B / K."""
        tasks = len(next(iter(weights.values())))
        shards = map_values(lambda rows: rows.unflatten(0, (tasks, -1)), obs)
        action, extras, _ = self.for_each(
            lambda own: self.policy.act(own, None, {}, mode), weights, shards
        )
        return action.flatten(0, 1), map_values(lambda rows: rows.flatten(0, 1), extras)

    @torch.no_grad()
    def experience(self, weights: Weights, batch: Batch, gamma: float, lam: float) -> Experience:
        tasks = len(next(iter(weights.values())))

        def by_task(steps: Tensor) -> Tensor:
            return steps.unflatten(1, (tasks, -1)).transpose(0, 1).flatten(1, 2)

        view = self.policy.view(batch.rows().obs, {})
        view = map_values(lambda rows: rows.unflatten(0, batch.reward.shape), view)
        vectors = [view[f.name] for f in self.policy.spec.critic_fields if f.kind == "box"]
        returns = by_task(discounted_returns(batch.reward, batch.done, gamma))
        weight = vmap(valid_weights)(by_task(batch.valid))
        value = _fitted(by_task(_features(batch, vectors)), returns, weight)
        value = value.unflatten(1, (len(batch.reward), -1)).transpose(0, 1).flatten(1)
        later = torch.cat([value[1:], torch.zeros_like(value[:1])])
        advantage = gae(batch.reward, gamma * ~batch.done, batch.done, value, later, lam)
        data = {
            SAMPLE: by_task(batch.extras.get(SAMPLE, batch.action)),
            "advantage": vmap(standardize)(by_task(advantage), weight),
            "weight": weight,
        }
        view = map_values(by_task, view)
        return Experience(view, data | self.for_each(self._acted, weights, view, data[SAMPLE]))

    def _acted(self, view: Tensors, sample: Tensor) -> Tensors:
        distribution = self.policy.distribution(view, None, None)
        return distribution.parameters() | {"log_prob": distribution.log_prob(sample)}

    def compared(self, weights: Weights, experience: Experience) -> tuple[Tensor, Tensor]:
        """Each row's probability ratio to the policy that acted, and the divergence from it."""

        def compare(view: Tensors, data: Tensors) -> tuple[Tensor, Tensor]:
            distribution = self.policy.distribution(view, None, None)
            log_ratio = distribution.log_prob(data[SAMPLE]) - data["log_prob"]
            return log_ratio.clamp(max=20).exp(), distribution.kl_from(data)

        return self.for_each(compare, weights, *experience)

    def adapt(
        self, weights: Weights, experience: Experience, rate: float, second_order: bool = False
    ) -> tuple[Weights, Tensor]:
        """One policy-gradient step for each task. Also the mean divergence before it."""
        ratio, divergence = self.compared(weights, experience)
        weight = experience.data["weight"]
        gain = (ratio * experience.data["advantage"] * weight).mean(1).sum()
        slopes = torch.autograd.grad(
            gain,
            list(weights.values()),
            create_graph=second_order,
            retain_graph=True,
            materialize_grads=True,
        )
        pairs = zip(weights.items(), slopes, strict=True)
        return {name: old + rate * slope for (name, old), slope in pairs}, (
            divergence * weight
        ).mean()


def _features(batch: Batch, vectors: list[Tensor]) -> Tensor:
    """[T, B, ·]: of the linear baseline of Duan et al. 2016."""
    times = torch.arange(len(batch.first), device=batch.first.device).unsqueeze(-1)
    age = (times - (times * batch.first).cummax(0).values) / len(times)
    clocks = torch.stack([age**power for power in range(4)], -1)
    seen = [vector.reshape(*age.shape, -1).clamp(-10, 10) for vector in vectors]
    return torch.cat([clocks, *seen, *(vector.square() for vector in seen)], -1)


def _fitted(features: Tensor, targets: Tensor, weight: Tensor) -> Tensor:
    """Ridge regression for each task, in float64 because the features are nearly collinear."""
    inputs = features.double()
    weighted = (inputs * weight.unsqueeze(-1)).mT
    ridge = 1e-4 * torch.eye(inputs.shape[-1], device=inputs.device)
    solution = torch.linalg.solve(weighted @ inputs + ridge, weighted @ targets.double()[..., None])
    return (inputs @ solution)[..., 0].to(targets.dtype)


class FamilyCollector(LocalCollector):
    """Acts with `weights`."""

    def __init__(self, env: Env, family: Family, seed: int) -> None:
        super().__init__(env, family.policy, seed)
        self.family, self.graphs = family, []
        self.weights: Weights = {}

    def _act(self, mode: Mode, obs: Tensors, first: Tensor, state: Tensors) -> tuple[Value, ...]:
        action, extras = self.family.act(self.weights, obs, mode)
        return action, self.actuator["codec"](action), extras, {}
