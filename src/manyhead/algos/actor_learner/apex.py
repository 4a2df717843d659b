"""Distributed prioritised replay (Horgan et al. 2018)."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.dqn import DQN
from manyhead.algos.off_policy.off_policy import OffPolicy
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.algos.off_policy.td3 import TD3
from manyhead.buffers.replay import PRIORITY
from manyhead.collect.group import Work


class ActorPriorities(OffPolicy):
    """Each actor scores its own new steps, so that they enter the learner's replay ranked."""

    needs_workers = True

    @abstractmethod
    def errors(self, steps: Replayed) -> Tensor:
        """Each row's priority, with no update."""

    @torch.no_grad()
    def work(self) -> Work:
        work = super().work()
        batch, priority = work.data, torch.zeros_like(work.data.reward)
        self.store(batch)  # in the actor's own buffer, which holds little more than this
        rows = self.replay.ring.newest
        with self.learning.active(self.device):
            steps = self.replayed(*self.replay.read(rows, np.ones(len(rows))))
            priority[batch.valid] = steps.priorities(self.errors(steps), self.priority_max_share)
        return replace(work, data=replace(batch, extras=batch.extras | {PRIORITY: priority}))


@algorithm
class ApexDQN(ActorPriorities, DQN):
    shared = ("policy", "target")

    def errors(self, steps: Replayed) -> Tensor:
        return self.losses(steps)[2]


@algorithm
class ApexDDPG(ActorPriorities, TD3):
    shared = ("policy", "critics", "target_actor", "target_critics")

    def errors(self, steps: Replayed) -> Tensor:
        return self.critic_losses(steps, self.targets(steps))[2]
