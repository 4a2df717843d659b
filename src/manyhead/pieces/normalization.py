"""From raw observations to the view that networks read."""

from collections.abc import Collection
from typing import Any

from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.envs.spec import MASK, Spec
from manyhead.nets.moments import Normalizer, condensed
from manyhead.ops.distributions import join


class ObservationNormalizer(nn.Module):
    """Standardises vectors, and joins action masks into one boolean entry named `MASK`."""

    def __init__(
        self, spec: Spec, normalize: bool, pooled: Collection[str] = (), clip: float = 10.0
    ) -> None:
        super().__init__()
        self.masks = spec.masks
        vectors = [field for field in spec.critic_fields if normalize and field.kind == "box"]
        self.names = [field.name for field in vectors]
        self.normalizers = nn.ModuleList(
            Normalizer(field.shape, field.name in pooled, clip) for field in vectors
        )

    def forward(self, obs: Tensors) -> Tensors:
        view = dict(obs)
        for name, normalizer in zip(self.names, self.normalizers, strict=True):
            if name in obs:  # a deployed policy gets no privileged keys
                view[name] = normalizer(obs[name])
        if self.masks and self.masks[0].name in obs:  # search lists the legal moves instead
            view[MASK] = join([obs[mask.name].reshape(-1, mask.size) for mask in self.masks]) != 0
        return view

    def undo(self, view: Tensors) -> Tensors:
        """The raw observations of a view, apart from clipping."""
        normalizers: list[Any] = list(self.normalizers)
        pairs = zip(self.names, normalizers, strict=True)
        return view | {name: view[name] / each.gain + each.shift for name, each in pairs}

    def summary(self, obs: Tensors, valid: Tensor) -> dict[str, Tensors]:
        """All that `absorb` needs to have the effect of `update`, in a few numbers."""
        return {name: condensed(obs[name], valid) for name in self.names}

    def absorb(self, summary: dict[str, Tensors]) -> None:
        for name, normalizer in zip(self.names, self.normalizers, strict=True):
            assert isinstance(normalizer, Normalizer)
            normalizer.update(**summary[name])

    def update(self, obs: Tensors, valid: Tensor) -> None:
        for name, normalizer in zip(self.names, self.normalizers, strict=True):
            assert isinstance(normalizer, Normalizer)
            normalizer.update(obs[name], valid)
