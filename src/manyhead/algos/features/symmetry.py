"""Symmetry as augmentation and as a loss (Abdolhosseini et al. 2019; Mittal et al. 2024)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from manyhead.algos.extensions import Extension
from manyhead.algos.on_policy.ppo import PPO
from manyhead.algos.on_policy.rollout import DRAWN_LOG_PROB
from manyhead.batch import Batch, Tensors, map_values
from manyhead.envs.actions import ActionCodec
from manyhead.errors import SettingError
from manyhead.ops.distributions import Distribution
from manyhead.pieces.policy import SAMPLE, Policy
from manyhead.ranges import NonNegative


@torch.no_grad()
def with_log_probs(batch: Batch, policy: Policy) -> Batch:
    """A mirrored step is as likely as the real one, so its ratio divides by that (Mittal et al.).

    Where the policy is lopsided, its own odds of the mirrored action are tiny, and the ratio to
    them would explode.
    """
    rows = batch.rows()
    distribution = policy.distribution(policy.view(rows.obs, rows.extras), None, rows.first)
    log_prob = distribution.log_prob(rows.extras.get(SAMPLE, rows.action))
    return replace(batch, extras=batch.extras | {DRAWN_LOG_PROB: log_prob.view_as(batch.reward)})


class Symmetry(Extension):
    """`function` maps observations and actions [R, ...], in the environment's units, to both again.

    Observations are one tensor, or a dict of them by key. `mirror` is the function's name.
    """

    def __init__(
        self, function: Callable[..., Any], *, mirror: str, augment: bool, coeff: NonNegative
    ) -> None:
        super().__init__()
        if not (augment or coeff):
            raise SettingError("symmetry has no effect: set symmetry.augment or symmetry.coeff.")
        self.function, self.augment, self.coeff = function, augment, coeff

    def hooks(self, offered: Any) -> set[str]:
        augmenting = "replayed" if "replayed" in offered else "collected"
        return {*[augmenting] * self.augment, *["actor_loss"] * bool(self.coeff)}

    def build(self, algorithm: Any) -> None:
        policy: Policy = algorithm.policy
        spec, self.policies = policy.spec, [policy]  # in a list, so that it is no submodule
        if policy.actor.reader.memory_size or len(spec.actions) > 1 or spec.masks:
            raise SettingError(
                "symmetry needs a net without memory, one action space, and no mask."
            )
        if self.coeff and spec.choices:
            raise SettingError("symmetry.coeff needs continuous actions. Use symmetry.augment.")
        if self.augment and algorithm.tolerates_lag and "replayed" not in algorithm.joints:
            raise SettingError(
                "symmetry.augment needs fresh rollouts or replay. Use symmetry.coeff."
            )
        self.decoder: Any = ActionCodec(spec).decoders[0]
        self.names = [field.name for field in spec.observations]
        self.is_bare = not spec.observations[0].path
        obs = {f.name: torch.randn(4, *f.shape) for f in spec.observations if f.kind == "box"}
        obs = {
            k: torch.from_numpy(v[:1]).repeat_interleave(4, 0) for k, v in algorithm.env.obs.items()
        } | obs
        action = torch.rand(4, spec.continuous_size + len(spec.choices)) * bool(
            spec.continuous_size
        )
        back, again = self.mirrored(*self.mirrored(obs, action))
        pairs = [(again, action), *((back[name], obs[name]) for name in obs)]
        if not all(torch.allclose(a.float(), b.float(), atol=1e-4) for a, b in pairs):
            raise SettingError("symmetry.mirror must undo itself, but applied twice it does not.")

    def mirrored(self, obs: Tensors, action: Tensor) -> tuple[Tensors, Tensor]:
        """Of raw observations [R, ...], and of unclipped actions in the policy's units."""
        offset, scale = self.decoder.offset.float(), self.decoder.scale.float()
        own = {name: obs[name].clone() for name in self.names}  # the function may work in place
        acted = (offset + scale * action).view(self.decoder.shape)
        is_choice = bool(self.policies[0].spec.choices)
        seen, acted = self.function(
            own["obs"] if self.is_bare else own, acted.long() if is_choice else acted
        )
        seen = {"obs": seen} if self.is_bare else seen
        if any(name not in seen or seen[name].shape != obs[name].shape for name in self.names):
            raise SettingError("symmetry.mirror must return every observation, each in its shape.")
        acted = (acted.reshape(action.shape).float() - offset) / torch.where(scale > 0, scale, 1)
        return obs | {name: seen[name].to(obs[name].dtype) for name in self.names}, acted

    def collected(self, algorithm: Any, batch: Batch) -> Batch:
        """The mirrored steps lie beside the real ones, as more copies."""
        if isinstance(algorithm, PPO):
            batch = with_log_probs(batch, algorithm.policy)
        rows, shape = batch.rows(), batch.reward.shape
        obs, action = self.mirrored(rows.obs, rows.action)
        extras = dict(rows.extras)
        if SAMPLE in extras:
            extras[SAMPLE] = algorithm.policy.exploration.sample_of(action)
        later = self.mirrored(rows.next_obs, rows.action)[0]
        image = replace(rows, obs=obs, action=action, next_obs=later, extras=extras)
        both = Batch.stacked([batch, image.map(lambda tensor: tensor.unflatten(0, shape))])
        return both.map(lambda tensor: tensor.transpose(0, 1).flatten(1, 2))

    def replayed(
        self, obs: Tensors, later: Tensors, data: Tensors
    ) -> tuple[Tensors, Tensors, Tensors]:
        """A random half of the steps are mirrored."""
        seen, action = self.mirrored(obs, data["action"])
        images = seen, self.mirrored(later, action)[0], data | {"action": action}
        flips = torch.rand(len(action), device=action.device) < 0.5

        def mixed(real: Tensors, image: Tensors) -> Tensors:
            return {
                name: torch.where(flips.view(-1, *[1] * (rows.ndim - 1)), image[name], rows)
                for name, rows in real.items()
            }

        return mixed(obs, images[0]), mixed(later, images[1]), mixed(data, images[2])

    def actor_loss(self, distribution: Distribution, view: Tensors, data: Tensors) -> Tensor:
        """The squared distance of the action in the mirrored state from the mirrored action."""
        policy = self.policies[0]
        action = policy.exploration.action(distribution.parameters()["mean"]).detach()
        obs, wanted = self.mirrored(policy.observer.undo(map_values(Tensor.detach, view)), action)
        image = policy.distribution(
            view | policy.observer({k: obs[k] for k in self.names}), None, None
        )
        mean = policy.exploration.action(image.parameters()["mean"])
        return self.coeff * (mean - wanted).square().sum(-1)
