"""Taking a large minibatch's gradient in parts, each of which fits the processor's cache."""

from collections.abc import Iterator

import torch
from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm

from manyhead.batch import Tensors
from manyhead.nets.normed import BatchNorm

PART_ROWS = 1024


def part_count(networks: nn.Module, sequences: int, length: int) -> int:
    """How many equal parts to make. Batch normalisation must see a minibatch whole."""
    most = sequences * length // PART_ROWS
    if most < 4 or any(isinstance(each, BatchNorm | _BatchNorm) for each in networks.modules()):
        return 1
    return next(count for count in range(most, 0, -1) if sequences % count == 0)


def mean_of(parts: Iterator[Tensors]) -> Tensors:
    """It changes the first part's tensors in place."""
    totals, count = next(parts), 1
    for part in parts:
        torch._foreach_add_(list(totals.values()), list(part.values()))
        count += 1
    return {name: total / count for name, total in totals.items()}
