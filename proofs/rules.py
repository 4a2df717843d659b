"""Which seeds a proof runs, and how many of them must clear its bar."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from proofs.digests import derived_seeds

Outcome = dict[str, Any]  # of one seed: score, random, steps and seconds
Clears = Callable[[float], bool]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


@dataclass(frozen=True)
class EverySeed:
    """Each of three seeds clears the bar."""

    def seeds(self, overrides: str) -> list[int]:
        return derived_seeds(overrides, 3)

    def holds(self, outcomes: Sequence[Outcome], bar: float, clears: Clears) -> bool:
        return all(clears(outcome["score"]) for outcome in outcomes)

    def demand(self, bar: str) -> str:
        return bar

    def scores(self, outcomes: Sequence[Outcome], clears: Clears) -> str:
        return ", ".join(number(outcome["score"]) for outcome in outcomes)


@dataclass(frozen=True)
class BothSeeds(EverySeed):
    """For the longest runs."""

    def seeds(self, overrides: str) -> list[int]:
        return derived_seeds(overrides, 2)


@dataclass(frozen=True)
class MedianSeed(EverySeed):
    """The median seed clears the bar. If random play has a score, every seed gets half way."""

    def holds(self, outcomes: Sequence[Outcome], bar: float, clears: Clears) -> bool:
        median = statistics.median(outcome["score"] for outcome in outcomes)
        with_random = [outcome for outcome in outcomes if outcome["random"] is not None]
        return clears(median) and all(o["score"] >= (o["random"] + bar) / 2 for o in with_random)

    def demand(self, bar: str) -> str:
        return f"median {bar}"


@dataclass(frozen=True)
class NearlyEverySeed(EverySeed):
    """Seed 0, which users get by default, and all but one of the others clear the bar in time."""

    count: int = 50
    seconds: float = 60

    def seeds(self, overrides: str) -> list[int]:
        return [0, *derived_seeds(overrides, self.count - 1)]

    def holds(self, outcomes: Sequence[Outcome], bar: float, clears: Clears) -> bool:
        passed = [clears(outcome["score"]) for outcome in outcomes]
        in_time = all(outcome["seconds"] < self.seconds for outcome in outcomes)
        return passed[0] and passed.count(False) <= 1 and in_time

    def demand(self, bar: str) -> str:
        return f"{bar} on {self.count - 1} of {self.count}, each under {self.seconds:g} s"

    def scores(self, outcomes: Sequence[Outcome], clears: Clears) -> str:
        scores = [outcome["score"] for outcome in outcomes]
        longest = max(outcome["seconds"] for outcome in outcomes)
        return (
            f"{sum(map(clears, scores))} of {len(scores)} clear it; seed 0 {number(scores[0])}, "
            f"median {number(statistics.median(scores))}, worst {number(min(scores))}; "
            f"longest {longest:.0f} s"
        )
