"""NumPy state as tensors and plain data, which is all that a weights-only load accepts."""

from typing import Any

import numpy as np
import torch

ARRAY, SCALAR = "numpy array", "numpy scalar"


def to_plain(value: Any) -> Any:
    """Arrays are shared, not copied. Raises TypeError on what could only be pickled."""
    if isinstance(value, np.ndarray):
        return {ARRAY: torch.from_numpy(np.require(value, requirements=["C", "W"]))}
    if isinstance(value, np.generic):
        return {SCALAR: torch.from_numpy(np.array(value))}
    if isinstance(value, dict):
        return {_key(key): to_plain(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(to_plain, value))
    if value is None or type(value) in (bool, int, float, str) or torch.is_tensor(value):
        return value
    raise TypeError(f"a {type(value).__name__} is neither an array nor plain data")


def _key(key: Any) -> Any:
    return to_plain(key.item() if isinstance(key, np.generic) else key)


def from_plain(value: Any) -> Any:
    if isinstance(value, dict):
        if ARRAY in value:
            return value[ARRAY].numpy()
        if SCALAR in value:
            return value[SCALAR].numpy()[()]
        return {key: from_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(from_plain, value))
    return value
