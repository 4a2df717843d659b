"""Scoring a run as a user would: through `load_policy`, in a plain Gymnasium environment."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from manyhead import load_policy
from manyhead.run.build import build_env_maker
from proofs.catalog import Proof

FIRST_EPISODE_SEED = 1_000_000
STATISTICS: dict[str, Callable[[np.ndarray], Any]] = {
    "mean": np.mean,
    "worst tenth": lambda returns: np.sort(returns)[: len(returns) // 10].mean(),
    "90th percentile": lambda returns: np.quantile(returns, 0.9),
}


def plain_env(config: dict[str, Any]) -> gym.Env:
    maker = build_env_maker(config)
    module, _, name = maker.id.rpartition(":")
    env = (
        getattr(import_module(module), name)(**maker.kwargs)
        if module
        else gym.make(name, **maker.kwargs)
    )
    for wrapper in maker.wrappers:
        env = wrapper(env)
    return env


def play(env: gym.Env, predict: Callable[..., Any], seed: int) -> float:
    obs, _ = env.reset(seed=seed)
    state, total, done = None, 0.0, False
    while not done:
        action, state = predict(obs, state)
        obs, reward, terminated, truncated, _ = env.step(action)
        total, done = total + float(reward), terminated or truncated
    return total


def judge(proof: Proof, folder: Path, seed: int) -> dict[str, float]:
    """The proof's statistic for the run's last policy, and for uniform play."""
    policy = load_policy(folder, proof.risk_level)
    env = plain_env(policy.config)
    env.action_space.seed(seed)
    players = {"score": policy.predict, "random": lambda *_: (env.action_space.sample(), None)}
    first = FIRST_EPISODE_SEED * seed
    return {
        name: float(
            STATISTICS[proof.statistic](
                np.array([play(env, predict, first + episode) for episode in range(proof.episodes)])
            )
        )
        for name, predict in players.items()
    }
