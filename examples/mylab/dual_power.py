"""A piece: one more risk measure."""

from dataclasses import dataclass

from torch import Tensor

from manyhead import Measure
from manyhead.ranges import Positive


@dataclass(frozen=True, kw_only=True)
class DualPower(Measure):
    """The expected worst of `draws` returns. Its keyword arguments are its config keys."""

    draws: Positive

    @property
    def parameter(self) -> float:
        return self.draws

    def distort(self, tau: Tensor, parameter: Tensor | float) -> Tensor:
        return 1 - (1 - tau) ** parameter
