"""Where the threshold of `measure=episode_cvar` should lie, judging by the latest episodes."""

from dataclasses import dataclass

import numpy as np

from manyhead.ops.statistics import cvar
from manyhead.pieces.progress import BANDS

TAIL_EPISODES = 10 * len(BANDS)  # in a full window of latest episodes
# With no more tail episodes than those, the cap is rounded over this fraction of the spread, and
# the threshold aims at a quantile that is higher by this fraction. Both fade as 1 / episodes.
ROUNDING, OPTIMISM = 0.12, 0.4
DOUBT = 1.25  # by how many standard errors a band must beat the middle ones
CLIMB = 0.4  # in spreads: how far a slope of 1 takes the threshold
SETTLING = 0.4  # the last part of the run, in which the bands close in on the threshold
NARROWEST, NARROWEST_WITH_REPLAY = 0.01, 0.5  # of their spread
# The rest is for on-policy learning. Each pair is the two parts of the run between which it acts.
OPTIMISM_TURNING = (0.2, 0.5)  # into as much pessimism, where losses are rare and deep
TREND = 0.1  # of the run: the time over which the rise of the CVaR is measured
LEAD, LEAD_FADING = 3.0, (0.5, 0.8)  # the threshold runs ahead by so many of those rises


@dataclass
class Trend:
    """A moving average of the CVaR, and the part of the run at which it last moved."""

    average: float | None = None
    when: float = 0.0

    def rise(self, latest: float, budget_used: float) -> float:
        """Move the average towards `latest`, and return how far that still lies above it."""
        average = latest if self.average is None else self.average
        average += min(1, max(0, budget_used - self.when) / TREND) * (latest - average)
        self.average, self.when = average, budget_used
        return max(0, latest - average)


class Latest:
    """The returns of the latest episodes, with the band at which each one aimed."""

    def __init__(self, episodes: np.ndarray, level: float, least_spread: float) -> None:
        self.returns, bands = episodes.T
        self.level = level
        groups = [self.returns[bands == band] for band in range(len(BANDS))]
        self.groups = groups if min(map(len, groups)) * level >= 1 else []  # or too few to compare
        self.middle = np.concatenate(groups[1:-1]) if self.groups else self.returns
        # The standard deviation, but lucky episodes cannot take it far past the tail's depth.
        depth = np.quantile(self.returns, level) - cvar(self.returns, level)
        self.spread = max(float(min(self.returns.std(), 2 * depth)), least_spread)
        # 1 if that depth is within the interquartile range, and 0 if rare losses double it.
        usual = np.ptp(np.quantile(self.returns, [0.25, 0.75]))
        self.mildness = float(np.clip(2 - depth / max(usual, 1e-12), 0, 1))
        self.scarcity = min(1, TAIL_EPISODES / (len(self.returns) * level))
        self.rounding = ROUNDING * self.scarcity * self.spread
        # Near 1 where episodes are too few for a critic to learn its slope in the return so far.
        self.shortage = min(1, 2 * self.scarcity)

    def narrowing(self, budget_used: float, replays: bool) -> float:
        """The bands close in, so that the policy ends fitted to one threshold.

        They stay open where a critic needs them to see what one more unit of return is worth.
        """
        needed = NARROWEST_WITH_REPLAY if replays else (1 - self.mildness) * self.shortage
        return max(NARROWEST, needed, min(1, max(0, 1 - budget_used) / SETTLING) ** 2)

    def ahead(self, trend: Trend, budget_used: float) -> float:
        """The threshold for on-policy learning: the quantile, and a lead while the CVaR rises.

        Nothing above the threshold is learned, so without a lead the return only creeps upwards.
        Where episodes are plentiful, the bands can be told apart, and they lead by themselves.
        Where losses are rare and deep, the policy is too bold for its threshold, so that is lower.
        """
        optimism = np.interp(budget_used, OPTIMISM_TURNING, (1, 2 * self.mildness - 1))
        rise = trend.rise(float(cvar(self.middle, self.level)), budget_used)
        lead = np.interp(budget_used, LEAD_FADING, (LEAD * self.mildness * self.scarcity**0.5, 0))
        return self.quantile(self.leading_returns(), float(optimism)) + float(lead) * rise

    def quantile(self, returns: np.ndarray, optimism: float = 1.0) -> float:
        """The c at which the rounded cap has a mean slope of `level`, which is then the best c.

        A policy eases off once it has reached c, so its quantile rises only slowly. The fewer the
        episodes, the fewer the moves in a run, so the level is raised to make up for that.
        `optimism` is the fraction of that rise to apply.
        """
        level = self.level * (1 + optimism * OPTIMISM * self.scarcity * (1 - self.level))
        low, high = np.quantile(returns, level) + 10 * self.rounding * np.array([-1, 1])
        for _ in range(20 if self.rounding else 0):
            middle = (low + high) / 2
            below = (1 + np.tanh((middle - returns) / (2 * self.rounding)).mean()) / 2
            low, high = (middle, high) if below < level else (low, middle)
        return float(low + high) / 2

    def leading_returns(self) -> np.ndarray:
        """Those of the middle bands, unless one band has clearly the best CVaR."""
        if not self.groups:
            return self.returns
        # Less the standard error, or the riskiest band would often win by luck.
        best = max(self.groups, key=lambda group: cvar(group, self.level) - self._error(group))
        lead = cvar(best, self.level) - cvar(self.middle, self.level)
        noise = self._error(self.middle) * np.sqrt(len(self.middle) / len(best))
        return self.middle if lead < DOUBT * noise else best

    def uphill(self, threshold: float, spread: float) -> float:
        """A step up the slope of the CVaR against the aim.

        A policy from replay overshoots its aim, so its quantile may keep rising. But the slope is
        noisy, so the quantile takes its place as far as episodes are scarce.
        """
        quantile = self.quantile(self.middle)
        if not self.groups or not spread:
            return quantile
        worth = np.concatenate([self._worth(group) for group in self.groups])
        aims = spread * np.repeat(BANDS, [len(group) for group in self.groups])
        slope = (worth * (aims - aims.mean())).mean() / aims.var()
        # The threshold stays within the tail, since the slope is flat where no episode is near it.
        low, high = np.quantile(self.middle, [self.level / 3, min(1, 2 * self.level)])
        higher = float(np.clip(threshold + CLIMB * spread * slope, low, high))
        return higher + self.scarcity * (quantile - higher)

    def _worth(self, returns: np.ndarray) -> np.ndarray:
        """Each episode's term of q - (q - R)₊ / α, whose mean is the CVaR."""
        quantile = np.quantile(returns, self.level)
        return quantile - (quantile - returns).clip(0) / self.level

    def _error(self, returns: np.ndarray) -> float:
        """The standard error of the CVaR."""
        return float(self._worth(returns).std() / np.sqrt(len(returns)))
