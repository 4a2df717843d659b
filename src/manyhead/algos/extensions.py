"""Adding a feature to any algorithm, such as a bonus or a penalty, without subclassing it."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from torch import Tensor, nn

from manyhead.batch import Batch, Tensors
from manyhead.errors import SettingError
from manyhead.ops.distributions import Distribution

HOOKS = ("collected", "advantage", "replayed", "update", "actor_loss")


class Extension(nn.Module):
    """Override any of the hooks. An algorithm that would not call one of them refuses the run.

    A subclass's keyword-only arguments are its keys under `extensions.NAME`. Its parameters and
    buffers are saved and placed with the algorithm, but it must optimise them itself.
    """

    signals: tuple[str, ...] = ()  # keys of `info` that batches must carry

    def __init__(self) -> None:
        super().__init__()
        self.metrics: dict[str, Tensor | float] = {}  # logged as learn/NAME/KEY

    def hooks(self, offered: Collection[str]) -> set[str]:
        """Those to call, given the ones that the algorithm offers. By default, all it defines."""
        return {hook for hook in HOOKS if getattr(type(self), hook) is not getattr(Extension, hook)}

    def build(self, algorithm: Any) -> None:
        """Make networks and optimisers. Do not keep `algorithm` as an attribute."""

    def collected(self, algorithm: Any, batch: Batch) -> Batch:
        """Change a batch [T, B, ...] before it is learned from or stored in replay.

        Use `dataclasses.replace`. Reported returns stay as the environment paid them.
        """
        return batch

    def advantage(self, algorithm: Any, batch: Batch, advantage: Tensor) -> Tensor:
        """Change a policy gradient's advantages [T, B], before they are normalised."""
        return advantage

    def update(self, steps: Any) -> None:
        """Take a gradient step of its own on `Replayed` steps. It may be compiled."""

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

    def diagnose(self) -> Iterable[str]:
        """Warnings for the run's closing summary. Every algorithm asks for them."""
        return ()


def by_hook(
    extensions: Mapping[str, Extension], offered: Collection[str], who: str
) -> dict[str, dict[str, Extension]]:
    """For each hook, the extensions to call. Refuses one that needs a hook that is not offered."""
    wanted = {name: extension.hooks(offered) for name, extension in extensions.items()}
    for name, hooks in wanted.items():
        for hook in sorted(hooks.difference(offered)):
            if type(extensions[name]).__module__.startswith("manyhead."):
                raise SettingError(f"The feature '{name}' does not work with {who}.")
            usable = ", ".join(each for each in HOOKS if each in offered) or "none"
            raise SettingError(
                f"extensions.{name} defines {hook}(), which {who} never calls. Of an extension's "
                f"hooks, it calls: {usable}."
            )
    return {hook: {k: e for k, e in extensions.items() if hook in wanted[k]} for hook in HOOKS}
