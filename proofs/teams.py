"""Judges of teams, in PettingZoo's own environments."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from manyhead import load_policy
from manyhead.envs.adapters.pettingzoo import find_parallel_env
from proofs.judge import FIRST_EPISODE_SEED, Verdict
from proofs.runs import trained

Predict = Callable[[Any, Any], tuple[Any, Any]]


def team_return(env: Any, predict: Predict, seed: int, overruled: Any = None) -> float:
    """The mean over 100 episodes of all agents' rewards together."""
    total = 0.0
    for episode in range(100):
        obs, state = env.reset(seed=FIRST_EPISODE_SEED * seed + episode)[0], None
        while env.agents:
            actions, state = predict(obs, state)
            obs, rewards, *_ = env.step(actions | (overruled or {}))
            total += sum(rewards.values())
    return total / 100


def uniform(env: Any, seed: int) -> Predict:
    draw = np.random.default_rng(seed).integers
    return lambda obs, _: ({agent: int(draw(env.action_space(agent).n)) for agent in obs}, None)


def towards(offset: np.ndarray, velocity: np.ndarray) -> int:
    """The particle world's push that best brings a body to rest at `offset`."""
    miss = offset - 0.4 * velocity  # left alone, it would glide 0.4 × its velocity
    axis = int(np.abs(miss).argmax())
    return 0 if abs(miss[axis]) < 0.1 else 1 + 2 * axis + int(miss[axis] > 0)


def spread_out(obs: Any, _: Any) -> tuple[Any, None]:
    """Each agent heads for its landmark in the assignment with the shortest way in all."""
    offsets = [seen[4:10].reshape(3, 2) for seen in obs.values()]
    lengths = np.linalg.norm(offsets, axis=-1)
    goals = min(permutations(range(3)), key=lambda order: lengths[range(3), order].sum())
    return {a: towards(offsets[i][goals[i]], obs[a][:2]) for i, a in enumerate(obs)}, None


def knowing_the_goal(obs: Any, _: Any) -> tuple[Any, None]:
    goal, seen = int(obs["speaker_0"].argmax()), obs["listener_0"]
    return {"speaker_0": goal, "listener_0": towards(seen[2:8].reshape(3, 2)[goal], seen[:2])}, None


MUTE = "{_target_:manyhead.envs.wrappers.FixAction,key:speaker_0,value:0}"
MUTED = f"algo=maddpg env=speaker_listener env.wrappers=[{MUTE}]"


@dataclass(frozen=True)
class TeamReturn:
    """With a `script`: the share of the gap to it, from uniform play or from a muted run."""

    script: Predict | None = None
    from_muted: bool = False

    def __str__(self) -> str:
        start = "a run with a muted speaker" if self.from_muted else "uniform play"
        return f"share of the gap from {start} to a script" if self.script else "mean"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        policy = load_policy(folder)
        env = find_parallel_env(policy.config["env"]["id"])()
        ours, random = (
            team_return(env, each, seed) for each in (policy.predict, uniform(env, seed))
        )
        if self.script is None:
            return Verdict(ours, random)
        low, high = random, team_return(env, self.script, seed)
        if self.from_muted:
            low = team_return(
                env, load_policy(trained(MUTED, seed)).predict, seed, {"speaker_0": 0}
            )
        return Verdict((ours - low) / (high - low), (random - low) / (high - low))
