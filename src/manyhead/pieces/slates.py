"""An actor that recommends a slate of items (Ie et al. 2019)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from manyhead.batch import Tensors
from manyhead.envs.spec import CLICK, ITEMS, Spec
from manyhead.errors import SettingError
from manyhead.nets.heads import Head
from manyhead.nets.items import ItemExtractor
from manyhead.nets.mlp import Activation
from manyhead.pieces.actors import Actor, Preference
from manyhead.pieces.components import Pieces
from manyhead.pieces.dithering import EpsilonGreedy
from manyhead.ranges import Count

NEWTON_STEPS = 8


class Outlook(NamedTuple):
    """Each is [R, items + 1], and ends with the entry for no click."""

    logits: Tensor  # of the choice model
    values: Tensor  # Q of a click on the item

    def of(self, slate: Tensor) -> "Outlook":
        """The entries of a slate [R, size], and that for no click."""
        index = pad(slate, (0, 1), value=self.values.shape[-1] - 1)
        return Outlook(self.logits.gather(-1, index), self.values.gather(-1, index))

    def value(self, slate: Tensor) -> Tensor:
        """Q of a slate (eq. 14)."""
        shown = self.of(slate)
        return (shown.logits.softmax(-1) * shown.values).sum(-1)

    def best_slate(self, size: int) -> Tensor:
        """Maximises a ratio of sums by Dinkelbach's method, which is Newton's on its value.

        A slate is worth more than t if Σ v (Q - t) is above 0, and the top items maximise that sum.
        """
        appeal, values = self.logits.softmax(-1)[:, :-1], self.values[:, :-1]
        slate = values.topk(size).indices
        for _ in range(NEWTON_STEPS):
            slate = (appeal * (values - self.value(slate).unsqueeze(-1))).topk(size).indices
        return slate


class SlateActor(Actor):
    """Two networks judge every item: how likely a click on it is, and what that is worth."""

    input: ItemExtractor

    def __init__(
        self, spec: Spec, pieces: Pieces, *, hidden: list[Count], activation: Activation
    ) -> None:
        super().__init__()
        fields = {field.name: field for field in spec.observations}
        seen = [field for field in spec.actor_fields if field.name != CLICK]
        self.input, self.size = ItemExtractor(seen, pieces.net.channels), len(spec.choices)
        if set(spec.choices) != {self.input.count} or self.size > self.input.count or spec.masks:
            raise SettingError(
                f"A slate is MultiDiscrete([{self.input.count}] * size), each entry a row of "
                f"'{ITEMS}', with no mask."
            )
        if CLICK not in fields or (fields[CLICK].low, fields[CLICK].high) != ((0,), (self.size,)):
            raise SettingError(
                f"The observation needs '{CLICK}', Discrete({self.size + 1}): the place in the "
                f"last slate that was clicked, or {self.size} for none."
            )
        inputs = self.input.user_width + self.input.item_width + 1
        self.heads = nn.ModuleList(Head(inputs, hidden, activation, (1, 1), 0.1) for _ in range(2))

    @property
    def width(self) -> int:
        return self.input.width

    def outlook(self, embedding: Tensor) -> Outlook:
        user, items = self.input.split(embedding)
        items = pad(pad(items, (0, 1), value=1.0), (0, 0, 0, 1))  # no click is an item of zeros
        rows = torch.cat([user.unsqueeze(1).expand(-1, items.shape[1], -1), items], -1)
        return Outlook(*(head(rows).flatten(1) for head in self.heads))

    def forward(self, embedding: Tensor, view: Tensors) -> Preference:
        slate = self.outlook(embedding).best_slate(self.size)
        scores = slate.unsqueeze(-1) == torch.arange(self.input.count, device=slate.device)
        return Preference(embedding, embedding[:, :0], scores.flatten(1).float())


class EpsilonSlate(EpsilonGreedy):
    """A random slate has no item twice."""

    @property
    def coins(self) -> int:
        return 1

    def uniform(self, preference: Preference) -> Tensor:
        draws = torch.rand_like(preference.scores[:, : self.choices[0]])
        return draws.topk(len(self.choices)).indices.float()
