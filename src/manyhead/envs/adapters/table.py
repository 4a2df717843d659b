"""A user's CSV file as a contextual bandit."""

import logging
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cached_property, partial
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
from manyhead.errors import SettingError
from manyhead.tables import CsvFile

log = logging.getLogger(__name__)
MOST_ARMS = 1000
INDEX = re.compile(r"(Unnamed: \d+)?")  # as pandas writes it, and as it writes it a second time
MISSING = ("na", "n/a", "#n/a", "<na>", "nan", "null", "?", "-")
TOTALS = ("total", "totals", "subtotal", "grand total", "sum")
NOT_ARMS = (*MISSING, *TOTALS)
Character = Annotated[str, Len(1, 1)]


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
    arms: tuple[str | bool | int | float, ...] | None = (
        None  # None takes the labels without checking them
    )

    def make_backend(self, count: int, training: bool) -> Backend:
        self.require_unset("table", "workers", "randomize", "ignored")
        return SyncBackend(
            partial(make_single, partial(Table, *self.arrays), {}, self.wrappers), count
        )

    @property
    def file(self) -> CsvFile:
        return CsvFile(self.path, self.separator, self.decimal, self.encoding)

    def resolved(self) -> dict[str, Any]:
        """With these, the table's columns and rows may later come in another order."""
        features, counts, _ = self.contents
        log.info("Features: %s", ", ".join(features))
        if counts:
            log.info("Arms: %s", ", ".join(f"{arm!r} ({n:,} rows)" for arm, n in counts.items()))
        path = str(Path(self.path).expanduser().resolve())
        return {"path": path, "features": features} | ({"arms": list(counts)} if counts else {})

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """Features [rows, columns] and rewards [rows, arms]."""
        return self.contents[2]

    @cached_property
    def contents(self) -> tuple[list[str], dict[str, int], tuple[np.ndarray, np.ndarray]]:
        """The features' names, the number of rows of each label, and `arrays`."""
        outcomes = [self.label] if self.label is not None else list(map(str, self.rewards))
        if (self.label is None) != bool(self.rewards):
            raise SettingError("Set one of env.label=COLUMN and env.rewards=[COLUMN,...].")
        if self.arms and self.label is None:
            raise SettingError("env.arms lists the values of env.label, which is not set.")
        header = self.file.header(outcomes)
        features = list(map(str, self.features)) or [
            c for c in header[1] if c not in outcomes and not INDEX.fullmatch(c)
        ]
        if not features or set(features) & set(outcomes):
            raise self.file.refusal("its features must be other columns than its label or rewards")
        if self.label is None:
            others = [
                c for c in header[1] if c not in features + outcomes and header[1].count(c) == 1
            ]
            table, texts, rows = self.file.read(header, features + outcomes, others)
            if any(_meaning(column[-1]) in TOTALS for column in texts):
                raise self.file.refusal(f"row {rows[-1]} is a row of totals. Delete it")
            table = table.astype(np.float32)
            return features, {}, (table[:, : len(features)], table[:, len(features) :])
        table, (labels,), rows = self.file.read(header, features, outcomes)
        counts = self._arms(labels.tolist(), rows)
        places = {arm: place for place, arm in enumerate(counts)}
        hits = np.array([places[label] for label in labels])[:, None] == np.arange(len(counts))
        return features, counts, (table.astype(np.float32), hits)

    def _arms(self, labels: list[str], rows: np.ndarray) -> dict[str, int]:
        """Those of `arms`, or else the labels in order as text, each with its count."""
        counts, arms = Counter(labels), list(map(str, self.arms or ()))

        def refusal(label: str, cause: str) -> SettingError:
            return self.file.refusal(f"row {rows[labels.index(label)]} {cause}")

        if "" in counts:
            raise refusal("", f"has no {self.label!r}")
        if not 2 <= (count := len(set(arms) or counts)) <= MOST_ARMS:
            raise self.file.refusal(
                f"{self.label!r} has {count:,} value(s), and needs 2 to {MOST_ARMS:,}"
            )
        for label in (label for label in counts if arms and label not in arms):
            raise refusal(label, f"has the label {label!r}, which is not in env.arms")
        meanings: dict[Any, str] = {}
        advice = "Correct the file. If they really are arms, list all of them in env.arms"
        for label in counts if self.arms == () else ():
            if (meaning := _meaning(label)) in NOT_ARMS:
                raise refusal(
                    label, f"has the label {label!r}, which does not look like an arm. {advice}"
                )
            if (other := meanings.setdefault(meaning, label)) != label:
                raise refusal(
                    label, f"has the label {label!r}, which looks like {other!r}. {advice}"
                )
        return {arm: counts[arm] for arm in arms or sorted(counts)}


def _meaning(label: str) -> str | Decimal:
    """The same for labels that differ only in case, spacing or the spelling of a number."""
    with suppress(InvalidOperation):
        if (number := Decimal(label.replace(",", "."))).is_finite():
            return number
    return " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(":").split())
