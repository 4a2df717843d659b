"""The `actor` group: from a view to a preference over actions, which exploration then varies."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.envs.spec import MASK, Spec
from manyhead.errors import SettingError
from manyhead.nets.mlp import Activation, Body, linear, make_body
from manyhead.nets.net import FeatureExtractor
from manyhead.nets.previous import WithPrevious, previous_field
from manyhead.ops.distributions import masked
from manyhead.pieces.components import Pieces
from manyhead.ranges import Count


class Preference(NamedTuple):
    """What an actor wants in each of R rows: its `features`, a `mean` and `scores`."""

    features: Tensor  # [R, width]: the last hidden layer
    mean: Tensor  # [R, continuous elements]
    scores: Tensor  # [R, options of all choices]: logits or values, already masked


class Actor(nn.Module, ABC):
    """Gives a `Preference`. A subclass is built with the spec, the pieces and its own keys."""

    input: FeatureExtractor  # from `pieces.net.reader`

    @property
    def reader(self) -> FeatureExtractor:
        return self.input

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def forward(self, embedding: Tensor, view: Tensors) -> Preference: ...

    def after_action(self, memory: Tensor, embedding: Tensor, action: Tensor) -> Tensor:
        """The memory to carry on, for an actor that remembers what it did."""
        return self.reader.after_action(memory, action)

    def after_reward(self, memory: Tensor, reward: Tensor) -> Tensor:
        """The same for what it was paid. In training, only if the reader `needs_reward`."""
        return self.reader.after_reward(memory, reward)

    def aim_at(self, target_return: float) -> None:
        raise SettingError("Only algo=dt can be asked for a return.")


class StochasticActor(Actor):
    """Gives the mean of each continuous element and the logits of each choice."""

    def __init__(
        self,
        spec: Spec,
        pieces: Pieces,
        *,
        hidden: list[Count],
        activation: Activation,
        body: Body | None = None,
    ) -> None:
        super().__init__()
        self.continuous_size = spec.continuous_size
        self.input = pieces.net.reader(spec.actor_fields + pieces.measure.fields)
        self.body, self.body_width = make_body(body, self.input.width, hidden, activation)
        # Small, so that the first actions centre on the middle of their range.
        self.output = linear(self.body_width, spec.continuous_size + sum(spec.choices), gain=0.01)

    @property
    def width(self) -> int:
        return self.body_width

    def forward(self, embedding: Tensor, view: Tensors) -> Preference:
        features = self.body(embedding)
        output = self.output(features)
        mean, scores = output[:, : self.continuous_size], output[:, self.continuous_size :]
        return Preference(features, mean, masked(scores, view.get(MASK)))


class DeterministicActor(StochasticActor):
    """Gives one action within the bounds."""

    def forward(self, embedding: Tensor, view: Tensors) -> Preference:
        preference = super().forward(embedding, view)
        return preference._replace(mean=preference.mean.tanh())


class GreedyActor(Actor):
    """Scores each discrete action by the measure of what its critic predicts."""

    def __init__(self, spec: Spec, pieces: Pieces) -> None:
        super().__init__()
        if spec.privileged:
            raise SettingError(
                "env.privileged: a greedy actor is its critic, so it would see them."
            )
        action, reward = pieces.net.previous
        size = action * sum(spec.choices) + reward
        previous = (previous_field("previous step", size),) * bool(size)
        reader = pieces.net.reader(spec.critic_fields + pieces.measure.fields + previous)
        if previous:
            reader = WithPrevious(reader, previous, spec.choices * action, reward)
        self.critic = pieces.make_critic(spec, options=sum(spec.choices), reader=reader)
        self.measure = pieces.measure

    @property
    def reader(self) -> FeatureExtractor:
        return self.critic.reader

    @property
    def width(self) -> int:
        return self.reader.width

    def forward(self, embedding: Tensor, view: Tensors) -> Preference:
        values = self.measure.value(self.critic(embedding), view)
        return Preference(embedding, values[:, :0], masked(values, view.get(MASK)))
