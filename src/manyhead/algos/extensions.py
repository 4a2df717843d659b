"""Adding a feature to any algorithm, such as a bonus or a penalty, without subclassing it."""

from collections.abc import Collection, Mapping
from typing import Any

from torch import Tensor, nn

from manyhead.batch import Batch, Tensors
from manyhead.errors import SettingError
from manyhead.ops.distributions import Distribution

HOOKS = ("collected", "replayed", "actor_loss")


class Extension(nn.Module):
    """Override any of the hooks. An algorithm that would not call one of them refuses the run.

    A subclass's keyword-only arguments are its keys under `extensions.NAME`. Its parameters and
    buffers are saved and placed with the algorithm, but it must optimise them itself.
    """

    signals: tuple[str, ...] = ()  # keys of `info` that batches must carry

    def __init__(self) -> None:
        super().__init__()
        self.metrics: dict[str, Tensor | float] = {}  # logged as learn/NAME/KEY

    def build(self, algorithm: Any) -> None:
        """Make networks and optimisers. Do not keep `algorithm` as an attribute."""

    def collected(self, algorithm: Any, batch: Batch) -> Batch:
        """Change a batch [T, B, ...] before it is learned from or stored in replay.

        Use `dataclasses.replace`. Reported returns stay as the environment paid them.
        """
        return batch

    def replayed(
        self, obs: Tensors, later: Tensors, data: Tensors
    ) -> tuple[Tensors, Tensors, Tensors]:
        """Change R replayed steps before an update. It may be compiled.

        `obs` and `later` are the raw observations of each step and of its n-th successor. `data`
        has `action`, and the n-step `reward`, `discount` and `signal/KEY`, each [R].
        """
        return obs, later, data

    def actor_loss(self, distribution: Distribution, view: Tensors, data: Tensors) -> Tensor:
        """A term [R] to add to the actor's loss. It may be compiled.

        `distribution` is the policy's for the normalised observations `view`. `data` has each
        `signal/KEY` [R]. On-policy, it also has the actions as `sample`, before any squashing.
        """
        raise NotImplementedError


def overriding(extensions: Mapping[str, Extension], hook: str) -> dict[str, Extension]:
    """Those that define `hook`."""
    default = getattr(Extension, hook)
    return {name: e for name, e in extensions.items() if getattr(type(e), hook) is not default}


def require_hooks(extensions: Mapping[str, Extension], offered: Collection[str], who: str) -> None:
    for hook in (hook for hook in HOOKS if hook not in offered):
        for name in overriding(extensions, hook):
            usable = ", ".join(each for each in HOOKS if each in offered) or "none"
            raise SettingError(
                f"extensions.{name} defines {hook}(), which {who} never calls. Of an extension's "
                f"hooks, it calls: {usable}."
            )
