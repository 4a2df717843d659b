"""What passes between processes."""

import pickle
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_map_only

START_SECONDS = 180.0  # added to the time-out of a worker's first job, for imports and compiling


def pack(value: Any) -> bytes:
    """Through NumPy, which pickles many times faster than torch."""
    return pickle.dumps(tree_map_only(torch.Tensor, lambda tensor: tensor.numpy(force=True), value))


def unpack(data: bytes) -> Any:
    return tree_map_only(np.ndarray, torch.from_numpy, pickle.loads(data))
