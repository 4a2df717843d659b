"""Naming a number of an evaluation, for `eval.metric`, `search.objective` and `compare`."""

from collections.abc import Mapping
from dataclasses import dataclass

from manyhead.errors import SettingError, metric_hint

ALWAYS_THERE = ("score", "return_mean", "return_std", "length_mean")
FROM_INFO = ("info/", "info_sum/")


class MissingMetric(SettingError):
    """An evaluation lacks the metric. The run is between iterations, so it can still be saved."""


@dataclass(frozen=True)
class Metric:
    """A column of metrics.csv, with or without its `eval/`. A minus says that lower is better."""

    text: str
    key: str  # where the user gave it, for messages

    def __post_init__(self) -> None:
        if self.name not in ALWAYS_THERE and not self.name.startswith(FROM_INFO):
            known = [*ALWAYS_THERE, *(f"{prefix}KEY" for prefix in FROM_INFO)]
            raise SettingError(
                f"{self.key}={self.text} is not a metric. Choose from: {', '.join(known)}."
            )

    @property
    def name(self) -> str:
        return self.text.removeprefix("-").removeprefix("eval/")

    @property
    def column(self) -> str:
        return f"eval/{self.name}"

    @property
    def sign(self) -> int:
        return -1 if self.text.startswith("-") else 1

    def score(self, row: Mapping[str, float]) -> float:
        """Its value in `row`, negated if lower is better."""
        if self.column not in row:
            present = [name.removeprefix("eval/") for name in row if name.startswith("eval/")]
            hint = metric_hint(self.name, present)
            raise MissingMetric(
                f"{self.key}={self.text}: the evaluation has no such metric. {hint}"
            )
        return self.sign * row[self.column]
