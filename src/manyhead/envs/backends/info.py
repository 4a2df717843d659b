"""Reading the numbers in a step's `info`. Workers import this without torch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from manyhead.envs.backends.backend import numbers_in
from manyhead.errors import EnvError

NUMBERS = frozenset({float, bool, np.float64, np.float32, np.int64, np.bool_})


def add_numbers(sums: dict[str, float], info: Mapping[str, Any]) -> None:
    """Add each number in `info` to its sum. It runs at every step, so usual types come first."""
    for key, value in info.items():
        if type(value) in NUMBERS:
            sums[key] = sums.get(key, 0.0) + float(value)
        elif type(value) is int and abs(value) < 2**63:
            sums[key] = sums.get(key, 0.0) + value
        elif type(value) is not str:
            for name, number in numbers_in({key: value}).items():
                sums[name] = sums.get(name, 0.0) + number


def signals_in(info: Mapping[str, Any], names: Sequence[str]) -> list[float]:
    numbers = numbers_in(info)
    for name in names:
        if name not in numbers:
            raise missing_signal(name, numbers)
    return [numbers[name] for name in names]


def missing_signal(name: str, present: Mapping[str, Any]) -> EnvError:
    return EnvError(
        f"The signal '{name}' must be a finite number in the info of every step, but it is "
        "missing, is not finite, or has several elements. This step's numbers are: "
        f"{', '.join(present) or 'none'}."
    )
