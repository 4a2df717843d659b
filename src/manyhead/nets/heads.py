"""From features to [..., actions, atoms]."""

from collections.abc import Sequence

from torch import Tensor, nn

from manyhead.nets.mlp import MLP, Activation, linear


class Head(nn.Module):
    def __init__(
        self,
        inputs: int,
        hidden: Sequence[int],
        activation: Activation,
        shape: tuple[int, int],
        gain: float,
    ) -> None:
        super().__init__()
        self.shape = shape
        self.body = MLP(inputs, hidden, activation)
        self.output = linear(self.body.width, shape[0] * shape[1], gain)

    def forward(self, features: Tensor) -> Tensor:
        return self.output.forward(self.body.forward(features)).unflatten(-1, self.shape)


class DuelingHead(nn.Module):
    """The last hidden layer splits into value and advantage (Wang et al. 2016, eq. 9)."""

    def __init__(
        self,
        inputs: int,
        hidden: Sequence[int],
        activation: Activation,
        shape: tuple[int, int],
        gain: float,
    ) -> None:
        super().__init__()
        self.body = MLP(inputs, hidden[:-1], activation)
        self.value = Head(self.body.width, hidden[-1:], activation, (1, shape[1]), gain)
        self.advantage = Head(self.body.width, hidden[-1:], activation, shape, gain)

    def forward(self, features: Tensor) -> Tensor:
        features = self.body.forward(features)
        advantage = self.advantage.forward(features)
        return self.value.forward(features) + advantage - advantage.mean(-2, keepdim=True)
