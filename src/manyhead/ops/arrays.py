"""Small arithmetic without torch's overhead."""

from typing import Any

from torch import Tensor


def cheap(tensor: Tensor) -> Any:
    """On the CPU, a NumPy view, whose calls cost a fifth of torch's. Elsewhere, the tensor itself.

    Code that uses it keeps to what the two have in common, such as operators and indexing.
    """
    return tensor.numpy(force=True) if tensor.is_cpu else tensor
