"""How many passes over a rollout its advantages can bear."""

import torch
from torch import Tensor

FEWEST_EPOCHS, MOST_EPOCHS = 2, 10
MEMORY = 0.9  # of earlier rollouts, so that one without a rare event gets no more passes


class AutoEpochs:
    """Fewer passes where a few steps hold most of the advantage, as with rare crashes.

    After some passes the ratio's clip silences those steps, while all the others go on pulling.
    The policy would then learn as if the rare events were smaller than they are.
    """

    def __init__(self) -> None:
        self.sums = torch.zeros(3)  # of the advantage's powers 0, 2 and 4

    @staticmethod
    def powers(advantage: Tensor, weight: Tensor) -> Tensor:
        return torch.stack([(advantage**power * weight).mean() for power in (0, 2, 4)])

    def __call__(self, powers: Tensor, rows: int) -> int:
        self.sums = MEMORY * self.sums.cpu() + powers.cpu()
        count, second, fourth = self.sums.tolist()
        effective_rows = rows * second**2 / (fourth * count) if fourth else rows
        return min(MOST_EPOCHS, max(FEWEST_EPOCHS, round(effective_rows**0.5 / 2)))
