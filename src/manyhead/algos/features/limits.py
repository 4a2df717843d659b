"""Limits on the episode sums of keys of `info`, and the controller of their multipliers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manyhead.envs.env import Episode
from manyhead.errors import SettingError
from manyhead.ops.statistics import cvar

EXCESS = "eval/excess"  # by what fraction the worst limit is passed; 0 within all limits


@dataclass(frozen=True)
class Limits:
    """`level` is the fraction of the costliest episodes whose mean counts; 1 is all of them."""

    by_key: dict[str, float]
    level: float

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Limits":
        """From the keys under `constraint`."""
        keys, limits = (
            list(each) if isinstance(each, list | tuple) else [each]
            for each in (settings["key"], settings["limit"])
        )
        if not keys or len(set(keys)) != len(keys) or len(keys) != len(limits):
            raise SettingError(
                "constraint.limit needs one number for each distinct constraint.key."
            )
        if settings["measure"] == "mean" and settings["level"] is not None:
            raise SettingError("constraint.level has no effect without constraint.measure=cvar.")
        level = 1.0 if settings["measure"] == "mean" else settings["level"] or 0.1
        return cls(dict(zip(keys, limits, strict=True)), level)

    @property
    def values(self) -> np.ndarray:
        return np.array([*self.by_key.values()], float)

    def sums(self, episodes: Sequence[Episode]) -> np.ndarray:
        """[episodes, keys]."""
        rows = [[episode.sums.get(key, 0.0) for key in self.by_key] for episode in episodes]
        return np.reshape(rows, (-1, len(self.by_key)))

    def costs(self, sums: np.ndarray) -> np.ndarray:
        return 0 - cvar(-sums.T, self.level)  # a bare minus would print no cost as -0

    def row(self, episodes: Sequence[Episode]) -> dict[str, float]:
        limits, costs = self.values, self.costs(self.sums(episodes))
        excess = (costs - limits) / np.where(limits, abs(limits), 1)
        row = {f"eval/cost/{key}": float(c) for key, c in zip(self.by_key, costs, strict=True)}
        return row | {EXCESS: max(0.0, round(float(excess.max()), 12))}


class PID:
    """Multipliers from how far each cost is over its aim (Stooke et al. 2020).

    The error is a fraction of the larger of the two, and time is a fraction of the run. So the
    gains depend neither on the cost's units nor on the size of an iteration. The gains are for a
    multiplier of 1. They shrink with a smaller one, until that reaches `least_gain`.
    """

    LAG = 0.02  # of the run: the derivative term compares with the error this long ago

    def __init__(
        self, aims: np.ndarray, gains: tuple[float, float, float], least_gain: float
    ) -> None:
        self.aims, self.gains, self.least_gain = aims, gains, least_gain
        self.state = np.zeros((3, len(aims)))  # the integral term, earlier error and multiplier

    @property
    def multipliers(self) -> np.ndarray:
        return self.state[2]

    def update(self, costs: np.ndarray, time: float, least_unit: ArrayLike) -> None:
        """Where the cost and its aim are under `least_unit`, the error is a fraction of that."""
        (proportional, integral, derivative), (total, earlier, _) = self.gains, self.state
        unit = np.maximum(np.maximum(abs(costs), abs(self.aims)), least_unit)
        error = (costs - self.aims) / unit.clip(1e-30)
        # It grows with itself, so that a large multiplier is reached as fast as a small one.
        size = np.maximum(total, self.least_gain)
        total = (total + integral * time * error * size).clip(0, 1000)
        quick = proportional * error + derivative * (error - earlier).clip(0)
        # These terms shrink faster, since the cost reacts to them before the window shows it.
        multiplier = total + np.minimum(size, 1) ** 1.5 * quick
        earlier = earlier + min(1, time / self.LAG) * (error - earlier)
        self.state = np.array([total, earlier, multiplier.clip(0)])
