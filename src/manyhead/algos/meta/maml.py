"""Model-agnostic meta-learning (Finn et al. 2017), over the tasks that an environment offers."""

import math
from collections.abc import Mapping
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch

from manyhead.algos.algorithm import algorithm
from manyhead.algos.meta.family import Family, Weights
from manyhead.algos.meta.meta_learner import MetaLearner
from manyhead.batch import Batch, Tensors
from manyhead.collect.evaluation import Evaluation, Evaluator, evaluate
from manyhead.collect.group import Work
from manyhead.collect.local import LocalCollector
from manyhead.envs.env import Env, Episode
from manyhead.errors import SettingError
from manyhead.pieces.policy import Policy
from manyhead.ranges import Count
from manyhead.streams import RandomStream, derive_seed


@algorithm
class MAML(MetaLearner):
    """Each iteration draws env.count / copies_per_task tasks. Each rollout begins new episodes."""

    copies_per_task: Count

    def build(self) -> None:
        super().build()
        self.tasks, rest = divmod(self.copies, self.copies_per_task)
        if rest:
            raise SettingError("env.count must be a multiple of algo.copies_per_task.")
        self._park()

    @classmethod
    def evaluator(cls, settings: Mapping[str, Any]) -> Evaluator:
        return partial(_evaluate, settings)

    def _park(self) -> None:
        """Between iterations the copies are in a state that a resumed run also starts from."""
        self.task.env.backend.set_tasks([0] * self.copies)
        self.task.env.reset(0)

    def work(self) -> Work:
        env, batches, episodes = self.task.env, [], list[Episode]()

        def roll_out(weights: Weights) -> Batch:
            env.reset(int(torch.randint(2**31, ())))
            self.collector.weights = weights
            batch, episodes[:] = self.collector.collect(self.steps_per_env)
            batches.append(batch)
            return batch

        with self.acting.active(self.device):
            seeds = torch.randint(2**31, (self.tasks,)).repeat_interleave(self.copies_per_task)
            env.backend.set_tasks(seeds.tolist())
            stages, _ = self.rollouts(self.tasks, roll_out)
        self._park()
        return Work((stages, batches), episodes, sum(int(batch.valid.sum()) for batch in batches))

    def learn(self, data: Any) -> Tensors:
        stages, batches = data
        metrics = self.improve(stages)
        for rows in map(Batch.rows, batches):
            self.policy.observer.update(rows.obs, rows.valid)
        before, after = batches[0].reward.mean(), batches[-1].reward.mean()
        return metrics | {"reward_before": before, "reward_after": after}


def adapted(policy: Policy, env: Env, settings: Mapping[str, Any], steps: int, seed: int) -> Policy:
    """A copy, after inner steps like those of training on the task that `env` is set to."""
    family = Family(deepcopy(policy).requires_grad_(True))
    rounds = math.ceil(settings["copies_per_task"] / env.count)
    with RandomStream(seed, "adapting").active(policy.risk.device), torch.enable_grad():
        for _ in range(steps):
            seeds = torch.randint(2**31, (rounds,)).tolist()
            collectors = (LocalCollector(env, family.policy, each) for each in seeds)
            works = [Work(*each.collect(settings["steps_per_env"]), 0) for each in collectors]
            batch = Work.joined([work.to_plain() for work in works], policy.risk.device).data
            batch = batch.map(lambda part: part[:, : settings["copies_per_task"]])
            weights = family.unadapted(1)
            experience = family.experience(
                weights, batch, settings["gamma"], settings["gae_lambda"]
            )
            weights, _ = family.adapt(weights, experience, settings["inner_learning_rate"])
            family.load_state_dict({name: each[0] for name, each in weights.items()}, strict=False)
    return family.policy.requires_grad_(False)


def _evaluate(
    settings: Mapping[str, Any], policy: Policy, env: Env, tasks: int, seed: int, *rest: Any
) -> Evaluation:
    """One episode for each unseen task: the mean over the copies, after adapting to it."""
    played, cut = [], 0
    for task in range(tasks):
        own = derive_seed(seed, f"evaluation task {task}")
        env.backend.set_tasks([own] * env.count)
        later = adapted(policy, env, settings, max(1, settings["inner_steps"]), own)
        before, after = (evaluate(each, env, env.count, own, *rest) for each in (policy, later))
        info = {"return_before": float(np.mean(before.returns))}
        length = round(np.mean([episode.length for episode in after.episodes]))
        played.append(Episode(0, float(np.mean(after.returns)), length, info))
        cut += bool(after.cut)
    return Evaluation(played, cut)
