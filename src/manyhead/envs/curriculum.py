"""`env.curriculum`: an attribute of the environment that moves towards the final task."""

from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from manyhead.errors import SettingError
from manyhead.ranges import Count


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """From `start` to `end` in `levels` equal moves: over `steps`, or as `metric` allows.

    With neither, it takes the first half of the run. With a `metric`, it moves on whenever the mean
    over the latest `episodes` training episodes has reached `threshold`.
    """

    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)

    start: int | float
    end: int | float
    levels: Count = 20
    steps: Count | None = None
    metric: str | None = None
    threshold: float | None = None
    episodes: Count = 50

    def value(self, level: int, like: Any) -> float:
        """It is whole if both ends are, and the attribute's own value `like` too."""
        value = (
            self.end
            if level >= self.levels
            else self.start + (self.end - self.start) * level / self.levels
        )
        return (
            round(value)
            if all(isinstance(each, int) for each in (self.start, self.end, like))
            else float(value)
        )


def schedule_of(name: str, given: Any) -> Schedule:
    """From `[START,END]`, or from the keys of a Schedule."""
    if isinstance(given, list | tuple) and len(given) == 2:
        given = {"start": given[0], "end": given[1]}
    if isinstance(given, dict) and given and given.keys().isdisjoint(Schedule.__dataclass_fields__):
        raise SettingError(
            f"env.curriculum.{name}.{next(iter(given))}: a curriculum needs a start and an end, "
            "and its name cannot be dotted. For an inner attribute, give the environment a "
            "property that sets it."
        )
    try:
        schedule = TypeAdapter(Schedule).validate_python(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingError(
            f"env.curriculum.{name} must be [START,END], or have keys such as start, end, metric "
            f"and threshold. {'.'.join(map(str, first['loc'][:1]))}: {first['msg']}."
        ) from None
    if (
        (schedule.metric is None) != (schedule.threshold is None)
        or schedule.metric
        and schedule.steps
    ):
        raise SettingError(f"env.curriculum.{name} takes steps, or else a metric and a threshold.")
    return schedule
