"""From each agent's utility [R, agents] and the state [R, width] to the team's value [R]."""

import math

from torch import Tensor, nn
from torch.nn.functional import elu

from manyhead.nets.mlp import linear


class SumMixer(nn.Module):
    """Value decomposition (Sunehag et al. 2018)."""

    def __init__(self, agents: int, state_width: int, width: int) -> None:
        super().__init__()

    def forward(self, utilities: Tensor, state: Tensor) -> Tensor:
        return utilities.sum(-1)


class MonotonicMixer(nn.Module):
    """Two layers whose weights the state sets (Rashid et al. 2018, figure 2).

    No weight is negative, so the agents' own best actions are also the team's. The weights come
    from a bounded embedding: linear in the state, they make values blow up in rare states.
    """

    def __init__(self, agents: int, state_width: int, width: int) -> None:
        super().__init__()
        self.sizes = [agents * width, width, width, 1]
        output = linear(2 * width, sum(self.sizes), gain=0.1)
        # It starts close to the plain sum, whatever the state.
        nn.init.uniform_(output.bias[: (agents + 1) * width], 0, 2 / math.sqrt(width))
        self.hypernetwork = nn.Sequential(nn.Linear(state_width, 2 * width), nn.Tanh(), output)

    def forward(self, utilities: Tensor, state: Tensor) -> Tensor:
        first, second, bias, last_bias = self.hypernetwork(state).split(self.sizes, -1)
        weights = first.abs().unflatten(-1, (utilities.shape[-1], -1))
        hidden = elu((utilities.unsqueeze(-1) * weights).sum(1) + bias)
        return (hidden * second.abs()).sum(-1) + last_bias[:, 0]


MIXERS = {"qmix": MonotonicMixer, "vdn": SumMixer}
