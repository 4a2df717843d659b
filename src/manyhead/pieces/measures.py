"""The `measure` group: how a distribution of returns becomes one value."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar

import torch
from annotated_types import Ge, Le
from torch import Tensor
from torch.nn.functional import pad

from manyhead.batch import Tensors
from manyhead.envs.spec import Field
from manyhead.errors import SettingError
from manyhead.ops.quantiles import Returns
from manyhead.ranges import Fraction, PositiveFraction

RISK = "risk level"  # the entry of a view or state that holds a conditioned measure's parameter
PROGRESS = "episode progress"  # the return that is still needed, and the steps taken
ZOOMS = (4, 16, 64)  # networks also see the needed return so magnified, and cut off by tanh
TAIL_STEPS = 100_000  # the resolution of `Measure.tail`
Beta = Annotated[float, Ge(-5), Le(5)]


@dataclass(frozen=True, kw_only=True)
class Measure(ABC):
    """A distortion risk measure: ∫ F⁻¹(τ) dg(τ) for a g that rises from 0 to 1.

    With `train_range`, the parameter is drawn from that range for each training episode and shown
    to the actor and the critic, so that one policy serves every level.
    """

    neutral: ClassVar[bool] = False
    is_of_episodes: ClassVar[bool] = False  # whether the policy keeps its return so far
    band: ClassVar[float] = 0.0  # the least span of τ over which the slope of g is taken
    train_range: tuple[float, float] | None = None

    @property
    @abstractmethod
    def parameter(self) -> float: ...

    @abstractmethod
    def distort(self, tau: Tensor, parameter: Tensor | float) -> Tensor:
        """g(τ)."""

    def __post_init__(self) -> None:
        self.require_trained(self.parameter)

    def require_trained(self, parameter: float) -> None:
        if self.train_range and not self.train_range[0] <= parameter <= self.train_range[1]:
            raise SettingError(
                f"The risk level {parameter:g} is outside measure.train_range, "
                f"{list(self.train_range)}."
            )

    @property
    def fields(self) -> tuple[Field, ...]:
        """What this measure adds to the input of networks."""
        low, high = self.train_range or (0, 0)
        return (Field(RISK, (), "box", (1,), "float32", (low,), (high,)),) * bool(self.train_range)

    @property
    def observed(self) -> tuple[Field, ...]:
        """Those of `fields` that change at each step, and that batches carry as observations."""
        return ()

    @property
    def for_scores(self) -> "Measure":
        """The measure of evaluation returns that this one stands for."""
        return self

    def tail(self, parameter: float) -> float:
        """The fraction of returns, from the nearer end, on which the measure rests.

        It is twice the fraction that holds half of the weight: 1 for the mean, and CVaR's level.
        """
        taus = torch.linspace(0, 1, TAIL_STEPS + 1, dtype=torch.float64)
        below = int((self.distort(taus, parameter) < 0.5 - 1e-9).sum())
        return 2 * max(1, min(below, TAIL_STEPS - below)) / TAIL_STEPS

    def value(self, returns: Returns, view: Tensors) -> Tensor:
        """[R, ..., K] atoms to [R, ...] values."""
        returns = returns.sorted()
        weights = self.distort(_edges(returns), self._parameter(returns, view)).diff()
        return (returns.atoms * weights).sum(-1)

    def utility(self, samples: Tensor, returns: Returns, view: Tensors) -> Tensor:
        """The measure's influence function at `returns`: u(x) = ∫ˣ g′(F(z)) dz, for [R, N] samples.

        Making an outcome x more likely raises the measure in proportion to u(x) - E[u].
        """
        returns = returns.sorted()
        atoms, edges, parameter = returns.atoms, _edges(returns), self._parameter(returns, view)
        reach = max(self.band, 1 / atoms.shape[-1]) / 2
        low, high = (edges - reach).clamp(min=0), (edges + reach).clamp(max=1)
        slopes = (self.distort(high, parameter) - self.distort(low, parameter)) / (high - low)
        slopes = slopes.expand(len(atoms), -1)  # [R, K + 1]: below, between and above the atoms
        heights = pad((slopes[:, 1:-1] * atoms.diff()).cumsum(-1), (1, 0))
        segment = torch.searchsorted(atoms.contiguous(), samples.contiguous())
        knot = (segment - 1).clamp(min=0)
        rise = slopes.gather(-1, segment) * (samples - atoms.gather(-1, knot))
        return heights.gather(-1, knot) + rise

    def _parameter(self, returns: Returns, view: Tensors) -> Tensor | float:
        if not (self.train_range and RISK in view):
            return self.parameter
        return self.decode(view[RISK]).view(-1, *[1] * (returns.atoms.ndim - 1))

    def encode(self, parameter: float) -> float:
        """A parameter as networks see it: -1 to 1 over `train_range`."""
        low, high = self.train_range or (0, 1)
        return (2 * parameter - low - high) / max(high - low, 1e-12)

    def decode(self, code: Tensor) -> Tensor:
        low, high = self.train_range or (0, 1)
        return low + (code + 1) * ((high - low) / 2)


def _edges(returns: Returns) -> Tensor:
    """The distribution function before the first sorted atom and after each: [..., K + 1]."""
    count = returns.atoms.shape[-1]
    if returns.probs is None:
        return torch.arange(count + 1, device=returns.atoms.device) / count
    return pad(pad(returns.probs[..., :-1].cumsum(-1).clamp(max=1), (1, 0)), (0, 1), value=1.0)


@dataclass(frozen=True, kw_only=True)
class Mean(Measure):
    neutral = True

    @property
    def parameter(self) -> float:
        return 0.0

    def distort(self, tau: Tensor, parameter: Tensor | float) -> Tensor:
        return tau

    def value(self, returns: Returns, view: Tensors) -> Tensor:
        return returns.mean()


@dataclass(frozen=True, kw_only=True)
class ValueAtRisk(Measure):
    """The return below which a fraction `level` falls: cautious under 0.5, risk-seeking above."""

    band = 0.1
    level: Fraction

    @property
    def parameter(self) -> float:
        return self.level

    def distort(self, tau: Tensor, parameter: Tensor | float) -> Tensor:
        # Sorted atom number floor(level × K); the margin is for rounding.
        return ((tau > parameter + 1e-6) | (tau >= 1)).to(tau.dtype)

    def tail(self, parameter: float) -> float:
        # Levels 0 and 1 ask for the outermost atom, however many there are.
        return 2 * min(parameter, 1 - parameter) or 1.0


@dataclass(frozen=True, kw_only=True)
class ConditionalValueAtRisk(Measure):
    """The mean of the worst fraction `level` of returns."""

    level: PositiveFraction
    train_range: tuple[PositiveFraction, PositiveFraction] | None = None

    @property
    def parameter(self) -> float:
        return self.level

    def distort(self, tau: Tensor, parameter: Tensor | float) -> Tensor:
        return (tau / parameter).clamp(max=1)


@dataclass(frozen=True, kw_only=True)
class EpisodeCVaR(Mean):
    """The mean of the worst fraction `level` of whole episodes' returns.

    Critics take the mean of capped rewards: see `ReturnCapping`.
    """

    is_of_episodes = True
    level: PositiveFraction

    @property
    def fields(self) -> tuple[Field, ...]:
        size = 2 + len(ZOOMS)
        return (Field(PROGRESS, (), "box", (size,), "float32", (-5,) * size, (5,) * size),)

    @property
    def observed(self) -> tuple[Field, ...]:
        return (Field(PROGRESS, (), "box", (2,), "float32", (-torch.inf,) * 2, (torch.inf,) * 2),)

    @property
    def for_scores(self) -> Measure:
        return ConditionalValueAtRisk(level=self.level)


@dataclass(frozen=True, kw_only=True)
class Wang(Measure):
    """g(τ) = Φ(Φ⁻¹(τ) + β) (Wang 2000): cautious for β > 0, risk-seeking for β < 0."""

    beta: Beta
    train_range: tuple[Beta, Beta] | None = None

    @property
    def parameter(self) -> float:
        return self.beta

    def distort(self, tau: Tensor, parameter: Tensor | float) -> Tensor:
        # Kept off 0 and 1, where the slope of Φ⁻¹ is infinite, then put back.
        inside = torch.special.ndtr(torch.special.ndtri(tau.clamp(1e-7, 1 - 1e-7)) + parameter)
        return torch.where((tau > 0) & (tau < 1), inside, tau.detach())
