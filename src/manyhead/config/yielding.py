"""Defaults that give way where they would not fit the task or the user's own settings."""

import logging
from collections.abc import Collection, Iterator
from typing import Any

from manyhead.config.catalog import Config
from manyhead.envs.actions import has_bounds
from manyhead.envs.spec import Spec

log = logging.getLogger(__name__)
TAIL_RATE, DISCRETE_TAIL_RATE = 1e-3, 3e-3
TAIL_ROLLOUT, TAIL_ITERATIONS = 16_384, 60  # the steps wanted, and the fewest iterations
TAIL_LAMBDA, TAIL_ENTROPY = 0.8, 0.002
LIMIT_ROLLOUT, LIMIT_ITERATIONS = 8192, 240  # the steps wanted, and the fewest iterations
LIMIT_BATCH_COUNT, LIMIT_ENTROPY = 16, 0.01
SCALE_RETURNS = ("xqc",)  # the algorithms whose `auto` brings returns into the critic's range


def settled(config: Config) -> list[str]:
    """The keys to treat as typed once a run has begun, so that none gives way a second time."""
    return [f"algo.{key}" for key in config["algo"]]


def give_way(config: Config, spec: Spec, typed: Collection[str]) -> None:
    """Change those keys of `algo`, unless the user typed them. The stored config shows it."""
    for key, value, reason in _misfits(config, spec):
        if f"algo.{key}" not in typed:
            config["algo"][key] = value
            log.info("Using algo.%s=%s, because %s.", key, value, reason)


def _misfits(config: Config, spec: Spec) -> Iterator[tuple[str, Any, str]]:
    algo, critic = config["algo"], config.get("critic") or {}
    if (config.get("measure") or {}).get("name") == "episode_cvar":
        yield from _for_worst_episodes(config, spec)
    if (config.get("constraint") or {}).get("name") == "lagrangian" and "clip_ratio" in algo:
        yield from _for_limits(config, spec)
    if (config.get("buffer") or {}).get("name") == "hindsight" and algo.get("n_step", 1) > 1:
        yield "n_step", 1, "later actions were taken for another goal"
    if algo.get("bounds_coeff") and not has_bounds(spec):
        yield "bounds_coeff", 0.0, "some actions have no bounds"
    if "batch_count" in algo and config["collector"].get("name") == "local":
        span = min(config["net"].get("sequence_length", 1), algo["steps_per_env"])
        sequences = config["env"]["count"] * -(-algo["steps_per_env"] // span)
        if sequences < algo["batch_count"]:
            yield "batch_count", sequences, "a rollout has no more sequences than that"
    if algo.get("reward_scale") == "auto":
        if critic.get("spacing") == "linear" and algo.get("name") not in SCALE_RETURNS:
            yield "reward_scale", 1.0, "critic.low and critic.high are in units of reward"
        elif algo.get("entropy_coeff") and algo.get("learn_entropy_coeff") is False:
            yield "reward_scale", 1.0, "a fixed algo.entropy_coeff is in units of reward"


def _for_worst_episodes(config: Config, spec: Spec) -> Iterator[tuple[str, Any, str]]:
    algo = config["algo"]
    if algo.get("gamma", 1) != 1:
        yield "gamma", 1.0, "measure=episode_cvar is of the undiscounted return"
    if config.get("buffer"):
        if algo["n_step"] > 1 and "sequence_length" not in config["net"]:
            yield "n_step", 1, "a later exploring action would count as a rare loss"
        # Up to a million steps, the run has as many iterations as Q-learning has in its usual
        # 100,000 steps. An actor with critics makes fewer updates in each, so it gets more.
        iterations = 50_000 if "critic_count" in algo else 6250
        steps = min(config["steps"], 1_000_000) // iterations // config["env"]["count"]
        if config["steps"] > 100_000 and steps > algo["steps_per_env"]:
            yield "steps_per_env", steps, "a rare loss needs more episodes, and not more updates"
    # Each rollout moves the policy about as far. If most of them hold no rare loss, they
    # outvote the few that do, and the policy takes too much risk.
    steps = _rollout_length(config, TAIL_ROLLOUT, TAIL_ITERATIONS)
    if "gae_lambda" in algo and steps > algo["steps_per_env"]:
        yield "steps_per_env", steps, "each rollout must hold several of the worst episodes"
        rate = TAIL_RATE if spec.continuous_size else DISCRETE_TAIL_RATE
        if "clip_ratio" in algo and algo["learning_rate"] < rate and steps >= 512:
            yield "learning_rate", rate, "its minibatches are now larger and fewer"
    if "clip_ratio" not in algo:
        return
    for key, value in (("epochs", "auto"), ("normalize_advantage", False), ("gradient_clip", None)):
        yield key, value, "a rare loss must count at its full size"
    if algo["gae_lambda"] > TAIL_LAMBDA:
        if algo["value_lambda"] is None:
            yield (
                "value_lambda",
                algo["gae_lambda"],
                "only the advantages need a lower λ",
            )
        yield "gae_lambda", TAIL_LAMBDA, "a rare loss adds noise to every step that it reaches"
    if spec.choices and not spec.continuous_size and not algo["entropy_coeff"]:
        yield "entropy_coeff", TAIL_ENTROPY, "the best choice changes as the threshold moves"


def _for_limits(config: Config, spec: Spec) -> Iterator[tuple[str, Any, str]]:
    algo = config["algo"]
    if (steps := _rollout_length(config, LIMIT_ROLLOUT, LIMIT_ITERATIONS)) > algo["steps_per_env"]:
        yield "steps_per_env", steps, "the cost is only known from whole episodes"
        if algo["batch_count"] < LIMIT_BATCH_COUNT:
            yield "batch_count", LIMIT_BATCH_COUNT, "the rollouts are now longer"
    # Less noise is the quickest way to less cost, and the policy then stays with its first habit.
    # The bonus is only for noise that the constraint can fade, or it would hide the true cost.
    noise = config["exploration"]
    fades = noise.get("name") == "gaussian" and not noise["state_dependent"]
    if fades and spec.continuous_size and not algo["entropy_coeff"]:
        yield "entropy_coeff", LIMIT_ENTROPY, "a limit on cost would soon end exploration"


def _rollout_length(config: Config, wanted: int, iterations: int) -> int:
    """For each copy: about `wanted` steps in all, if the budget has `iterations` such rollouts."""
    return min(wanted, config["steps"] // iterations) // config["env"]["count"] // 32 * 32
