"""From the policy's action vector to the environment's own units."""

import numpy as np
import torch
from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.envs.spec import Field, Spec
from manyhead.errors import SettingError

WIDEST_RANGE = 1e6  # bounds further apart than this stand for "no bound"


def _bounded(field: Field) -> np.ndarray:
    return np.array(field.high) / 2 - np.array(field.low) / 2 <= WIDEST_RANGE / 2


def has_bounds(spec: Spec) -> bool:
    """Whether every continuous element of the action has finite bounds."""
    return all(_bounded(field).all() for field in spec.actions if field.kind == "box")


def require_bounds(spec: Spec, who: str) -> None:
    for field in spec.actions:
        if field.kind == "box" and not _bounded(field).all():
            raise SettingError(
                f"{who} needs finite action bounds, but '{field.name}' runs from "
                f"{min(field.low):g} to {max(field.high):g}. Set env.action_bounds=[LOW,HIGH]."
            )


class ActionCodec(nn.Module):
    """Decodes [B, columns] floats: first every continuous element, then every choice.

    A bounded continuous element spans its range over [-1, 1]; an unbounded one keeps its units.
    A choice is an index from 0, whatever the space starts at.
    """

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        fields = sorted(spec.actions, key=lambda field: field.kind != "box")
        self.names = [field.name for field in fields]
        self.sizes = [field.size for field in fields]
        self.decoders = nn.ModuleList(_FieldDecoder(field) for field in fields)

    def forward(self, action: Tensor) -> Tensors:
        parts = action.split(self.sizes, -1) if len(self.sizes) > 1 else (action,)
        return {
            name: decoder(part)
            for name, decoder, part in zip(self.names, self.decoders, parts, strict=True)
        }

    def encode(self, actions: Tensors) -> Tensor:
        """The inverse: from each field's [B, ...] values to [B, columns]."""
        pairs = zip(self.names, self.decoders, strict=True)
        parts = [decoder.encode(actions[name]) for name, decoder in pairs]  # type: ignore[operator]
        return torch.cat(parts, -1)


class _FieldDecoder(nn.Module):
    offset: Tensor
    scale: Tensor
    low: Tensor
    high: Tensor

    def __init__(self, field: Field) -> None:
        super().__init__()
        self.shape, self.dtype = (-1, *field.shape), getattr(torch, field.dtype)
        low, high = np.array(field.low), np.array(field.high)
        offset, scale = low, np.ones_like(low)
        if field.kind == "box":
            bounded = _bounded(field)
            start, end = np.where(bounded, low, -1), np.where(bounded, high, 1)
            offset, scale = np.clip((start + end) / 2, low, high), (end - start) / 2
        precision = torch.float32 if self.dtype == torch.float32 else torch.float64
        for name, value in {"offset": offset, "scale": scale, "low": low, "high": high}.items():
            self.register_buffer(name, torch.tensor(value, dtype=precision), persistent=False)
        self.rounds = field.kind == "box" and not self.dtype.is_floating_point

    def forward(self, part: Tensor) -> Tensor:
        value = torch.addcmul(self.offset, part, self.scale).clamp(self.low, self.high)
        return (value.round() if self.rounds else value).to(self.dtype).view(self.shape)

    def encode(self, values: Tensor) -> Tensor:
        inside = values.reshape(len(values), -1).to(self.low).clamp(self.low, self.high)
        return ((inside - self.offset) / torch.where(self.scale > 0, self.scale, 1)).float()
