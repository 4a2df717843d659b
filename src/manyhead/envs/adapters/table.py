"""A user's CSV file as a contextual bandit."""

import csv
import math
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, Literal

import gymnasium as gym
import numpy as np
from annotated_types import Len

from manyhead.envs.backends.backend import Backend
from manyhead.envs.backends.sync import SyncBackend
from manyhead.envs.factory import make_single
from manyhead.envs.make import EnvMaker
from manyhead.envs.toy.bandits import Bandit
from manyhead.errors import SettingError, did_you_mean

MOST_ARMS = 1000
Character = Annotated[str, Len(1, 1)]
Rows = dict[int, dict[str, str]]  # cells by column, by row number as in a spreadsheet


class Table(Bandit):
    """Each step shows a row drawn at random."""

    noise = 0.0

    def __init__(self, features: np.ndarray, rewards: np.ndarray) -> None:
        self.features, self.rewards = features, rewards
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, features.shape[1:])
        self.action_space = gym.spaces.Discrete(rewards.shape[1])

    def draw(self) -> tuple[Any, np.ndarray]:
        row = self.np_random.integers(len(self.features))
        return self.features[row], self.rewards[row]


@dataclass(frozen=True, kw_only=True)
class TableMaker(EnvMaker):
    """conf/env/table.yaml explains the keys."""

    path: str
    label: str | None
    rewards: tuple[str | int, ...]
    features: tuple[str | int, ...]
    separator: Character | Literal["tab"]
    decimal: Character
    encoding: str

    def make_backend(self, count: int, training: bool) -> Backend:
        if self.workers:
            raise SettingError("env=table takes no env.workers.")
        return SyncBackend(
            partial(make_single, partial(Table, *self.arrays), {}, self.wrappers), count
        )

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """Features [rows, columns] and rewards [rows, arms]."""
        outcomes = [self.label] if self.label is not None else list(map(str, self.rewards))
        if (self.label is None) != bool(self.rewards):
            raise SettingError("Set one of env.label=COLUMN and env.rewards=[COLUMN,...].")
        header, rows = self._read()
        features = list(map(str, self.features)) or [c for c in header if c not in outcomes]
        for column in outcomes + features:
            self._require_column(column, header)
        if not features or set(features) & set(outcomes):
            raise self._refusal("its features must be other columns than its label or rewards")
        if not rows:
            raise self._refusal("it has no rows below its header")
        rewards = (
            self._numbers(rows, outcomes) if self.label is None else self._hits(rows, self.label)
        )
        return self._numbers(rows, features), rewards

    def _read(self) -> tuple[list[str], Rows]:
        separator = "\t" if self.separator == "tab" else self.separator
        try:
            with Path(self.path).expanduser().open(encoding=self.encoding, newline="") as file:
                reader = csv.reader(file, delimiter=separator, strict=True)
                lines = dict(enumerate(([cell.strip() for cell in row] for row in reader), 1))
        except UnicodeError:
            raise self._refusal(
                f"it is not {self.encoding} text. Save it as CSV UTF-8, or set env.encoding, such "
                "as cp1252 or utf-16"
            ) from None
        except (OSError, csv.Error, LookupError, TypeError) as error:
            raise self._refusal(str(error)) from None
        lines = {number: cells for number, cells in lines.items() if any(cells)}
        if not lines:
            raise self._refusal("it is empty")
        header = lines.pop(min(lines))
        if len(header) == 1:
            raise self._refusal(f"its header is one column, {header[0]!r}. Set env.separator")
        for number, cells in lines.items():
            cells += [""] * (len(header) - len(cells))
            if any(cell for name, cell in zip_longest(header, cells) if not name):
                raise self._refusal(f"row {number} has a cell in a column that has no name")
        rows = {number: dict(zip(header, cells, strict=False)) for number, cells in lines.items()}
        return list(filter(None, header)), rows

    def _require_column(self, column: str, header: list[str]) -> None:
        if column not in header:
            hint = did_you_mean(column, header).rstrip(".")
            raise self._refusal(f"it has no column {column!r}. {hint}")
        if header.count(column) > 1:
            raise self._refusal(f"two columns are named {column!r}")

    def _numbers(self, rows: Rows, columns: list[str]) -> np.ndarray:
        cells = [[self._number(row[c], c, line) for c in columns] for line, row in rows.items()]
        return np.array(cells, np.float32)

    def _number(self, cell: str, column: str, line: int) -> float:
        try:
            # With a decimal comma, a point marks thousands, and must not pass for a decimal one.
            number = float(cell.translate({ord("."): "?", ord(self.decimal): "."}))
        except ValueError:
            number = math.nan
        if not abs(number) < 1e38:
            advice = "Set env.decimal" if "," in cell else "Fix it, or choose env.features"
            raise self._refusal(f"row {line}, column {column!r}: {cell!r} is no number. {advice}")
        return number

    def _hits(self, rows: Rows, label: str) -> np.ndarray:
        """1 for the arm of each row's label. Arms are the labels in order as text."""
        labels = [row[label] for row in rows.values()]
        if "" in labels:
            raise self._refusal(f"row {list(rows)[labels.index('')]} has no {label!r}")
        if not 2 <= (count := len(set(labels))) <= MOST_ARMS:
            raise self._refusal(f"{label!r} has {count:,} value(s), and needs 2 to {MOST_ARMS:,}")
        return np.unique(labels, return_inverse=True)[1][:, None] == np.arange(count)

    def _refusal(self, cause: str) -> SettingError:
        return SettingError(f"{self.path}: {cause}{'' if cause.endswith('?') else '.'}")
