"""The baseline that learns nothing."""

from manyhead.algos.algorithm import Algorithm, Workload, algorithm
from manyhead.batch import Batch, Tensors


@algorithm
class Random(Algorithm):
    def learn(self, batch: Batch) -> Tensors:
        return {}

    def workload(self) -> Workload:
        return Workload(0, 0)
