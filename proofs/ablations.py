"""Algorithms with their mechanism taken away, for controls that no setting can express."""

import torch

from manyhead.algos.actor_learner.impala import IMPALA, RATIO, VTraceEstimator
from manyhead.algos.algorithm import algorithm
from manyhead.batch import Batch, Tensors
from manyhead.ops.quantiles import Returns
from manyhead.pieces.measures import Measure


class WithoutRatios(VTraceEstimator):
    def targets(
        self, batch: Batch, now: Returns, later: Returns, measure: Measure, view: Tensors
    ) -> tuple[torch.Tensor, torch.Tensor]:
        batch.extras[RATIO].fill_(1)
        return super().targets(batch, now, later, measure, view)


@algorithm
class WithoutVTrace(IMPALA):
    """Learns from lagging actors as if they followed its own policy."""

    estimator_type = WithoutRatios
