"""Several critics of one kind, and two ways of staying below their optimism."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.errors import SettingError
from manyhead.ops.quantiles import Returns
from manyhead.pieces.critics import Critic
from manyhead.pieces.measures import Measure


class Ensemble(nn.Module):
    """Trusts the critic that values an action least (Fujimoto et al. 2018).

    Methods take each critic's own embedding, and a continuous action or None.
    """

    def __init__(self, critics: Iterable[Critic], measure: Measure) -> None:
        super().__init__()
        self.critics, self.measure = list(critics), measure
        self.members = nn.ModuleList(self.critics)

    def _inputs(
        self, embeddings: list[Tensor], action: Tensor | None
    ) -> list[tuple[Critic, Tensor]]:
        rows = [part if action is None else torch.cat([part, action], -1) for part in embeddings]
        return list(zip(self.critics, rows, strict=True))

    def each_value(self, embeddings: list[Tensor], action: Tensor | None, view: Tensors) -> Tensor:
        """[critics, R, options]."""
        inputs = self._inputs(embeddings, action)
        return torch.stack([self.measure.value(critic(rows), view) for critic, rows in inputs])

    def value(self, embeddings: list[Tensor], action: Tensor | None, view: Tensors) -> Tensor:
        """What an actor climbs: [R, options]."""
        return self.each_value(embeddings, action, view).amin(0)

    def first_value(self, embeddings: list[Tensor], action: Tensor, view: Tensors) -> Tensor:
        critic, rows = self._inputs(embeddings, action)[0]
        return self.measure.value(critic(rows), view)

    def future(self, embeddings: list[Tensor], action: Tensor | None, view: Tensors) -> Returns:
        """What targets are made of: [R, options, K]."""
        inputs = self._inputs(embeddings, action)
        lowest, *others = futures = [critic.future(rows) for critic, rows in inputs]
        least, *values = (
            self.measure.value(critic.for_choosing(rows, future), view)
            for (critic, rows), future in zip(inputs, futures, strict=True)
        )
        for other, value in zip(others, values, strict=True):
            is_lower, least = value < least, torch.min(value, least)
            is_lower = is_lower.unsqueeze(-1)
            lowest = lowest._replace(atoms=torch.where(is_lower, other.atoms, lowest.atoms))
            if other.probs is not None and lowest.probs is not None:
                lowest = lowest._replace(probs=torch.where(is_lower, other.probs, lowest.probs))
        return lowest

    def loss(
        self,
        embeddings: list[Tensor],
        action: Tensor | None,
        choice: Tensor | None,
        target: Returns,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each row's loss summed over critics, and its mean value and priority."""
        inputs = self._inputs(embeddings, action)
        losses, values = zip(*(c.loss(rows, choice, target) for c, rows in inputs), strict=True)
        loss, value = torch.stack(losses), torch.stack(values).detach()
        priority = self.critics[0].priority(loss.detach(), value - target.mean())
        return loss.sum(0), value.mean(0), priority.mean(0)


class TruncatedEnsemble(Ensemble):
    """Pools all atoms and drops the highest `dropped` of each critic (Kuznetsov et al. 2020)."""

    def __init__(self, critics: Iterable[Critic], measure: Measure, dropped: int) -> None:
        super().__init__(critics, measure)
        self.dropped = dropped
        with torch.no_grad():
            example = self.critics[0].future(torch.zeros(1, self.critics[0].input_width))
        if dropped >= example.atoms.shape[-1]:
            raise SettingError(
                f"algo.dropped_quantiles={dropped} leaves none of the critic's "
                f"{example.atoms.shape[-1]} atom(s). Lower it, or use critic=quantile."
            )

    def value(self, embeddings: list[Tensor], action: Tensor | None, view: Tensors) -> Tensor:
        return self.each_value(embeddings, action, view).mean(0)

    def future(self, embeddings: list[Tensor], action: Tensor | None, view: Tensors) -> Returns:
        inputs = self._inputs(embeddings, action)
        pool = torch.cat([critic.future(rows).equally_likely() for critic, rows in inputs], -1)
        return Returns(pool.sort(-1).values[..., : -self.dropped * len(inputs)], ascending=True)
