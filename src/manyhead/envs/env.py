"""The one boundary between simulators and learning."""

import logging
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from manyhead.batch import Tensors
from manyhead.envs.actions import ActionCodec
from manyhead.envs.backends.backend import Backend, NotRestorable, Outcome
from manyhead.envs.spec import MASK, Arrays, Spec
from manyhead.errors import EnvError, SettingError
from manyhead.plain import from_plain, to_plain
from manyhead.streams import derive_seed

log = logging.getLogger(__name__)
LARGEST = float(np.finfo(np.float32).max)


class Episode(NamedTuple):
    copy: int
    total_reward: float  # as the environment paid it
    length: int
    info: dict[str, float]  # the numbers in its last info
    sums: dict[str, float] = {}  # the numbers in its infos, each summed over all its steps


class Env:
    """Rescales actions, checks all that comes back, and counts each episode's return.

    `obs` is what to act on next, and `first` marks the copies in which it opens an episode.
    """

    def __init__(
        self,
        backend: Backend,
        privileged: tuple[str, ...] = (),
        action_bounds: tuple[float, float] | None = None,
        reward_clip: float | None = None,
        restore: bool = True,
        stacked_frames: int = 1,
    ) -> None:
        self.backend, self.count = backend, backend.count
        self.reward_clip, self.restore = reward_clip, restore
        spaces = backend.observation_space, backend.action_space
        spec = Spec.of(*spaces, privileged=privileged, stacked_frames=stacked_frames)
        self.spec = spec if action_bounds is None else _narrowed(spec, *action_bounds)
        self.codec = ActionCodec(self.spec)
        self.signals: tuple[str, ...] = ()
        self.attributes: dict[str, Any] = {}  # the latest value of all that was `set`
        # Why `call` or `set` would not reach the copies that collect, in a run with workers.
        self.refusals: dict[str, str] = {}

    def watch(self, names: Iterable[str]) -> None:
        """Carry these numbers of each step's `info` in batches, as `Batch.signals`."""
        if new := tuple(dict.fromkeys(name for name in names if name not in self.signals)):
            self.signals += new
            self.backend.watch(self.signals)

    def call(self, name: str, *arguments: Any, **options: Any) -> list[Any]:
        """Call a method of every copy, or read an attribute. Returns a result for each copy.

        A natively vectorised simulator is asked once. A resumed run does not repeat calls, so use
        `set` for a change that must outlast a resume.
        """
        if "call" in self.refusals:
            raise SettingError(self.refusals["call"])
        return self.backend.call(name, arguments, options)

    def set(self, name: str, value: Any) -> None:
        """Give an existing attribute of every copy a value. Checkpoints keep the change."""
        if "set" in self.refusals:
            raise SettingError(self.refusals["set"])
        try:
            to_plain(value)
        except TypeError as error:
            raise SettingError(f"The value for '{name}' cannot be saved: {error}.") from None
        self.backend.set(name, value := deepcopy(value))
        self.attributes[name] = value

    def reset(self, seed: int) -> None:
        self.seed, self.steps = seed, 0
        self._begin(seed)

    def _begin(self, seed: int) -> None:
        self.obs = self.backend.reset(seed)
        self.first = np.ones(self.count, bool)
        self.returns, self.lengths = np.zeros(self.count), np.zeros(self.count, np.int64)
        self._check(self.obs)
        self._check_masks(self.obs, live=self.first)

    def step(self, action: Tensor) -> tuple[Outcome, list[Episode]]:
        """Step every copy with the policy's [B, columns] action; also gives the episodes ended."""
        action = action.cpu()
        return self.step_decoded(action.numpy(), self.codec(action))

    def step_decoded(self, action: np.ndarray, decoded: Tensors) -> tuple[Outcome, list[Episode]]:
        """As `step`, for a caller that has applied `codec` itself."""
        self.steps += 1
        if not _is_tame(action) and np.isnan(action).any():
            raise EnvError(
                f"Step {self.steps}: the policy's action is NaN, so training has diverged. "
                "Try a lower algo.learning_rate."
            )
        outcome = self.backend.step(
            {name: part.numpy(force=True) for name, part in decoded.items()}
        )
        if not _is_tame(outcome.reward):
            self._require(np.abs(outcome.reward) <= LARGEST, "the reward", outcome.reward)
        self._check(outcome.next_obs)
        if outcome.obs is not outcome.next_obs:
            self._check(outcome.obs)
        done = outcome.terminated | outcome.truncated
        if self.spec.masks:
            # A copy that has yet to reset shows its last observation, where no move need be legal.
            self._check_masks(outcome.obs, live=~done | (outcome.obs is not outcome.next_obs))
        self.obs, self.first = outcome.obs, done | ~outcome.valid
        self.returns += outcome.reward
        self.lengths += outcome.valid
        episodes = [self._finish(copy, outcome) for copy in outcome.infos]
        if self.reward_clip is not None:
            outcome = outcome._replace(
                reward=outcome.reward.clip(-self.reward_clip, self.reward_clip)
            )
        return outcome, episodes

    def _finish(self, copy: int, outcome: Outcome) -> Episode:
        numbers = outcome.infos[copy], outcome.sums.get(copy, {})
        episode = Episode(copy, float(self.returns[copy]), int(self.lengths[copy]), *numbers)
        self.returns[copy] = self.lengths[copy] = 0
        return episode

    def _check(self, obs: Arrays) -> None:
        for field in self.spec.observations:
            value = obs[field.name]
            if value.dtype.kind == "f" and not _is_tame(value):
                self._require(np.isfinite(value), f"observation '{field.name}'", value)
            elif field.kind == "discrete":
                value = value.reshape(self.count, -1)
                inside = (value >= field.low) & (value <= field.high)
                self._require(inside, f"observation '{field.name}', outside its space,", value)

    def _require(self, good: np.ndarray, what: str, value: np.ndarray) -> None:
        if not good.all():
            where = tuple(np.argwhere(~good)[0])
            raise EnvError(f"Copy {where[0]}, step {self.steps}: {what} is {value[where]}.")

    def _check_masks(self, obs: Arrays, live: np.ndarray) -> None:
        if not self.spec.masks:
            return
        mask = np.hstack([obs[field.name].reshape(self.count, -1) for field in self.spec.masks])
        starts = np.cumsum((0, *self.spec.choices[:-1]))
        stuck = live & ~np.logical_or.reduceat(mask != 0, starts, axis=1).all(1)
        if stuck.any():
            raise EnvError(
                f"Copy {stuck.argmax()}, step {self.steps}: '{MASK}' allows no action, "
                "but the episode has not ended."
            )

    def state_dict(self) -> dict[str, Any]:
        names = ("seed", "steps", "obs", "first", "returns", "lengths", "attributes")
        state = to_plain({name: getattr(self, name) for name in names})
        try:
            return state | {"backend": to_plain(self.backend.state_dict())}
        except TypeError as error:
            raise EnvError(f"The environment's state_dict() cannot be saved: {error}.") from error

    def restore_exactly(self, state: dict[str, Any]) -> str | None:
        """As `Backend.load_state_dict`."""
        state = from_plain(state)
        backend = state.pop("backend")
        vars(self).update(state)
        if not self.restore:
            raise NotRestorable("env.restore is false")
        return self.backend.load_state_dict(backend)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go back to the saved moment, or say why not and begin new episodes."""
        try:
            if differing := self.restore_exactly(state):
                log.warning(
                    "The environment cannot be restored fully: %s outlives a reset. If it affects "
                    "the task, this run will differ from an unbroken one. To save it, give the "
                    "class state_dict() and load_state_dict(state).",
                    differing,
                )
        except NotRestorable as reason:
            log.warning(
                "The environment cannot be restored: %s. Carrying on with new episodes, so this "
                "run will differ from an unbroken one.",
                reason,
            )
            for name, value in self.attributes.items():
                self.backend.set(name, value)
            self._begin(derive_seed(self.seed, f"after step {self.steps}"))

    def close(self) -> None:
        self.backend.close()


def _is_tame(values: np.ndarray) -> bool:
    """A quick test in one call. If it passes, every value is finite and fits float32."""
    return bool(np.vdot(values, values) < LARGEST)


def _narrowed(spec: Spec, low: float, high: float) -> Spec:
    """The spec with its continuous actions kept within [low, high]."""
    actions = [
        replace(
            field,
            low=tuple(np.clip(low, field.low, field.high).tolist()),
            high=tuple(np.clip(high, field.low, field.high).tolist()),
        )
        if field.kind == "box"
        else field
        for field in spec.actions
    ]
    return replace(spec, actions=tuple(actions))
