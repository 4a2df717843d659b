"""What `Env` needs from whatever holds the simulators. Workers import this without torch."""

import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from manyhead.envs.spec import Arrays, Field
from manyhead.errors import EnvError, SettingError


class Outcome(NamedTuple):
    """One step of every copy, in arrays [B, ...] that the simulators no longer hold."""

    next_obs: Arrays  # the true successor
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    valid: np.ndarray  # False where the copy spent this step on a reset
    obs: Arrays  # what to act on next: differs from next_obs after a reset
    infos: dict[int, dict[str, float]]  # by copy, for those whose episode ended
    sums: dict[int, dict[str, float]] = {}  # the same, with each number summed over the episode
    signals: Arrays = {}  # the numbers of this step's info that were asked for with `watch`


class NotRestorable(Exception):
    """The simulators cannot be brought back to a saved state; the message says why."""


class Backend(ABC):
    """`count` simulators that step together and reset themselves."""

    count: int
    observation_space: spaces.Space  # of one copy
    action_space: spaces.Space
    fps: float = 30
    episode_limit: int | None = None  # the most steps in an episode, where that is known

    @abstractmethod
    def reset(self, seed: int) -> Arrays: ...

    @abstractmethod
    def step(self, actions: Arrays) -> Outcome: ...

    @abstractmethod
    def state_dict(self) -> Any:
        """Arrays and plain data."""

    @abstractmethod
    def load_state_dict(self, state: Any) -> str | None:
        """Raises NotRestorable if the saved moment cannot be reproduced.

        If all that it can check is restored but something else differs, it returns the name.
        """

    def set_tasks(self, seeds: Sequence[int]) -> None:
        """Give each copy the task that its seed draws. A reset must follow."""
        raise SettingError("Tasks are set copy by copy, which needs env.backend=copies.")

    def watch(self, names: Sequence[str]) -> None:
        """From now on, put these keys of each step's info in `Outcome.signals`."""
        raise SettingError(f"This environment has no info, so no signal '{names[0]}'.")

    def call(self, name: str, arguments: Sequence[Any], options: Mapping[str, Any]) -> list[Any]:
        """See `Env.call`."""
        raise SettingError(f"The copies of this environment cannot be asked for '{name}'.")

    def set(self, name: str, value: Any) -> None:
        """See `Env.set`."""
        raise SettingError(f"'{name}' cannot be set on the copies of this environment.")

    def offered(self, name: str) -> Any:
        """A method that the environment may have, or None."""
        return None

    def render(self) -> Any:
        """A picture of the first copy, or None."""
        return None

    @abstractmethod
    def close(self) -> None: ...


def called(attribute: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
    """A method's result, or the value of any other attribute."""
    is_call = callable(attribute) or arguments or options
    return attribute(*arguments, **options) if is_call else attribute


def read_field(field: Field, observation: Any, batch: tuple[int, ...] = ()) -> np.ndarray:
    """The field's value in an observation, once it is known to fit the declared space."""
    try:
        value = field.pick(observation)
    except (LookupError, TypeError):
        raise EnvError(f"the observation lacks '{field.name}', which its space declares") from None
    shape = batch + field.shape
    if type(value) is np.ndarray and value.dtype == field.storage and value.shape == shape:
        return value
    value = numeric(value, f"observation '{field.name}'")
    if value.shape != shape:
        if field.size != 1 or value.size != math.prod(batch) or value.shape[: len(batch)] != batch:
            raise EnvError(
                f"observation '{field.name}' has shape {value.shape}, "
                f"but its space declares {shape}"
            )
        value = value.reshape(shape)  # a bare number, where the space has one element
    if field.storage.kind != "f" and value.dtype.kind != "b":
        limits = np.iinfo(field.storage)
        is_whole = value.dtype.kind != "f" or (value == value.round()).all()
        if not is_whole or value.min() < limits.min or value.max() > limits.max:
            raise EnvError(
                f"observation '{field.name}' holds NaN or fractions or values out of range, but "
                f"its space is {field.dtype}"
            )
    return value


def numeric(value: Any, what: str) -> np.ndarray:
    """`value` as an array of real numbers."""
    with suppress(ValueError, TypeError):  # such as rows of different lengths
        if (array := to_numpy(value)).dtype.kind in "biuf":
            return array
    raise EnvError(f"{what} is {reprlib.repr(value)}, and must be a number or an array of numbers")


def episode_seed(seed: int, copy: int, episode: int) -> int:
    """Unrelated to every other one, and small enough for a C int."""
    return int(np.random.SeedSequence([seed, copy, episode]).generate_state(1)[0] >> 1)


def to_numpy(value: Any) -> np.ndarray:
    if type(value) is np.ndarray:
        return value
    if not hasattr(value, "detach"):
        return np.asarray(value)
    is_bfloat = str(value.dtype) == "torch.bfloat16"  # which NumPy lacks
    return (value.float() if is_bfloat else value).detach().cpu().numpy()


def is_array(value: Any) -> bool:
    return hasattr(value, "__array__") and hasattr(value, "shape") and not isinstance(value, type)


def numbers_in(info: Mapping[str, Any], prefix: str = "") -> dict[str, float]:
    """The finite scalars of an info dict, with nested keys joined by a slash."""
    numbers: dict[str, float] = {}
    for key, value in info.items():
        if isinstance(value, Mapping):
            numbers |= numbers_in(value, f"{prefix}{key}/")
        elif isinstance(value, int | float) or (is_array(value) and value.shape in ((), (1,))):
            scalar = to_numpy(value)
            if scalar.dtype.kind in "biuf" and np.isfinite(scalar):
                numbers[f"{prefix}{key}"] = float(scalar.item())
    return numbers
