"""Moving the attributes of `env.curriculum` during training."""

from collections.abc import Iterator
from typing import Any

from manyhead.algos.extensions import Extension
from manyhead.algos.lightning.metrics import EpisodeMeans
from manyhead.batch import Batch
from manyhead.envs.curriculum import Schedule
from manyhead.errors import SettingError, metric_hint


class Curriculum(Extension):
    def __init__(self, schedules: dict[str, Schedule]) -> None:
        super().__init__()
        self.schedules = schedules
        self.levels = dict.fromkeys(schedules, 0)
        self.means = {name: EpisodeMeans() for name in schedules}  # since the last decision

    def build(self, algorithm: Any) -> None:
        env = algorithm.env
        for name, schedule in self.schedules.items():
            start = env.attributes[name]
            for value in (schedule.value(schedule.levels, start), start):
                env.set(name, value)
                env.reset(env.seed)
                if env.call(name)[0] != value:
                    raise SettingError(
                        f"env.curriculum.{name} has no effect: reset() overwrites it."
                    )

    def collected(self, algorithm: Any, batch: Batch) -> Batch:
        for name, schedule in self.schedules.items():
            if schedule.metric is None:
                span = schedule.steps or algorithm.task.steps / 2
                level = int(schedule.levels * (algorithm.env_steps + batch.valid.numel()) / span)
            else:
                level = self.levels[name] + self._is_mastered(name, schedule, algorithm)
            like = algorithm.env.attributes[name]
            if (level := min(level, schedule.levels)) > self.levels[name]:
                self.levels[name] = level
                algorithm.env.set(name, schedule.value(level, like))
            self.metrics[name] = algorithm.env.attributes[name]
        if any(self.levels[name] < each.levels for name, each in self.schedules.items()):
            algorithm.recent_episodes.clear()  # a run is judged only on the final task
        return batch

    def _is_mastered(self, name: str, schedule: Schedule, algorithm: Any) -> bool:
        assert schedule.metric is not None and schedule.threshold is not None
        self.means[name].add(algorithm.episodes)
        if self.means[name].sums.get("length_mean", (0, 0))[1] < schedule.episodes:
            return False
        row = {key[1:]: mean for key, mean in self.means[name].row("").items()}
        self.means[name] = EpisodeMeans()
        if (metric := schedule.metric.removeprefix("-")) not in row:
            hint = metric_hint(metric, row)
            raise SettingError(f"env.curriculum.{name}: episodes have no metric '{metric}'. {hint}")
        sign = -1 if schedule.metric.startswith("-") else 1
        return sign * row[metric] >= sign * schedule.threshold

    def diagnose(self) -> Iterator[str]:
        for name, schedule in self.schedules.items():
            if self.levels[name] < schedule.levels:
                remedy = "a lower threshold or fewer levels" if schedule.metric else "fewer steps"
                yield (
                    f"env.curriculum.{name} reached only level {self.levels[name]} of "
                    f"{schedule.levels}, so the policy never trained on the final task, on which "
                    f"it is judged. Train for longer, or give the curriculum {remedy}."
                )

    def get_extra_state(self) -> dict[str, Any]:
        return {"levels": self.levels, "sums": {k: means.sums for k, means in self.means.items()}}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.levels = dict(state["levels"])
        for name, sums in state["sums"].items():
            self.means[name].sums = sums
