"""The keys under `search`. conf/search/custom.yaml explains each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from manyhead.config.metric import Metric
from manyhead.ops.statistics import cvar, iqm
from manyhead.ranges import Count, Positive, PositiveFraction, Whole

OF_RETURNS = ("mean", "iqm", "cvar")


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    trials: Count
    seeds: Count
    objective: str  # one of OF_RETURNS, or a metric
    level: PositiveFraction
    prune: bool
    prune_after_trials: Whole
    prune_after_evaluations: Whole
    max_seconds: Positive | None
    storage: str | None
    study: str
    space: dict[str, Any]
    trial: Whole | None

    def __post_init__(self) -> None:
        if self.objective not in OF_RETURNS:
            Metric(self.objective, "search.objective")

    @property
    def label(self) -> str:
        return f"{self.objective} return" if self.objective in OF_RETURNS else self.objective

    def score(self, returns: list[float], row: Mapping[str, float] = {}) -> float:
        """What the study maximises, given an evaluation's returns and its metrics."""
        if self.objective not in OF_RETURNS:
            return Metric(self.objective, "search.objective").score(row)
        values = np.array(returns)
        if self.objective == "cvar":
            return float(cvar(values, self.level))
        return float(iqm(values) if self.objective == "iqm" else values.mean())
