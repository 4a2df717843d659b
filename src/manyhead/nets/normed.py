"""Hidden layers with a normalisation in each, for `actor.body` and `critic.body`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import torch
from torch import Tensor, nn

from manyhead.errors import SettingError
from manyhead.nets.mlp import ACTIVATIONS, Activation, hidden_layer

MOMENTUM, EPSILON = 0.01, 1e-3
RENORM_AFTER = 100_000  # updates; until then the running statistics are too far off


class BatchNorm(nn.Module):
    """In plain operations, so that it compiles. `renormalizes` as in Ioffe 2017."""

    def __init__(self, width: int, renormalizes: bool, shifts: bool = True) -> None:
        super().__init__()
        self.renormalizes = renormalizes
        self.gain = nn.Parameter(torch.ones(width))
        # Before another normalisation a bias has no gradient, and Adam would follow its rounding.
        self.bias = nn.Parameter(torch.zeros(width)) if shifts else nn.Buffer(torch.zeros(width))
        self.mean, self.variance = nn.Buffer(torch.zeros(width)), nn.Buffer(torch.ones(width))
        self.updates = nn.Buffer(torch.zeros(()))

    def forward(self, rows: Tensor) -> Tensor:
        if not self.training:
            scale = self.gain * (self.variance + EPSILON).rsqrt()
            return (rows - self.mean) * scale + self.bias
        flat = rows.flatten(0, -2)
        mean = flat.mean(0)
        variance = (flat - mean).square().mean(0)
        inverse = (variance + EPSILON).rsqrt()
        scale = self.gain * inverse
        shift: Tensor = self.bias
        with torch.no_grad():
            running, is_on = (self.variance + EPSILON).rsqrt(), self.updates > RENORM_AFTER
            ratio = torch.where(is_on, (running / inverse).clamp(1 / 3, 3), 1)
            offset = is_on * ((mean - self.mean) * running).clamp(-5, 5)
            rate = (1 / self.updates.add_(1)).clamp(min=MOMENTUM)  # at first, a plain average
            self.mean.add_(rate * (mean - self.mean))
            self.variance.add_(rate * (variance - self.variance))
        if self.renormalizes:
            scale, shift = scale * ratio, shift + self.gain * offset
        return (rows - mean) * scale + shift


class NormedMLP(nn.Sequential):
    """The piece's own `hidden` and `activation`. Batch normalisation applies to the input too."""

    follows_hidden = True

    def __init__(
        self,
        in_features: int,
        hidden: Sequence[int] = (),
        activation: Activation = "relu",
        norm: Literal["layer", "batch", "renorm"] = "layer",
        after_activation: bool = False,  # where the normalisation stands; CrossQ has it there
    ) -> None:
        if norm not in ("layer", "batch", "renorm"):
            raise SettingError(f"body.norm={norm} must be layer, batch or renorm.")
        super().__init__(
            *[BatchNorm(in_features, norm == "renorm", shifts=False)] * (norm != "layer")
        )
        self.out_features = in_features
        for width in hidden:
            activate = ACTIVATIONS[activation]()
            if norm == "layer":
                linear = hidden_layer(self.out_features, width)
                normalize: nn.Module = nn.LayerNorm(width)
            else:
                linear = nn.Linear(self.out_features, width, bias=after_activation)
                normalize = BatchNorm(width, norm == "renorm")
            self.append(linear)
            self.extend([activate, normalize] if after_activation else [normalize, activate])
            self.out_features = width


@contextmanager
def in_mode(module: nn.Module, training: bool) -> Iterator[None]:
    """Switch one module to batch statistics or to running ones, whatever the rest is doing."""
    layers = [vars(layer) for layer in module.modules()]
    before = [layer["training"] for layer in layers]
    for layer in layers:
        layer["training"] = training
    try:
        yield
    finally:
        for layer, was in zip(layers, before, strict=True):
            layer["training"] = was
