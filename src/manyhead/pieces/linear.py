"""Actors that are linear models of reward, and the explorations that use their uncertainty."""

from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from manyhead.batch import Tensors
from manyhead.envs.spec import ITEMS, MASK, Spec
from manyhead.errors import SettingError
from manyhead.nets.items import ItemExtractor
from manyhead.nets.net import FeatureExtractor
from manyhead.nets.ridge import Ridge
from manyhead.ops.distributions import masked
from manyhead.pieces.actors import Actor, Preference
from manyhead.pieces.components import Pieces
from manyhead.pieces.exploration import Exploration
from manyhead.ranges import NonNegative, Positive


class LinearActor(Actor):
    """One model for each arm, of the observation and a constant (Li et al. 2010, section 3.1)."""

    def __init__(self, spec: Spec, pieces: Pieces, *, ridge: Positive) -> None:
        super().__init__()
        if any(field.kind == "image" for field in spec.actor_fields):
            raise SettingError("A linear model cannot read images.")
        self.arms = spec.choices[0]
        self.input, models = self.reader_and_models(spec, pieces)
        self.model = Ridge(models, self.features(torch.zeros(1, self.width)).shape[-1], ridge)

    def reader_and_models(self, spec: Spec, pieces: Pieces) -> tuple[FeatureExtractor, int]:
        return pieces.net.reader(spec.actor_fields), self.arms

    @property
    def width(self) -> int:
        return self.input.width

    def features(self, embedding: Tensor) -> Tensor:
        """[R, arms, size]."""
        return pad(embedding, (0, 1), value=1.0).double().unsqueeze(1).expand(-1, self.arms, -1)

    def forward(self, embedding: Tensor, view: Tensors) -> Preference:
        rewards = (self.features(embedding) * self.model.weights).sum(-1).float()
        return Preference(embedding, rewards[:, :0], masked(rewards, view.get(MASK)))

    def doubt(self, embedding: Tensor) -> Tensor:
        """[R, arms, size] vectors whose squared length is xᵀ A⁻¹ x."""
        return (self.features(embedding).unsqueeze(-1) * self.model.root).sum(-2).float()


class SharedLinearActor(LinearActor):
    """One model for all arms: of an arm's row of `items`, times the rest of the observation."""

    def reader_and_models(self, spec: Spec, pieces: Pieces) -> tuple[FeatureExtractor, int]:
        reader = ItemExtractor(spec.actor_fields, pieces.net.channels)
        if reader.count != self.arms:
            raise SettingError(
                f"'{ITEMS}' has {reader.count} rows, but there are {self.arms} arms."
            )
        return reader, 1

    def features(self, embedding: Tensor) -> Tensor:
        assert isinstance(self.input, ItemExtractor)
        user, items = (pad(p, (0, 1), value=1.0).double() for p in self.input.split(embedding))
        return (items.unsqueeze(-1) * user[:, None, None]).flatten(2)


class Optimism(Exploration):
    """The arm with the highest xᵀθ + `scale` × √(xᵀ A⁻¹ x).

    The papers take rewards of size 1 at most, so `auto` is the size of the largest reward so far.
    """

    def __init__(self, spec: Spec, actor: Actor, *, scale: NonNegative | Literal["auto"]) -> None:
        super().__init__(spec, actor)
        if not isinstance(actor, LinearActor):
            raise SettingError("This exploration needs actor=linear or actor=shared_linear.")
        self.scale, self.models = scale, len(actor.model.weights)
        self.doubt: Any = actor.doubt
        if scale == "auto":
            self.largest = nn.Buffer(torch.zeros(()))

    def note(self, reward: Tensor) -> None:
        if self.scale == "auto":
            self.largest.copy_(self.largest.maximum(reward.abs().max()))

    def bonus(self, doubt: Tensor) -> Tensor:
        return doubt.norm(dim=-1)

    def explore(self, preference: Preference, state: Tensors) -> Tensor:
        # While every reward has been 0, any positive scale gives the same choice.
        scale = self.largest.where(self.largest > 0, 1.0) if self.scale == "auto" else self.scale
        scores = preference.scores + scale * self.bonus(self.doubt(preference.features))
        return self.best(preference._replace(scores=scores))


class Thompson(Optimism):
    """The best arm under weights drawn from N(θ, `scale`² A⁻¹) (Agrawal and Goyal 2013)."""

    def bonus(self, doubt: Tensor) -> Tensor:
        return (doubt * torch.randn_like(doubt[:, : self.models])).sum(-1)
