"""XQC (Palenicek et al. 2025): SAC whose critics are kept well conditioned."""

import torch
from torch import Tensor, nn

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.crossq import JointBatchSAC
from manyhead.batch import Tensors
from manyhead.nets.normed import BatchNorm


@algorithm
class XQC(JointBatchSAC):
    """Batch normalisation, weights of unit length, and by default a categorical critic."""

    def build(self) -> None:
        super().build()
        self.after_step(self.critics)
        self.after_step(self.policy)
        self.restart_targets()

    @torch.no_grad()
    def after_step(self, module: nn.Module) -> None:
        """Each unit's incoming weights get the length 1, so the effective rate stays steady."""
        layers = list(module.modules())
        # Without a normalisation, as in an actor from `start_from`, that would change its output.
        for layer in layers * any(isinstance(each, BatchNorm | nn.LayerNorm) for each in layers):
            if isinstance(layer, nn.Linear):
                layer.weight /= layer.weight.norm(dim=1, keepdim=True).clamp(min=1e-12)

    def wanted_entropy(self, view: Tensors) -> Tensor | float:
        wanted = super().wanted_entropy(view)
        return wanted / 2 if self.target_entropy == "auto" else wanted
