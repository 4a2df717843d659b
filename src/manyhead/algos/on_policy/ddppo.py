"""Decentralised distributed PPO (Wijmans et al. 2020)."""

import torch
from torch import Tensor

from manyhead.algos.algorithm import algorithm
from manyhead.algos.on_policy.ppo import PPO
from manyhead.collect.distributed.ranks import Ranks
from manyhead.collect.group import Work
from manyhead.errors import SettingError
from manyhead.nets.moments import RunningMoments, condensed


@algorithm
class DDPPO(PPO):
    """Every rank collects and learns. Gradients and statistics are averaged over the ranks."""

    joints = ("collector",)

    @property
    def settings_are_copied(self) -> bool:
        return True

    @property
    def ranks(self) -> Ranks:
        if not isinstance(self.team, Ranks):
            raise SettingError("DDPPO needs collector=ranks.")
        return self.team

    def build(self) -> None:
        super().build()
        self.graphs.remove(self.update)  # a compiled graph cannot wait for other processes
        self.optimizer.all_reduce = self.ranks.mean
        for moments in self.modules():
            if isinstance(moments, RunningMoments):
                moments.all_gather = self._everyones_rows

    def _everyones_rows(self, rows: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        summaries = self.ranks.everyones({k: v.cpu() for k, v in condensed(rows, weight).items()})
        rows, weight = (torch.cat([each[k] for each in summaries]) for k in ("rows", "weight"))
        return rows.to(self.device), weight.to(self.device)

    def work(self) -> Work:
        """This rank's own data, with everyone's count of steps and episodes."""
        work = super().work()
        episodes, steps = zip(*self.ranks.everyones((work.episodes, work.steps)), strict=True)
        return Work(work.data, sum(episodes, []), sum(steps))

    def adapt_rate(self, kl: Tensor) -> None:
        if self.schedule == "adaptive":
            super().adapt_rate(self.ranks.mean(kl))

    def adapt_penalty(self, kl: Tensor) -> None:
        super().adapt_penalty(self.ranks.mean(kl))
