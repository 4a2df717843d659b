"""Sums and minima of priorities, with every operation vectorised and O(log n)."""

import numpy as np

FAN = 32  # children of a node: few levels mean few NumPy calls


class PriorityTree:
    """Leaves are priorities. A leaf of 0 is never drawn, and does not count as the smallest."""

    def __init__(self, size: int) -> None:
        self.sums: list[np.ndarray] = []
        self.minima: list[np.ndarray] = []
        while size > 1 or not self.sums:
            size = -(-size // FAN)
            self.sums.append(np.zeros((size, FAN)))
            self.minima.append(np.full((size, FAN), np.inf))
        self.leaves = self.sums[0].reshape(-1)

    @property
    def smallest(self) -> float:
        return float(self.minima[-1].min())

    def set(self, index: np.ndarray, priority: np.ndarray) -> None:
        """Of repeated indices, the last counts. Sums are made afresh, so no error builds up."""
        self.leaves[index] = priority
        priority = self.leaves[index]
        self.minima[0].reshape(-1)[index] = np.where(priority > 0, priority, np.inf)
        for level in range(1, len(self.sums)):
            index = index // FAN
            index = np.unique(index) if len(index) > 256 else index
            self.sums[level].reshape(-1)[index] = self.sums[level - 1][index].sum(-1)
            self.minima[level].reshape(-1)[index] = self.minima[level - 1][index].min(-1)

    def find(self, fractions: np.ndarray) -> np.ndarray:
        """The leaves at which the running sum passes each fraction, in [0, 1), of the total."""
        index, rows = np.zeros(len(fractions), np.int64), np.arange(len(fractions))
        mass = fractions * self.sums[-1].sum()
        for level in reversed(self.sums):
            children = level[index]
            edges = children.cumsum(-1)
            mass = np.clip(mass, 0, edges[:, -1] * (1 - 1e-12))  # rounding must not reach a zero
            child = (edges <= mass[:, None]).sum(-1)
            mass = mass - edges[rows, child] + children[rows, child]
            index = index * FAN + child
        return index
