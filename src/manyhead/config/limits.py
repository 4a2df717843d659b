"""Sizes beyond any real use, which would hang a run or exhaust memory. docs/runs.md lists them."""

import math
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from manyhead.config.catalog import PIECES, Config, flattened
from manyhead.errors import SettingError

# The first pattern that matches a key gives its limit.
LIMITS = {
    "threads": 1024,
    "*.workers": 4096,
    "env.count": 2**18,
    "eval.count": 2**18,
    "eval.episodes": 10**7,
    "*hidden": 2**14,
    "net.size": 2**14,
    "net.units": 2**14,
    "actor.size": 2**14,
    "algo.batch_size": 2**22,
    "algo.batch_count": 2**22,
    "algo.rollout_count": 2**22,
    "algo.critic_count": 1000,
    "algo.steps_per_env": 2**24,
    "algo.n_step": 10**4,
    "algo.burn_in": 10**5,
    "algo.horizon": 10**5,
    "net.sequence_length": 10**5,
    "actor.context": 10**5,
    "*_count": 10**5,
}
MOST_LAYERS = 1000
MOST_ROLLOUT_STEPS = 2**27


def require_within_limits(config: Config) -> None:
    for key, value in flattened(config).items():
        group = key.split(".")[0]
        if key.count(".") > 1 or group not in ("threads", "env", "eval", "algo", *PIECES):
            continue
        limit = next((most for name, most in LIMITS.items() if fnmatchcase(key, name)), math.inf)
        values = value if isinstance(value, list | tuple) else [value]
        if any(_size(each) > limit for each in values):
            raise SettingError(f"{key}={value} is over the limit of {limit:,}.")
        if key.endswith("hidden") and len(values) > MOST_LAYERS:
            raise SettingError(f"{key} has more than the limit of {MOST_LAYERS:,} layers.")
    steps = _size(config["algo"].get("steps_per_env")) * _size(config["env"].get("count"))
    if steps > MOST_ROLLOUT_STEPS:
        raise SettingError(
            f"env.count × algo.steps_per_env is {steps:,.0f}, which is over the limit of "
            f"{MOST_ROLLOUT_STEPS:,} steps in one iteration."
        )


def _size(value: Any) -> float:
    """0 for what is no number, which the key's own check refuses."""
    with suppress(TypeError, ValueError):
        return value if isinstance(value, int) else float(value)
    return 0
