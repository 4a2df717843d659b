"""Reading an observation that offers a list of items."""

from collections.abc import Sequence

from torch import Tensor

from manyhead.envs.spec import ITEMS, Field
from manyhead.errors import SettingError
from manyhead.nets.encoder import Channels, Encoder
from manyhead.nets.net import FeatureExtractor


class ItemExtractor(FeatureExtractor):
    """The embedding is every other field, which describes the user, and then the items."""

    item_lists = (ITEMS,)

    def __init__(self, fields: Sequence[Field], channels: Channels) -> None:
        items = [f for f in fields if f.name == ITEMS and f.kind == "box" and len(f.shape) == 2]
        if not items:
            raise SettingError(
                f"This actor needs a Dict observation whose key '{ITEMS}' is a Box of shape "
                "(items, features)."
            )
        super().__init__(Encoder([f for f in fields if f.name != ITEMS] + items, channels))
        self.count, self.item_width = items[0].shape
        self.user_width = self.width - items[0].size

    def split(self, embedding: Tensor) -> tuple[Tensor, Tensor]:
        """The user [R, width], and the items [R, count, features]."""
        user, items = embedding[:, : self.user_width], embedding[:, self.user_width :]
        return user, items.unflatten(-1, (self.count, self.item_width))
