"""Judges of the offline algorithms, the bandits and SlateQ."""

import csv
from pathlib import Path

import numpy as np
import torch

from manyhead import load_policy
from manyhead.algos.offline.cql import CQL
from manyhead.run.assembly import assemble
from manyhead.storage.checkpoint import read_checkpoint
from proofs.judge import Return, Verdict, plain_env


class Regret:
    def __str__(self) -> str:
        return "mean regret a step, while learning"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        with (folder / "metrics.csv").open(newline="") as file:
            *_, last = csv.DictReader(file)
        env, uniform = plain_env(load_policy(folder).config), []
        for episode in range(10_000):
            env.reset(seed=episode)
            uniform.append(env.means.max() - env.means.mean())
        ours = float(last["learn/total_regret"]) / int(last["env_steps"])
        return Verdict(ours, float(np.mean(uniform)))


class BeyondMyopic:
    def __str__(self) -> str:
        return "share of the gap from myopic to optimal"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        env = plain_env(load_policy(folder).config)
        myopic, best = env.solve(myopic=True), env.solve()
        ours, uniform = np.array(Return(episodes=1000)(folder, seed), float) - myopic
        return Verdict(ours / (best - myopic), uniform / (best - myopic))


class UnseenValue:
    def __str__(self) -> str:
        return "Q of uniform actions in logged states"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        checkpoint = read_checkpoint(folder)
        cql = assemble(checkpoint["config"])
        assert isinstance(cql, CQL)
        cql.load_state_dict(checkpoint["state_dict"])
        steps = cql.replayed(*cql.replay.read(*cql.replay.draw(10_000)))
        embeddings = [steps.now(critic.reader, acted=False) for critic in cql.critics.critics]
        unseen = 2 * torch.rand_like(steps.action) - 1
        return Verdict(cql.critics.value(embeddings, unseen, {}).mean().item())


class RisesWithTarget:
    TARGETS = (100, 250, 500)

    def __str__(self) -> str:
        return "least rise in return between the targets 100, 250 and 500"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        returns = [Return(target_return=target)(folder, seed).score for target in self.TARGETS]
        return Verdict(float(np.diff(returns).min()))
