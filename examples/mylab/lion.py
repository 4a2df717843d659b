"""An optimiser: Lion (Chen et al. 2023), which steps by the sign of a smoothed gradient."""

from typing import Any

import torch
from torch import Tensor, nn

from manyhead import Optimizer


class Lion(Optimizer):
    def __init__(self, *structure: Any, beta: float) -> None:
        super().__init__(*structure)
        self.beta, self.momentum = beta, nn.Buffer(torch.zeros(self.size))  # buffers are saved

    def change(self, gradient: Tensor) -> Tensor:
        direction = self.momentum.lerp(gradient, 0.1).sign()
        self.momentum.lerp_(gradient, 1 - self.beta)
        return self.rate * direction
