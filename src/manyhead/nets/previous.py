"""Showing a recurrent network the previous action and reward (Kapturowski et al. 2019)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from manyhead.batch import PREVIOUS_ACTION, PREVIOUS_REWARD, Tensors
from manyhead.envs.spec import Field
from manyhead.nets.net import FeatureExtractor
from manyhead.ops.distributions import action_vector, join
from manyhead.ops.returns import symlog


def previous_field(name: str, size: int) -> Field:
    return Field(name, (name,), "box", (size,), "float32", (-1,), (1,))


class WithPrevious(FeatureExtractor):
    """Gives `reader` what happened on the step before, or zeros on an episode's first step.

    The one-hot action, then the reward, are cut into `fields`, which `reader` must have among its
    own. `choices` is empty if the action is not wanted. A replayed view has both as entries. While
    acting, they are kept in the last columns of the memory.
    """

    def __init__(
        self,
        reader: FeatureExtractor,
        fields: Sequence[Field],
        choices: tuple[int, ...],
        reward: bool,
    ) -> None:
        nn.Module.__init__(self)
        self.reader, self.choices, self.needs_reward = reader, choices, reward
        self.names, self.sizes = [f.name for f in fields], [f.size for f in fields]
        self.width, self.memory_size = reader.width, reader.memory_size + sum(self.sizes)

    def forward(
        self, view: Tensors, memory: Tensor | None = None, first: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        assert memory is not None
        memory, previous = memory.split([self.reader.memory_size, sum(self.sizes)], -1)
        if PREVIOUS_ACTION in view:
            previous = self._encoded(view[PREVIOUS_ACTION], view[PREVIOUS_REWARD])
        if first is not None:
            previous = previous * ~first.unsqueeze(-1)
        fields = dict(zip(self.names, previous.split(self.sizes, -1), strict=True))
        embedding, after = self.reader(view | fields, memory, first)
        return embedding, torch.cat([after, previous], -1)

    def _encoded(self, action: Tensor, reward: Tensor) -> Tensor:
        parts = [action_vector(action, 0, self.choices)] if self.choices else []
        return join(parts + [symlog(reward).unsqueeze(-1)] * self.needs_reward)

    def after_action(self, memory: Tensor, action: Tensor) -> Tensor:
        previous = self._encoded(action, torch.zeros_like(action[:, 0]))
        return torch.cat([memory[:, : self.reader.memory_size], previous], -1)

    def after_reward(self, memory: Tensor, reward: Tensor) -> Tensor:
        if not self.needs_reward:
            return memory
        return torch.cat([memory[:, :-1], symlog(reward).unsqueeze(-1)], -1)
