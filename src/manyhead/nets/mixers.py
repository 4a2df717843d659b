"""From each agent's utility [R, agents] and the state [R, width] to the team's value [R]."""

from torch import Tensor, nn
from torch.nn.functional import elu


class SumMixer(nn.Module):
    """Value decomposition (Sunehag et al. 2018)."""

    def __init__(self, agents: int, state_width: int, width: int) -> None:
        super().__init__()

    def forward(self, utilities: Tensor, state: Tensor) -> Tensor:
        return utilities.sum(-1)


class MonotonicMixer(nn.Module):
    """Two layers whose weights the state sets (Rashid et al. 2018, figure 2).

    No weight is negative, so the agents' own best actions are also the team's.
    """

    def __init__(self, agents: int, state_width: int, width: int) -> None:
        super().__init__()
        self.sizes = [agents * width, width, width, width]
        self.hypernetwork = nn.Linear(state_width, sum(self.sizes))
        self.last_bias = nn.Linear(width, 1)

    def forward(self, utilities: Tensor, state: Tensor) -> Tensor:
        first, bias, second, features = self.hypernetwork.forward(state).split(self.sizes, -1)
        weights = first.abs().unflatten(-1, (utilities.shape[-1], -1))
        hidden = elu((utilities.unsqueeze(-1) * weights).sum(1) + bias)
        return (hidden * second.abs()).sum(-1) + self.last_bias.forward(features.relu())[:, 0]


MIXERS = {"qmix": MonotonicMixer, "vdn": SumMixer}
