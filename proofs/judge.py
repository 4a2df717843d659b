"""Scoring a run as a user would: through `load_policy`, in plain Gymnasium environments."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from filelock import FileLock
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from manyhead import load_policy
from manyhead.config.build import build_env_maker
from proofs.digests import code_digest, digest
from proofs.runs import RUNS, trained

FIRST_EPISODE_SEED = 1_000_000
AT_ONCE = 100
STATISTICS: dict[str, Callable[[np.ndarray], Any]] = {
    "mean": np.mean,
    "worst tenth": lambda returns: np.sort(returns)[: len(returns) // 10].mean(),
    "worst fifth": lambda returns: np.sort(returns)[: len(returns) // 5].mean(),
    "90th percentile": lambda returns: np.quantile(returns, 0.9),
}


class Verdict(NamedTuple):
    score: float
    random: float | None = None  # of uniform play


Judge = Callable[[Path, int], Verdict]  # of a run's folder and seed; its `str` names the score


def plain_env(config: dict[str, Any]) -> Any:
    maker = build_env_maker(config)
    module, _, name = maker.id.rpartition(":")
    make = getattr(import_module(module), name) if module else lambda **kw: gym.make(name, **kw)
    env = make(**maker.kwargs)
    for wrapper in maker.wrappers:
        env = wrapper(env)
    return env


def play(envs: list[gym.Env], predict: Callable[..., Any], first_seed: int) -> np.ndarray:
    """The return of one episode in each."""
    space = envs[0].observation_space
    actions_space = gym.vector.utils.batch_space(envs[0].action_space, len(envs))
    obs = [env.reset(seed=first_seed + index)[0] for index, env in enumerate(envs)]
    state, totals, playing = None, np.zeros(len(envs)), np.ones(len(envs), bool)
    paid = np.zeros(len(envs))
    while playing.any():
        batch: Any = create_empty_array(space, len(obs))
        actions, state = predict(concatenate(space, obs, batch), state, reward=paid)
        for index, action in enumerate(iterate(actions_space, actions)):
            if playing[index]:
                obs[index], reward, terminated, truncated, _ = envs[index].step(action)
                paid[index] = reward
                totals[index] += float(reward)
                playing[index] = not (terminated or truncated)
    return totals


@dataclass(frozen=True)
class Return:
    """A statistic of the returns of the run's last policy."""

    statistic: str = "mean"
    episodes: int = 100
    risk_level: float | None = None
    target_return: float | None = None

    def __str__(self) -> str:
        asked = self.risk_level or self.target_return
        return self.statistic if asked is None else f"{self.statistic}, asked for {asked:g}"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        policy = load_policy(folder, self.risk_level, self.target_return)
        envs = [plain_env(policy.config) for _ in range(AT_ONCE)]
        uniform = gym.vector.utils.batch_space(envs[0].action_space, AT_ONCE)
        uniform.seed(0)

        def score(predict: Callable[..., Any], first_seed: int) -> float:
            starts = range(first_seed, first_seed + self.episodes, AT_ONCE)
            returns = np.concatenate([play(envs, predict, start) for start in starts])
            return float(STATISTICS[self.statistic](returns))

        # Uniform play takes as long as the policy's, so all runs on a task share one score.
        task = [policy.config["env"][key] for key in ("id", "kwargs", "wrappers")]
        kept = RUNS / f"uniform-{digest([task, self.statistic, self.episodes, code_digest()])}.json"
        with FileLock(kept.with_suffix(".lock")):
            if not kept.exists():
                kept.write_text(json.dumps(score(lambda *_, **__: (uniform.sample(), None), 0)))
        return Verdict(
            score(policy.predict, FIRST_EPISODE_SEED * seed), json.loads(kept.read_text())
        )


class PaysCost(gym.Wrapper):
    """Gives a step's cost in place of its reward, so that a return is an episode's cost."""

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        obs, _, terminated, truncated, info = self.env.step(action)
        return obs, info["cost"], terminated, truncated, info


class Cost:
    def __str__(self) -> str:
        return "mean cost"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        policy = load_policy(folder)
        envs: list[gym.Env] = [PaysCost(plain_env(policy.config)) for _ in range(AT_ONCE)]
        return Verdict(float(play(envs, policy.predict, FIRST_EPISODE_SEED * seed).mean()))


class Seconds:
    def __str__(self) -> str:
        return "seconds of training"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        return Verdict(json.loads((folder / "result.json").read_text())["seconds"])


@dataclass(frozen=True)
class GapClosed:
    """The share of the way from a control's score, on the same seed, to a known best."""

    control: str
    best: float
    judge: Judge = Return()

    def __str__(self) -> str:
        return f"share of the gap from `{self.control}` to {self.best:g}"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        ours, theirs = (self.judge(f, seed).score for f in (folder, trained(self.control, seed)))
        return Verdict((ours - theirs) / (self.best - theirs))


@dataclass(frozen=True)
class Lead:
    """By how much a score is above a control's on the same seed."""

    control: str
    judge: Judge = Return()

    def __str__(self) -> str:
        return f"{self.judge}, less that of `{self.control}`"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        theirs = self.judge(trained(self.control, seed), seed)
        return Verdict(self.judge(folder, seed).score - theirs.score)
