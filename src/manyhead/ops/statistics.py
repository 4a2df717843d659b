"""Summaries of returns and scores. Each works along the last axis."""

from collections.abc import Callable, Sequence

import numpy as np

RESAMPLES = 2000


def _mean_between(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """The mean of the quantile function over [low, high]; a value on an edge counts in part."""
    edges = np.linspace(0, 1, values.shape[-1] + 1).clip(low, high)
    return np.sort(values) @ np.diff(edges) / (high - low)


def iqm(values: np.ndarray) -> np.ndarray:
    """The interquartile mean: that of the middle half."""
    return _mean_between(values, 0.25, 0.75)


def cvar(values: np.ndarray, level: float) -> np.ndarray:
    """The mean of the worst fraction `level`."""
    return _mean_between(values, 0, level)


def chance_of_beating(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """P(X > Y), with a tie counted as a half."""
    return (np.sign(ours[..., :, None] - theirs[..., None, :]).mean((-2, -1)) + 1) / 2


def bootstrap(
    statistic: Callable[[list[np.ndarray]], np.ndarray], strata: Sequence[np.ndarray]
) -> tuple[float, float, float]:
    """The statistic and its 95% percentile interval, with each stratum resampled on its own.

    Agarwal et al. 2021, section 4.1. The same data always gives the same interval.
    """
    generator = np.random.default_rng(0)
    parts = [
        statistic([generator.choice(values, (100, len(values))) for values in strata])
        for _ in range(RESAMPLES // 100)
    ]
    low, high = np.quantile(np.concatenate(parts), (0.025, 0.975))
    return float(statistic(list(strata))), float(low), float(high)
