"""Evolution strategies (Salimans et al. 2017)."""

from torch import Tensor
from torch.nn.utils import parameters_to_vector

from manyhead.algos.algorithm import algorithm
from manyhead.algos.evolution.population import Population
from manyhead.ranges import NonNegative


@algorithm
class ES(Population):
    shared = ("policy", "optimizer")
    weight_decay: NonNegative

    def build(self) -> None:
        super().build()
        self.optimizer = self.make_optimizer(self.weights.values())

    def move(self, noise: Tensor, returns: Tensor) -> None:
        plus, minus = centred_ranks(returns)
        ascent = (plus - minus) @ noise / returns.numel()
        self.optimizer.descend(
            self.weight_decay * parameters_to_vector(self.weights.values()) - ascent
        )


def centred_ranks(returns: Tensor) -> Tensor:
    """From -0.5 to 0.5. Equal returns share a rank, so a tie pushes nowhere."""
    _, group, counts = returns.unique(return_inverse=True, return_counts=True)
    ranks = counts.cumsum(0) - (counts + 1) / 2
    return ranks[group] / (returns.numel() - 1) - 0.5
