"""What offline algorithms share: replay that is filled once, and steps that count samples drawn."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any, ClassVar, Literal

from torch import Tensor

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.off_policy import OffPolicy
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.algos.task import Workload
from manyhead.batch import Batch, Tensors
from manyhead.buffers.logged import LoggedReplay
from manyhead.buffers.replay import Replay
from manyhead.buffers.ring import Columns
from manyhead.collect.group import Work
from manyhead.errors import SettingError
from manyhead.ops.distributions import Distribution


@algorithm
class Offline(OffPolicy):
    steps_per_env: int = field(init=False, default=1)
    warmup: int = field(init=False, default=0)
    warmup_actions: Literal["policy"] = field(init=False, default="policy")
    priority_max_share: float = field(init=False, default=0.0)

    joints: ClassVar[tuple[str, ...]] = ("replayed",)

    def make_replay(self, extras: Columns) -> Replay:
        if self.task.logs is None:
            raise SettingError("This algorithm needs dataset=MINARI_ID.")
        if self.env.signals:
            raise SettingError(f"Logged episodes do not carry the signal '{self.env.signals[0]}'.")
        episodes = self.task.logs(self.spec)
        for rows in (episode.rows() for episode in episodes):
            self.policy.observer.update(rows.obs, rows.valid)
        episodes = self.annotated([self.as_stored(episode) for episode in episodes])
        return LoggedReplay(self.spec, self.window, extras, episodes)

    def annotated(self, episodes: Sequence[Batch]) -> Sequence[Batch]:
        """The episodes, with any extras that the updates need."""
        return episodes

    def workload(self) -> Workload:
        return Workload(1 / self.batch_size, self.batch_size * self.window.length, acts=False)

    def work(self) -> Work:
        return Work(None, [], self.updates * self.batch_size)

    def learn(self, _: Any) -> Tensors:
        return self.improve()

    def distribution(self, steps: Replayed) -> Distribution:
        embedding = steps.now(self.policy.actor.reader, acted=True)
        return self.policy.exploration.distribution(self.policy.actor(embedding, steps.view))

    def likelihood(self, distribution: Distribution, steps: Replayed) -> Tensor:
        """log π of each logged action."""
        return distribution.log_prob(self.policy.exploration.sample_of(steps.action))
