"""Augmented random search, version V2-t (Mania, Guy and Recht 2018)."""

import numpy as np
from torch import Tensor

from manyhead.algos.algorithm import algorithm
from manyhead.algos.evolution.population import Population
from manyhead.ranges import PositiveFraction


@algorithm
class ARS(Population):
    top_share: PositiveFraction  # of the directions that are used
    survival_bonus: float = 0.0  # what the environment pays each step only for staying alive

    def objective(self, reward: np.ndarray) -> np.ndarray:
        """Section 4.2: with the bonus left in, search settles for standing still."""
        return reward - self.survival_bonus

    def move(self, noise: Tensor, returns: Tensor) -> None:
        """Algorithm 2, lines 6 and 7."""
        count = max(1, round(self.top_share * len(noise)))
        best = returns.amax(0).argsort(descending=True, stable=True)[:count]
        kept = returns[:, best]
        pull = ((kept[0] - kept[1]) / (kept.std(correction=0) + 1e-8)).float()
        change = self.learning_rate / count * pull @ noise[best]
        for weight, part in zip(self.weights.values(), change.split(self.sizes), strict=True):
            weight.add_(part.view_as(weight))
