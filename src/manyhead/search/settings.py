"""The keys under `search`. conf/search/custom.yaml explains each."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from manyhead.ops.statistics import cvar, iqm
from manyhead.ranges import Count, Positive, PositiveFraction, Whole


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    trials: Count
    seeds: Count
    objective: Literal["mean", "iqm", "cvar"]
    level: PositiveFraction
    prune: bool
    prune_after_trials: Whole
    prune_after_evaluations: Whole
    max_seconds: Positive | None
    storage: str | None
    study: str
    space: dict[str, Any]
    trial: Whole | None

    def score(self, returns: list[float]) -> float:
        values = np.array(returns)
        if self.objective == "cvar":
            return float(cvar(values, self.level))
        return float(iqm(values) if self.objective == "iqm" else values.mean())
