"""From features to [..., actions, atoms]."""

from collections.abc import Sequence

from torch import Tensor, nn

from manyhead.nets.mlp import Activation, Body, follows_hidden, linear, make_body


class Head(nn.Module):
    def __init__(
        self,
        inputs: int,
        hidden: Sequence[int],
        activation: Activation,
        shape: tuple[int, int],
        gain: float,
        body: Body | None = None,
    ) -> None:
        super().__init__()
        self.shape = shape
        self.body, width = make_body(body, inputs, hidden, activation)
        self.output = linear(width, shape[0] * shape[1], gain)

    def forward(self, features: Tensor) -> Tensor:
        return self.output(self.body(features)).unflatten(-1, self.shape)


class DuelingHead(nn.Module):
    """The last hidden layer splits into value and advantage (Wang et al. 2016, eq. 9)."""

    def __init__(
        self,
        inputs: int,
        hidden: Sequence[int],
        activation: Activation,
        shape: tuple[int, int],
        gain: float,
        body: Body | None = None,
    ) -> None:
        super().__init__()
        self.body, width = make_body(body, inputs, hidden[:-1], activation)
        last = hidden[-1:] if body is None or follows_hidden(body) else []
        self.value = Head(width, last, activation, (1, shape[1]), gain)
        self.advantage = Head(width, last, activation, shape, gain)

    def forward(self, features: Tensor) -> Tensor:
        features = self.body(features)
        advantage = self.advantage(features)
        return self.value(features) + advantage - advantage.mean(-2, keepdim=True)
