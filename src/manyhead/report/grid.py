"""Evaluating policies over a grid of overrides of their environment."""

import csv
import io
import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from manyhead.collect.evaluation import Evaluation
from manyhead.config.build import build_env_maker, build_evaluator
from manyhead.config.catalog import Config, without_draws_of
from manyhead.deploy.policy import TrainedPolicy
from manyhead.errors import SettingError
from manyhead.files import replacing
from manyhead.pieces.policy import Mode
from manyhead.report.returns import summarize
from manyhead.streams import derive_seed

log = logging.getLogger(__name__)
MOST_POINTS = 10_000
RUN = "run"  # the column that tells several runs apart
Row = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """How each policy is evaluated. Every point of a grid meets the same seeds."""

    episodes: int
    seed: int
    tail: float
    mode: Mode = "best"

    def play(self, trained: TrainedPolicy, point: Row) -> Evaluation:
        config, plan = _changed(trained.config, point), trained.config["eval"]
        maker = build_env_maker(config)
        copies = min(self.episodes, maker.count if plan["count"] == "auto" else plan["count"])
        with closing(maker.for_evaluation(copies)) as env:
            trained.require_spaces_of(env)
            rest = derive_seed(self.seed, "fresh"), plan["max_steps"], self.mode
            return build_evaluator(config)(trained.policy, env, self.episodes, *rest)

    def rows(self, trained: TrainedPolicy, grid: dict[str, list[Any]]) -> Iterator[Row]:
        seen, points = set(), points_of(grid)
        for point in points:
            summary = summarize(self.play(trained, point), self.tail)
            seen.add(tuple(summary["returns"]))
            low, high = summary["interval"]
            numbers = {
                "return_mean": summary["return_mean"],
                "return_low": low,
                "return_high": high,
            }
            yield point | numbers | {"cvar": summary["cvar"]} | summary["means"]
        if len(seen) == 1 < len(points):
            log.warning(
                "Every point gave the same returns. Either the policy is not affected, or the "
                "environment reads these values only when it is made: then use env.kwargs."
            )


def grid_of(overrides: Sequence[str]) -> dict[str, list[Any]]:
    """The values of each key, from overrides such as `env.kwargs.g=5,10` or `...=range(1,5)`."""
    grid: dict[str, list[Any]] = {}
    for text in overrides:
        try:
            override = OverridesParser.create().parse_override(text)
        except HydraException as error:
            raise SettingError(f"Cannot read '{text}': {str(error).splitlines()[0]}") from None
        key = override.key_or_group.replace("eval.kwargs", "env.kwargs", 1)
        if not key.startswith("env.") or override.is_delete() or override.is_interval_sweep():
            raise SettingError(f"{text}: only keys of env can be set here, to one value or a list.")
        if override.is_sweep_override():
            values = zip(range(MOST_POINTS + 1), override.sweep_iterator(), strict=False)
            grid[key] = [override._convert_value(value) for _, value in values]
        else:
            grid[key] = [override.value()]
    if not 0 < prod(map(len, grid.values())) <= MOST_POINTS:
        raise SettingError(f"A grid must have from 1 to {MOST_POINTS:,} points.")
    return grid


def points_of(grid: dict[str, list[Any]]) -> list[Row]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _changed(config: Config, point: Row) -> Config:
    config = deepcopy(config)
    for key, value in point.items():
        *path, last = key.split(".")
        node: Any = config
        try:
            for part in path:
                node = node[int(part)] if isinstance(node, list) else node.setdefault(part, {})
            node[int(last) if isinstance(node, list) else last] = value
        except (ValueError, LookupError, TypeError, AttributeError):
            raise SettingError(f"There is no setting {key} in this run.") from None
        if path == ["env", "kwargs"]:
            config["env"] = without_draws_of(config["env"], {last: value})
        if path == ["env", "randomize"]:  # or the curriculum's final value would stand in its way
            config["env"].get("curriculum", {}).pop(last, None)
    return config


def columns_of(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def as_table(rows: Sequence[Row]) -> list[list[str]]:
    names = columns_of(rows)
    cells = ([row.get(name, "") for name in names] for row in rows)
    return [
        names,
        *([f"{c:.5g}" if isinstance(c, float) else str(c) for c in row] for row in cells),
    ]


def write_csv(rows: Sequence[Row], path: Path) -> None:
    def inert(cell: Any) -> Any:  # a spreadsheet would run such text as a formula
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    names, text = columns_of(rows), io.StringIO()
    table = [names, *([row.get(name, "") for name in names] for row in rows)]
    csv.writer(text).writerows([map(inert, cells) for cells in table])
    with replacing(path) as file:
        file.write(text.getvalue().encode())
