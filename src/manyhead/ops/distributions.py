"""The distribution of an action vector: Gaussian columns, then one column for each choice."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from manyhead.batch import Tensors

HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)
# Finite, so that 0 × log 0 is 0 in entropies and an empty mask on a last step is harmless.
FORBIDDEN = -1e30


def masked(scores: Tensor, mask: Tensor | None) -> Tensor:
    return scores if mask is None else torch.where(mask, scores, FORBIDDEN)


def argmax_choices(scores: Tensor, choices: tuple[int, ...]) -> Tensor:
    """[R, sum(choices)] scores to the [R, len(choices)] winners, as floats."""
    return join([part.argmax(-1, keepdim=True) for part in scores.split(choices, -1)]).float()


def _gumbel_like(logits: Tensor) -> Tensor:
    return -(-torch.rand_like(logits).clamp(min=1e-20).log()).log()


def sample_choices(logits: Tensor, choices: tuple[int, ...]) -> Tensor:
    """A draw from each softmax, by the Gumbel-max trick."""
    return argmax_choices(logits + _gumbel_like(logits), choices)


def relaxed_choices(logits: Tensor, choices: tuple[int, ...], temperature: float) -> Tensor:
    """The same, one-hot, with the gradient of a Gumbel-softmax (Jang et al. 2017, section 2.2)."""
    noisy = logits + _gumbel_like(logits)
    soft = join([(part / temperature).softmax(-1) for part in noisy.split(choices, -1)])
    return action_vector(argmax_choices(noisy, choices), 0, choices) + (soft - soft.detach())


def with_uniform(logits: Tensor, fraction: float) -> Tensor:
    """Their softmax, mixed with a uniform distribution so that no option becomes impossible."""
    return (1 - fraction) * logits.softmax(-1) + fraction / logits.shape[-1]


def action_vector(action: Tensor, size: int, choices: tuple[int, ...]) -> Tensor:
    """An action as a network's input: `size` elements within their bounds, then one-hot choices."""
    parts = [action[..., :size].clamp(-1, 1)] * bool(size)
    for column, options in enumerate(choices, size):
        parts.append(
            (action[..., column, None] == torch.arange(options, device=action.device)).float()
        )
    return join(parts)


def join(columns: list[Tensor]) -> Tensor:
    return columns[0] if len(columns) == 1 else torch.cat(columns, -1)


@dataclass(frozen=True)
class Normal:
    """Independent Gaussians, optionally followed by tanh. Samples are the values before it."""

    mean: Tensor  # [R, C]
    log_std: Tensor  # [R, C] or [C]
    squash: bool = False
    tanh_epsilon: float = 1e-6

    def log_prob(self, sample: Tensor) -> Tensor:
        z = (sample - self.mean) * (-self.log_std).exp()
        log_prob = (-0.5 * z.square() - (self.log_std + HALF_LOG_2PI)).sum(-1)
        return log_prob - self._log_slope(sample) if self.squash else log_prob

    def entropy(self) -> Tensor:
        entropy = (self.log_std + (0.5 + HALF_LOG_2PI)).sum(-1).expand(len(self.mean))
        # Squashing leaves no closed form: one reparameterised draw estimates the correction.
        return entropy + self._log_slope(self.rsample()) if self.squash else entropy

    def rsample(self) -> Tensor:
        return torch.addcmul(self.mean, self.log_std.exp(), torch.randn_like(self.mean))

    def _log_slope(self, sample: Tensor) -> Tensor:
        return (1 + self.tanh_epsilon - sample.tanh().square()).log().sum(-1)

    def kl_from(self, old: Tensors) -> Tensor:
        log_ratio = old["log_std"] - self.log_std
        shift = (old["mean"] - self.mean) * (-self.log_std).exp()
        return (0.5 * ((2 * log_ratio).expm1() + shift.square()) - log_ratio).sum(-1)

    def parameters(self) -> Tensors:
        return {"mean": self.mean, "log_std": self.log_std.expand_as(self.mean)}


class Choices:
    """Independent categorical choices, with their options side by side."""

    def __init__(self, logits: Tensor, choices: tuple[int, ...]) -> None:
        self.parts = [part.log_softmax(-1) for part in logits.split(choices, -1)]
        self.log_probs = join(self.parts)  # [R, sum(choices)]

    def log_prob(self, sample: Tensor) -> Tensor:
        chosen = sample.long().split(1, -1)
        pairs = zip(self.parts, chosen, strict=True)
        return join([part.gather(-1, index) for part, index in pairs]).sum(-1)

    def entropy(self) -> Tensor:
        return -(self.log_probs.exp() * self.log_probs).sum(-1)

    def kl_from(self, old: Tensors) -> Tensor:
        return (old["log_probs"].exp() * (old["log_probs"] - self.log_probs)).sum(-1)

    def parameters(self) -> Tensors:
        return {"log_probs": self.log_probs}


@dataclass(frozen=True)
class Mixed:
    """Gaussian columns and choices, independent of each other."""

    normal: Normal
    choices: Choices

    def log_prob(self, sample: Tensor) -> Tensor:
        width = self.normal.mean.shape[-1]
        return self.normal.log_prob(sample[:, :width]) + self.choices.log_prob(sample[:, width:])

    def entropy(self) -> Tensor:
        return self.normal.entropy() + self.choices.entropy()

    def kl_from(self, old: Tensors) -> Tensor:
        return self.normal.kl_from(old) + self.choices.kl_from(old)

    def parameters(self) -> Tensors:
        return self.normal.parameters() | self.choices.parameters()


# `kl_from(old)` is KL(old ‖ self), where `old` holds an earlier distribution's `parameters()`.
Distribution = Normal | Choices | Mixed


def overshoot(distribution: Distribution) -> Tensor:
    """Each row's squared distance of the mean from [-1, 1].

    Far outside, every sample is clipped to the same action, and no gradient leads back.
    """
    return (distribution.parameters()["mean"].abs() - 1).relu().square().sum(-1)
