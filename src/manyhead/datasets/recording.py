"""Playing whole episodes, and writing them down in the environment's own terms."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from manyhead.envs.env import Env
from manyhead.envs.spec import Arrays, Field, nest

# From an observation with a batch axis of 1 and the last reward, to each field of the action.
Controller = Callable[[Any, float], Arrays]


def record_episode(env: Env, player: Controller, seed: int, max_steps: int) -> dict[str, Any]:
    """One episode of a single copy, with the fields of Minari's EpisodeBuffer."""
    env.reset(seed)
    spec, seen, taken = env.spec, [env.obs], []
    rewards: list[float] = []
    terminated = truncated = False
    while not (terminated or truncated):
        taken.append(player(nest(spec.observations, env.obs), rewards[-1] if rewards else 0.0))
        decoded = {name: torch.from_numpy(part) for name, part in taken[-1].items()}
        outcome, _ = env.step_decoded(env.codec.encode(decoded).numpy(), decoded)
        seen.append(outcome.next_obs)
        rewards.append(float(outcome.reward[0]))
        terminated = bool(outcome.terminated[0])
        truncated = bool(outcome.truncated[0]) or len(rewards) >= max_steps
    before_the_end = [False] * (len(rewards) - 1)
    return {
        "observations": _stacked(spec.observations, seen),
        "actions": _stacked(spec.actions, taken),
        "rewards": rewards,
        "terminations": [*before_the_end, terminated],
        "truncations": [*before_the_end, truncated],
    }


def _stacked(fields: tuple[Field, ...], steps: list[Arrays]) -> Any:
    columns = {f.name: np.concatenate([s[f.name] for s in steps]).astype(f.dtype) for f in fields}
    return nest(fields, columns)
