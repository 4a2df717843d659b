"""Finding runs, and grouping those that differ only in their seed."""

import csv
import json
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from manyhead.algos.features.limits import Limits
from manyhead.config.catalog import Config, env_label, flattened
from manyhead.config.metric import Metric
from manyhead.errors import ManyheadError, StorageError
from manyhead.storage.folder import RunFolder

log = logging.getLogger(__name__)

# Keys that change neither what is learned nor how it is scored.
BOOKKEEPING = (
    *("seed", "threads", "compile", "trainer.", "logger.", "log.", "checkpoint."),
    *("eval.every", "eval.count", "eval.episodes", "env.workers", "env.timeout"),
    *("eval.metric", "stop.minutes", "env.autoreset", "clip_actions"),
)
TASK = ("env.id", "env.kwargs", "env.wrappers")


@dataclass(frozen=True)
class Finished:
    path: Path
    config: Config
    returns: np.ndarray  # of the final evaluation
    curve: np.ndarray  # [evaluations, 3]: steps, seconds, and the metric
    metric: str  # the name of what is compared, of which more is better
    last: dict[str, float] = field(default_factory=dict)  # the row of the final evaluation

    @property
    def limits(self) -> dict[str, float]:
        given = self.config.get("constraint") or {}
        keys, limits = (np.atleast_1d(given.get(name, [])).tolist() for name in ("key", "limit"))
        return dict(zip(keys, limits, strict=False))

    @property
    def cost_level(self) -> float:
        """The fraction of the costliest episodes whose mean `cost` gives; 1 is all of them."""
        return Limits.of(self.config["constraint"]).level if self.limits else 1.0

    def cost(self, key: str) -> float:
        """As its constraint measures it; without one, the mean episode sum."""
        return self.last.get(f"eval/cost/{key}", self.last.get(f"eval/info_sum/{key}", np.nan))

    @property
    def score(self) -> float:
        return float(self.curve[-1, 2])

    @property
    def settings(self) -> dict[str, str]:
        leaves = flattened(self.config).items()
        return {
            key: value if isinstance(value, str) else json.dumps(value)
            for key, value in leaves
            if not (key.startswith(BOOKKEEPING) or key.endswith("_target_") or value == {})
        }


RunGroups = dict[str, list[Finished]]  # runs by the label of their group


def tail_of(task: RunGroups) -> float:
    """The smallest level of CVaR that a run was trained for, or else a tenth."""
    measures = [runs[0].config.get("measure") or {} for runs in task.values()]
    return min((each["level"] for each in measures if "cvar" in each.get("name", "")), default=0.1)


def read_runs(folders: Iterable[Path], metric: str = "return_mean") -> list[Finished]:
    """Every finished run at or below `folders`. The others are named and left out."""
    chosen = Metric(metric, "--metric")
    paths: dict[Path, Path] = {}
    for folder in folders:
        found = [file.parent for file in sorted(folder.rglob("result.json"))]
        if not found:
            raise StorageError(f"There is no run in {folder}.")
        paths |= {path.resolve(): path for path in found}
    runs = []
    for path in paths.values():
        try:
            runs.append(_read(RunFolder(path), chosen))
        except (ManyheadError, OSError, ValueError, KeyError, TypeError) as error:
            log.warning("Left out %s: %s", path, error)
    if not runs:
        raise StorageError(f"None of these runs has finished with an evaluation of {chosen.name}.")
    return runs


def _read(folder: RunFolder, metric: Metric) -> Finished:
    result = json.loads(folder.result.read_bytes())
    if result["status"] != "finished":
        raise StorageError(f"its status is {result['status']}.")
    with folder.metrics.open(newline="", encoding="utf-8-sig") as file:
        table = [row for row in csv.DictReader(file) if row["eval/return_mean"]]
    rows = [{name: float(cell) for name, cell in row.items() if cell} for row in table]
    rows = [row for row in rows if metric.column in row or row is rows[-1]]
    curve = np.array([[row["env_steps"], row["time/seconds"], metric.score(row)] for row in rows])
    returns = np.array(result["returns"], float)
    return Finished(folder.path, folder.read_config(), returns, curve, metric.text, rows[-1])


def group_runs(runs: Sequence[Finished]) -> dict[str, RunGroups]:
    """By task, then by configuration. Each label has just enough keys to tell it from the rest."""

    def task_of(run: Finished) -> dict[str, str]:
        identity = {key: value for key, value in run.settings.items() if key.startswith(TASK)}
        return {"env.name": env_label(run.config)} | identity

    tasks = _labelled(runs, task_of, "env.name")
    return {
        name: {
            label: _one_a_seed(label, group)
            for label, group in _labelled(members, lambda run: run.settings, "algo.name").items()
        }
        for name, members in tasks.items()
    }


def _one_a_seed(label: str, group: list[Finished]) -> list[Finished]:
    """A seed run twice is the same evidence, and would make intervals too narrow."""
    by_seed: dict[int, Finished] = {}
    for run in group:
        if by_seed.setdefault(run.config["seed"], run) is not run:
            log.warning(
                "Left out %s: it repeats seed %s of %s.", run.path, run.config["seed"], label
            )
    return list(by_seed.values())


def _labelled(
    runs: Sequence[Finished], describe: Callable[[Finished], dict[str, str]], lead: str
) -> dict[str, list[Finished]]:
    groups: dict[str, list[Finished]] = {}
    for run in runs:
        groups.setdefault(json.dumps(describe(run), sort_keys=True), []).append(run)
    described = [describe(members[0]) for members in groups.values()]
    labels = [settings[lead] for settings in described]
    # Choices of piece come first, because they bring most other differences with them.
    keys = sorted({key for each in described for key in each}, key=lambda k: (k[-5:] != ".name", k))
    for key in keys:
        values = [settings.get(key) for settings in described]
        pairs = set(zip(labels, values, strict=True))
        ambiguous = {label for label in labels if sum(label == other for other, _ in pairs) > 1}
        labels = [
            f"{label} {key.removesuffix('.name')}={value}"
            if label in ambiguous and value
            else label
            for label, value in zip(labels, values, strict=True)
        ]
    return dict(sorted(zip(labels, groups.values(), strict=True), key=lambda pair: pair[0]))
