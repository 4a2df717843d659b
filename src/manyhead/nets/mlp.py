"""Fully connected layers."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import torch
from torch import nn

from manyhead.errors import SettingError

Body = Callable[..., nn.Module]  # is called with `in_features`; the module has `out_features`
Activation = Literal["relu", "tanh", "elu", "silu"]
ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "elu": nn.ELU, "silu": nn.SiLU}


def linear(inputs: int, outputs: int, gain: float = math.sqrt(2)) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def hidden_layer(inputs: int, outputs: int) -> nn.Linear:
    """Its bias starts like the weight of one more input, which is always 1.

    A constant observation is standardised to 0. With biases of 0 as well, no ReLU would be active,
    and no hidden layer would ever get a gradient.
    """
    layer = nn.Linear(inputs, outputs)
    weights = nn.init.orthogonal_(torch.empty(outputs, inputs + 1), math.sqrt(2))
    layer.load_state_dict({"weight": weights[:, :-1], "bias": weights[:, -1]})
    return layer


def normed_layers(inputs: int, width: int, count: int) -> list[nn.Module]:
    """As in DreamerV3, which needs no other care for scale."""
    sizes = [inputs] + [width] * (count - 1)
    return [part for n in sizes for part in (nn.Linear(n, width), nn.LayerNorm(width), nn.SiLU())]


class MLP(nn.Sequential):
    """Hidden layers, each with its activation. `width` is that of the result."""

    def __init__(self, inputs: int, hidden: Sequence[int], activation: Activation) -> None:
        super().__init__()
        self.width = inputs
        for width in hidden:
            self.extend([hidden_layer(self.width, width), ACTIVATIONS[activation]()])
            self.width = width

    @property
    def out_features(self) -> int:
        return self.width


def follows_hidden(body: Any) -> bool:
    """Whether the body's class asks for the piece's `hidden` and `activation`."""
    return getattr(getattr(body, "func", body), "follows_hidden", False)


def make_body(
    body: Body | None, inputs: int, hidden: Sequence[int], activation: Activation
) -> tuple[nn.Module, int]:
    """A user's `body`, or else an MLP of `hidden`, and the width of its output."""
    sizes = {"hidden": hidden, "activation": activation} if follows_hidden(body) else {}
    module = MLP(inputs, hidden, activation) if body is None else body(in_features=inputs, **sizes)
    width = getattr(module, "out_features", None)
    if not isinstance(width, int):
        raise SettingError(
            f"The body {type(module).__name__} needs an attribute out_features, which is the width "
            "of its output."
        )
    return module, width
