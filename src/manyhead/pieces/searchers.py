"""Actors that guide a tree search: they score each move, and value the position."""

from abc import abstractmethod

import torch
from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.envs.games.chess_moves import MOVE_COUNT, PLANES, squares_of
from manyhead.envs.spec import MASK, Spec
from manyhead.errors import SettingError
from manyhead.nets.mlp import MLP, Activation, Body, linear, make_body
from manyhead.nets.residual import ResidualNet
from manyhead.ops.distributions import masked
from manyhead.pieces.actors import Actor, Preference
from manyhead.pieces.components import Pieces
from manyhead.ranges import Count


class Guide(Actor):
    def __init__(self, spec: Spec, pieces: Pieces) -> None:
        super().__init__()
        self.input = pieces.net.reader(spec.actor_fields)
        self.winning_return = nn.Buffer(torch.zeros(()))  # in a game for one

    @property
    def width(self) -> int:
        return self.input.width

    @abstractmethod
    def judge(self, embedding: Tensor) -> tuple[Tensor, Tensor]:
        """The logits [R, actions], and the mover's expected result [R] in (-1, 1)."""

    def forward(self, embedding: Tensor, view: Tensors) -> Preference:
        logits, _ = self.judge(embedding)
        return Preference(embedding, logits[:, :0], masked(logits, view.get(MASK)))


class PolicyValue(Guide):
    def __init__(
        self,
        spec: Spec,
        pieces: Pieces,
        *,
        hidden: list[Count],
        activation: Activation,
        body: Body | None = None,
    ) -> None:
        super().__init__(spec, pieces)
        self.body, width = make_body(body, self.input.width, hidden, activation)
        self.output = linear(width, spec.choices[0] + 1, gain=0.01)

    def judge(self, embedding: Tensor) -> tuple[Tensor, Tensor]:
        output = self.output(self.body(embedding))
        return output[:, :-1], output[:, -1].tanh()


class ChessGuide(Guide):
    """A move's logit is a plane of its origin, plus the product of its two squares' features."""

    def __init__(
        self, spec: Spec, pieces: Pieces, *, hidden: list[Count], activation: Activation
    ) -> None:
        super().__init__(spec, pieces)
        if spec.choices != (MOVE_COUNT,) or not isinstance(pieces.net, ResidualNet):
            raise SettingError("actor=chess needs net=resnet, and env=chess or env=queen_endings.")
        filters = pieces.net.filters
        self.sizes = [len(PLANES), filters, filters]
        self.squares = linear(filters, sum(self.sizes), gain=0.3)
        self.body = MLP(filters, hidden, activation)
        self.value = linear(self.body.width, 1, gain=0.01)
        pairs = [64 * origin + target for origin, target, _ in map(squares_of, range(MOVE_COUNT))]
        self.pairs = nn.Buffer(torch.tensor(pairs), persistent=False)

    def judge(self, embedding: Tensor) -> tuple[Tensor, Tensor]:
        squares = embedding.unflatten(1, (-1, 64)).transpose(1, 2)  # [R, 64, filters]
        planes, origins, targets = self.squares(squares).split(self.sizes, -1)
        products = (origins @ targets.transpose(1, 2)).flatten(1).index_select(1, self.pairs)
        value = self.value(self.body(squares.amax(1)))
        return planes.transpose(1, 2).flatten(1) + products, value[:, 0].tanh()
