"""Judges of world models and of meta-learning."""

from pathlib import Path

import numpy as np

from manyhead import load_policy
from manyhead.algos.world.dreamer import CONTEXT, Dreamer
from manyhead.run.assembly import assemble
from manyhead.storage.checkpoint import read_checkpoint
from proofs.judge import FIRST_EPISODE_SEED, Verdict, plain_env, play

AHEAD = 15


class Forecast:
    def __str__(self) -> str:
        return f"squared error {AHEAD} steps ahead, over that of repeating the last observation"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        """On the first steps of 200 fresh episodes, wherever they lasted long enough."""
        checkpoint = read_checkpoint(folder)
        weights = {
            k: v for k, v in checkpoint["state_dict"].items() if k.startswith(("world", "policy"))
        }
        checkpoint["config"]["env"]["count"], checkpoint["config"]["seed"] = (
            200,
            FIRST_EPISODE_SEED + seed,
        )
        dreamer = assemble(checkpoint["config"])
        assert isinstance(dreamer, Dreamer)
        dreamer.load_state_dict(weights, strict=False)
        batch, _ = dreamer.collector.collect(CONTEXT + AHEAD)
        whole = ~batch.done.any(0)
        batch = batch.map(lambda steps: steps[:, whole])
        view = dreamer.policy.view(batch.rows().obs, {})
        memory = batch.reward.new_zeros(int(whole.sum()), dreamer.world.rssm.memory_size)
        real, imagined = dreamer.world.forecast(view, batch.action[:-1], CONTEXT, memory)
        last = dreamer.world.decoder.targets(view)["obs"].unflatten(0, batch.reward.shape)[
            CONTEXT - 1
        ]
        errors = [
            (guess - real["obs"][-1]).square().mean() for guess in (imagined["obs"][-1], last)
        ]
        return Verdict(float(errors[0] / errors[1]))


class Adapted:
    def __str__(self) -> str:
        return "mean after one step on 20 unseen tasks"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        policy, generator, scores = load_policy(folder), np.random.default_rng(seed), []
        env = plain_env(policy.config)
        for task in range(20):
            env.set_task(env.sample_task(generator))
            scores.append(play([env], policy.adapt(env, seed=task).predict, task)[0])
        return Verdict(float(np.mean(scores)))
