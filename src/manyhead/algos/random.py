"""The baseline that learns nothing."""

from manyhead.algos.algorithm import Algorithm, algorithm
from manyhead.algos.task import Workload
from manyhead.batch import Batch, Tensors


@algorithm
class Random(Algorithm):
    joints = ("collector",)

    def learn(self, batch: Batch) -> Tensors:
        return {}

    def workload(self) -> Workload:
        return Workload(0, 0)
