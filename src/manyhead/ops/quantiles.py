"""Losses between return distributions, by sorting: no atoms × atoms table is ever built."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

HUBER_FRACTION = 0.1  # of the mean L1 loss: the widest threshold of `narrow_quantile_huber`


class Returns(NamedTuple):
    """Distributions of returns: `atoms` [..., K], equally likely unless `probs` is given."""

    atoms: Tensor
    probs: Tensor | None = None
    ascending: bool = False  # already sorted, which saves doing it for every minibatch

    def mean(self) -> Tensor:
        return self.atoms.mean(-1) if self.probs is None else (self.atoms * self.probs).sum(-1)

    def sorted(self) -> "Returns":
        if self.ascending:
            return self
        atoms, order = self.atoms.sort(-1)
        probs = None if self.probs is None else self.probs.expand_as(atoms).gather(-1, order)
        return Returns(atoms, probs, True)

    def equally_likely(self) -> Tensor:
        """As many atoms, each of the same mass."""
        if self.probs is None:
            return self.atoms
        atoms, probs, _ = self.sorted()
        assert probs is not None
        taus = midpoints(atoms.shape[-1], atoms.device).expand_as(atoms).contiguous()
        rank = torch.searchsorted(probs.cumsum(-1), taus)
        return atoms.gather(-1, rank.clamp(max=atoms.shape[-1] - 1))

    def mixture(self, odds: Tensor | None) -> "Returns":
        """[R, options, K] to [R, options × K] by each option's `odds`; None if there is but one."""
        if odds is None:
            probs = None if self.probs is None else self.probs.squeeze(1)
            return Returns(self.atoms.squeeze(1), probs, self.ascending)
        return Returns(self.atoms.flatten(1), (odds.unsqueeze(-1) * self.masses()).flatten(1))

    def masses(self) -> Tensor:
        if self.probs is not None:
            return self.probs
        return self.atoms.new_full(self.atoms.shape[-1:], 1 / self.atoms.shape[-1])


def midpoints(count: int, device: torch.device | None = None) -> Tensor:
    return (torch.arange(count, device=device) + 0.5) / count


def _moments_below(points: Tensor, target: Returns, count: int) -> list[Tensor]:
    """E[Y^n 1[Y < point]] for n = 0 .. count - 1, each shaped like `points`."""
    rank = torch.searchsorted(target.atoms.contiguous(), points.detach().contiguous())
    term = target.masses().expand_as(target.atoms)
    moments = []
    for _ in range(count):
        moments.append(pad(term.cumsum(-1), (1, 0)).gather(-1, rank))
        term = term * target.atoms
    return moments


def _shortfall(points: Tensor, target: Returns) -> Tensor:
    """E[max(point - Y, 0)]."""
    mass, total = _moments_below(points, target, 2)
    return points * mass - total


def _centred(atoms: Tensor, target: Returns) -> tuple[Tensor, Returns]:
    """Both moved so that the target's mean is 0, which keeps the running sums precise."""
    target = target.sorted()
    centre = target.mean().unsqueeze(-1)
    return atoms - centre, target._replace(atoms=target.atoms - centre)


def quantile_l1(atoms: Tensor, taus: Tensor, target: Returns) -> Tensor:
    """The mean over i and j of |τ_i - 1[u < 0]| |u|, u = Y_j - θ_i (Dabney et al. 2018, eq. 8)."""
    atoms, target = _centred(atoms, target)
    return (_shortfall(atoms, target) - taus * atoms).mean(-1)


def quantile_huber(atoms: Tensor, taus: Tensor, target: Returns, kappa: Tensor | float) -> Tensor:
    """As `quantile_l1`, with the Huber function of u for |u| (Dabney et al. 2018, eq. 10)."""
    # For u > 0, Huber(u) = (u² - max(u - κ, 0)²) / 2. The squares cancel, hence float64.
    precise = Returns(target.atoms.double(), target.masses().double(), target.ascending)
    theta, precise = _centred(atoms.double(), precise)
    points = torch.cat([theta - kappa, theta, theta + kappa], -1)
    mass, total, squares = _moments_below(points, precise, 3)
    below = points * (points * mass - 2 * total) + squares  # E[max(point - Y, 0)²]
    variance = (precise.atoms.square() * precise.masses()).sum(-1, keepdim=True)
    above = points.square() + variance - below
    far_below, near_below, _ = below.chunk(3, -1)
    _, near_above, far_above = above.chunk(3, -1)
    loss = (1 - taus) * (near_below - far_below) + taus * (near_above - far_above)
    return (loss.mean(-1) / 2).to(atoms.dtype)


def narrow_quantile_huber(atoms: Tensor, taus: Tensor, target: Returns, kappa: float) -> Tensor:
    """As `quantile_huber`, but quadratic only over a small part of the typical error.

    Errors under the threshold fit expectiles, which hide a tail. With a threshold that follows the
    errors, the atoms are quantiles at any scale of reward. Large errors keep the slope κ.
    """
    typical = quantile_l1(atoms.detach(), taus, target).mean().double()
    threshold = (HUBER_FRACTION * typical).clamp(1e-12, kappa)
    return quantile_huber(atoms, taus, target, threshold) * (kappa / threshold).to(atoms.dtype)


def quantile_l1_mse(
    atoms: Tensor, taus: Tensor, target: Returns, weight: float, drawn: bool = False
) -> Tensor:
    """`quantile_l1` for the distribution's shape, plus the squared error of its mean.

    The squared error learns large errors first. It also keeps the mean right when an outcome is
    too rare to be a quantile: the outermost atom moves out to make up for it. The first term is
    multiplied by `weight` and by its own mean over the rows, so both terms have the same units.
    """
    shape, count = quantile_l1(atoms, taus, target), atoms.shape[-1]
    mean = atoms.mean(-1)
    squared = (mean - target.mean()).square()
    if drawn and count > 1:
        # Take out the noise of the draws of τ, or narrowing the distribution would lower the loss.
        noise = (atoms - mean.unsqueeze(-1)).square().mean(-1) / (count - 1)
        squared = squared - (noise - noise.detach())
    return weight * shape.detach().mean() * shape + squared


def energy_distance(atoms: Tensor, target: Returns, drawn: bool = False) -> Tensor:
    """2 E|X - Y| - E|X - X'| - E|Y - Y'| over all pairs.

    If the atoms are independent draws, an atom's zero distance to itself is left out. Counting it
    would shrink the tails.
    """
    atoms, target = _centred(atoms, target)
    across, count = (2 * _shortfall(atoms, target) - atoms).mean(-1), atoms.shape[-1]
    within = _mean_distance(Returns(atoms).sorted()) * (count / max(1, count - 1) if drawn else 1)
    return 2 * across - within - _mean_distance(target)


def _mean_distance(returns: Returns) -> Tensor:
    """E|X - X'| = 2 E[X (2 F(X) - 1)], with F taken half way up each atom's step."""
    masses = returns.masses()
    return 2 * (returns.atoms * masses * (2 * masses.cumsum(-1) - masses - 1)).sum(-1)
