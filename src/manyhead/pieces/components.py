"""The choices of one experiment, from which policies and critics are made."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from manyhead.envs.spec import Spec
from manyhead.errors import SettingError
from manyhead.nets.net import FeatureExtractor, Net
from manyhead.optim.adam import Adam
from manyhead.optim.optimizer import Optimizer
from manyhead.pieces.critics import Critic
from manyhead.pieces.measures import Mean, Measure


@dataclass(frozen=True, kw_only=True)
class Pieces:
    """`net` and `measure` are objects. The others are classes with settings bound by `partial`."""

    actor: Callable[..., Any]
    exploration: Callable[..., Any]
    critic: Callable[..., Critic] | None = None
    net: Net = field(default_factory=Net)
    measure: Measure = field(default_factory=Mean)
    optimizer: Callable[..., Optimizer] = Adam

    def make_critic(
        self,
        spec: Spec,
        action_size: int = 0,
        options: int = 1,
        reader: FeatureExtractor | None = None,
    ) -> Critic:
        if self.critic is None:
            raise SettingError("This algorithm needs a critic.")
        reader = reader or self.net.reader(spec.critic_fields + self.measure.fields)
        critic = self.critic(reader, action_size, options)
        critic.reads_tails = not self.measure.neutral
        return critic
