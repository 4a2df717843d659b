"""An actor that acts on the state of a world model."""

import torch
from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.envs.spec import MASK, Spec
from manyhead.errors import SettingError
from manyhead.nets.mlp import linear, normed_layers
from manyhead.nets.rssm import RSSM, WorldNet
from manyhead.ops.distributions import action_vector, join, with_uniform
from manyhead.pieces.actors import Actor, Preference
from manyhead.pieces.components import Pieces

LARGEST_MEAN = 5.0  # before squashing (Hafner et al. 2020, appendix A)


class LatentActor(Actor):
    def __init__(self, spec: Spec, pieces: Pieces) -> None:
        super().__init__()
        if not isinstance(pieces.net, WorldNet):
            raise SettingError("actor=latent needs a world model: net=rssm.")
        if spec.masks:
            raise SettingError(f"An imagined state has no '{MASK}', so this one cannot be obeyed.")
        self.net, self.size, self.choices = pieces.net, spec.continuous_size, spec.choices
        outputs = self.size + sum(self.choices)
        self.model = RSSM(self.net, spec.actor_fields, outputs)
        self.body = nn.Sequential(*normed_layers(self.model.width, self.net.units, self.net.layers))
        self.output = linear(self.net.units, outputs, gain=0.01)

    @property
    def reader(self) -> RSSM:
        return self.model

    @property
    def width(self) -> int:
        return self.net.units

    def forward(self, embedding: Tensor, view: Tensors) -> Preference:
        features = self.body(embedding)
        mean, *scores = self.output(features).split([self.size, *self.choices], -1)
        scores = [(with_uniform(part, self.net.uniform_mix) + 1e-12).log() for part in scores]
        mean = LARGEST_MEAN * (mean / LARGEST_MEAN).tanh()
        return Preference(features, mean, join(scores) if scores else mean[:, :0])

    def as_vector(self, action: Tensor) -> Tensor:
        return action_vector(action, self.size, self.choices)

    def after_action(self, memory: Tensor, embedding: Tensor, action: Tensor) -> Tensor:
        return torch.cat([embedding, self.as_vector(action)], -1)
