"""The one layout in which experience travels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

Tensors = dict[str, Tensor]
# Entries of replayed sequences: the action and the reward that led to each observation.
PREVIOUS_ACTION, PREVIOUS_REWARD = "previous action", "previous reward"
GUESSED = "guessed next observation"  # an extra: the simulator lost the true one at a time-out
SIGNAL = "signal/"  # before a signal's name, in the data of an update


@dataclass(frozen=True)
class Batch:
    """Steps laid out [T, B, ...]: T in time, B across copies of the environment."""

    obs: Tensors  # raw, by field name
    action: Tensor  # see ActionCodec for the units
    reward: Tensor
    next_obs: Tensors  # the true successor, also where the episode ended
    terminated: Tensor  # no future: do not bootstrap
    truncated: Tensor  # cut short: bootstrap from next_obs
    first: Tensor  # obs opens an episode
    valid: Tensor  # False on filler, such as a step that a simulator spent on resetting
    extras: Tensors  # whatever the policy noted while acting
    signals: Tensors = field(default_factory=dict)  # numbers from each step's `info`, by key

    @property
    def done(self) -> Tensor:
        return self.terminated | self.truncated

    def map(self, function: Callable[[Tensor], Tensor]) -> "Batch":
        changed = {
            name: map_values(function, value) if isinstance(value, dict) else function(value)
            for name, value in vars(self).items()
        }
        return Batch(**changed)  # type: ignore[arg-type]

    @classmethod
    def stacked(cls, steps: Sequence["Batch"]) -> "Batch":
        """From steps that have no time axis yet."""

        def stack(parts: list[Any]) -> Any:
            if isinstance(parts[0], dict):
                return {name: stack([part[name] for part in parts]) for name in parts[0]}
            return torch.stack(parts)

        return cls(**stack([vars(step) for step in steps]))

    def rows(self) -> "Batch":
        """[T * B, ...], still in time order: the shape that networks take."""
        return self.map(lambda tensor: tensor.flatten(0, 1))


def map_values(function: Callable[[Tensor], Tensor], tensors: Tensors) -> Tensors:
    return {name: function(tensor) for name, tensor in tensors.items()}
