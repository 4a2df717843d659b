"""What the bonuses share."""

from typing import Any

from manyhead.algos.extensions import Extension
from manyhead.errors import SettingError


class FadingBonus(Extension):
    """A term of the reward that falls to 0 over the fraction `fade` of the run.

    It is added to a collected batch, or with replay at sampling, since a stored one would not fade.
    """

    fade: float

    def hooks(self, offered: Any) -> set[str]:
        return {"collected", *({"replayed"} & set(offered))}

    def build(self, algorithm: Any) -> None:
        if not hasattr(algorithm, "gamma"):
            raise SettingError(f"bonus: {type(algorithm).__name__} does not learn from a return.")
        self.replays = "replayed" in algorithm.joints
        self.stored_scale = getattr(algorithm, "stored_scale", 1.0)

    def fraction_left(self, algorithm: Any) -> float:
        return max(0.0, 1 - algorithm.budget_used / self.fade)
