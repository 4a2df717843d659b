"""Returns and advantages over [T, B, ...] tensors."""

import torch
from torch import Tensor


def backward_sum(term: Tensor, carry: Tensor) -> Tensor:
    """y_t = term_t + carry_t * y_{t+1}, with nothing after the last step.

    Each pass doubles the span that is summed, so a rollout takes log2(T) operations.
    """
    total, carry = term.clone(), carry.clone()
    span = 1
    while span < len(total):
        total[:-span] += carry[:-span] * total[span:]
        carry[:-span] = carry[:-span] * carry[span:]
        span *= 2
    return total


def lambda_returns(
    reward: Tensor, discount: Tensor, done: Tensor, next_atoms: Tensor, keep: Tensor | float
) -> Tensor:
    """Y_t = r_t + discount_t * (keep * Y_{t+1} + (1 - keep) * next_atoms_t), shaped [T, B, K].

    A constant `keep` gives TD(λ). A coin with bias λ for each atom gives SR(λ) (Nam et al. 2021).
    `discount` is zero after a terminal step, and `next_atoms` belong to the true successor.
    """
    goes_on = ~done
    goes_on[-1] = False
    keep = keep * goes_on.unsqueeze(-1).to(reward.dtype)
    discount = discount.unsqueeze(-1)
    return backward_sum(reward.unsqueeze(-1) + discount * (1 - keep) * next_atoms, discount * keep)


def gae(
    reward: Tensor, discount: Tensor, done: Tensor, value: Tensor, next_value: Tensor, lam: float
) -> Tensor:
    """Generalised advantage estimate (Schulman et al. 2016, eq. 16)."""
    return backward_sum(reward + discount * next_value - value, lam * discount * ~done)


def vtrace(
    reward: Tensor,
    discount: Tensor,
    done: Tensor,
    value: Tensor,
    next_value: Tensor,
    ratio: Tensor,
    lam: float,
) -> tuple[Tensor, Tensor]:
    """Advantages and value targets, with ρ and c capped at 1 (Espeholt et al. 2018, eq. 1)."""
    rho, goes_on = ratio.clamp(max=1), discount * ~done
    error = reward + discount * next_value - value
    excess = backward_sum(rho * error, lam * rho * goes_on)  # v_t - V_t
    next_excess = torch.cat([excess[1:], torch.zeros_like(excess[:1])])
    return rho * (error + lam * goes_on * next_excess), value + excess


def discounted_returns(reward: Tensor, done: Tensor, gamma: float) -> Tensor:
    """The discounted sum up to the end of the episode or of the rollout."""
    return backward_sum(reward, gamma * (~done).to(reward.dtype))


def rescale(value: Tensor) -> Tensor:
    """h(x) = sign(x) (√(|x| + 1) - 1) + 0.001 x (Pohlen et al. 2018)."""
    return value.sign() * ((value.abs() + 1).sqrt() - 1) + 1e-3 * value


def unrescale(value: Tensor) -> Tensor:
    """h⁻¹, with the quadratic's root in the form that does not cancel."""
    shifted = value.abs() + 1 + 1e-3
    root = 2 * shifted / (1 + (1 + 4e-3 * shifted).sqrt())
    return value.sign() * (root.square() - 1)


def symlog(value: Tensor) -> Tensor:
    return value.sign() * value.abs().log1p()


def valid_weights(valid: Tensor) -> Tensor:
    """Weights with mean 1 that are 0 on filler, so that a weighted mean is one over real steps."""
    return valid * (valid.numel() / valid.sum().clamp(min=1))


def standardize(values: Tensor, weight: Tensor) -> Tensor:
    """Zero mean and unit spread under `valid_weights`; zeros if the values are all the same."""
    centred = values - (values * weight).mean()
    return centred / (torch.sqrt((centred.square() * weight).mean()) + 1e-8)
