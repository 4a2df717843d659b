"""The keys that are about the run, not about learning. conf/train.yaml explains each."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Ge, Le

from manyhead.config.catalog import FEATURES, PIECES, Config
from manyhead.config.limits import require_within_limits
from manyhead.config.metric import Metric
from manyhead.errors import SettingError
from manyhead.ranges import Count, Positive, Whole
from manyhead.validation import checked

Period = Whole | Literal["auto"]
GROUPS: tuple[str, ...] = ("algo", "env", "logger", "dataset", "demonstrations", *PIECES)
GROUPS += (*FEATURES, "teacher", "optimizer", "callbacks", "extensions")
ROWS_A_RUN = {"eval": 10, "checkpoint": 10, "log": 200}  # what `every: auto` comes to


@dataclass(frozen=True, kw_only=True)
class Periodic:
    every: Period


@dataclass(frozen=True, kw_only=True)
class Evaluating(Periodic):
    episodes: Whole | Literal["auto"]
    count: Count | Literal["auto"]
    max_steps: Count
    deterministic: bool
    metric: str = "score"
    kwargs: dict[str, Any] | None = None
    wrappers: list[Any] | None = None


@dataclass(frozen=True, kw_only=True)
class Stopping:
    at: float | None = None
    minutes: Positive | None = None


@dataclass(frozen=True, kw_only=True)
class Placement:
    accelerator: Literal["auto", "cpu", "gpu", "cuda"]
    devices: Literal[1] | tuple[Whole]
    deterministic: bool = False


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: Annotated[int, Ge(0), Le(2**32 - 1)]
    steps: Count
    threads: Count | Literal["auto"]
    compile: bool | Literal["auto"]
    precision: Literal["auto", "float32", "bfloat16"]
    start_from: str | None = None
    critic_warmup: Whole | Literal["auto"] = 0
    clip_actions: bool = False
    compiled_for: Literal["cpu", "cuda"] | None = None  # the device for which `auto` decided
    eval: Any
    checkpoint: Any
    log: Any
    trainer: Any
    stop: Any

    @property
    def metric(self) -> Metric:
        return Metric(self.eval.metric, "eval.metric")


SECTIONS = {
    "eval": Evaluating,
    "checkpoint": Periodic,
    "log": Periodic,
    "trainer": Placement,
    "stop": Stopping,
}


def settle(config: Config) -> Settings:
    """Check the run's keys, and write the values that `auto` periods stand for into `config`."""
    config.setdefault("stop", {})
    require_within_limits(config)
    config.update(checked(Settings, {k: v for k, v in config.items() if k not in GROUPS}, ""))
    sections = {}
    for name, cls in SECTIONS.items():
        if not isinstance(config[name], dict):
            raise SettingError(f"{name} is a group of keys, not one value.")
        values = checked(cls, config[name], f"{name}.")
        if values.get("every") == "auto":
            values["every"] = max(1, config["steps"] // ROWS_A_RUN[name])
        config[name].update(values)
        sections[name] = cls(**values)
    settings = Settings(**{k: v for k, v in config.items() if k not in GROUPS} | sections)
    is_used = settings.metric.text != "score" or settings.stop.at is not None
    if (settings.eval.kwargs or settings.eval.wrappers is not None) and settings.eval.episodes == 0:
        raise SettingError(
            "eval.kwargs and eval.wrappers need evaluations, but eval.episodes is 0."
        )
    if is_used and settings.eval.episodes == 0:
        raise SettingError("eval.metric and stop.at need evaluations, but eval.episodes is 0.")
    return settings
