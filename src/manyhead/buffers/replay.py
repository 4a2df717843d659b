"""The `buffer` group: which stored steps are learned from, and with what weight."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from manyhead.batch import PREVIOUS_ACTION, PREVIOUS_REWARD, Batch, Tensors, map_values
from manyhead.buffers.ring import EXTRA, Columns, Ring
from manyhead.buffers.tree import PriorityTree
from manyhead.envs.env import Env
from manyhead.envs.spec import Spec
from manyhead.errors import EnvError, SettingError
from manyhead.ranges import Count, Fraction, PositiveFraction

READ_AHEAD_NUMBERS = 2**18
PRIORITY = "priority"  # an extra with which steps enter a prioritised buffer
START = "at start/"  # marks the extras of the first row of a burn-in


@dataclass(frozen=True)
class Window:
    """What is read around a drawn step: `burn_in` before it, `length` from it, n-step returns."""

    gamma: float
    n_step: int = 1
    length: int = 1
    burn_in: int = 0
    is_recurrent: bool = False
    with_previous: bool = False  # also the action and reward that led to each observation


class Replay(nn.Module):
    """Draws steps uniformly, with replacement."""

    def __init__(
        self,
        spec: Spec,
        copies: int,
        window: Window,
        extras: Columns,
        *,
        capacity: Count,
        device: Literal["cpu", "cuda"],
        demonstrations: str | None = None,
        demonstration_fraction: PositiveFraction = 0.5,
    ) -> None:
        super().__init__()
        if demonstrations is None and demonstration_fraction != 0.5:
            raise SettingError("buffer.demonstration_fraction needs buffer.demonstrations.")
        self.demonstration_fraction = demonstration_fraction * (demonstrations is not None)
        if device == "cuda" and not torch.cuda.is_available():
            raise SettingError("buffer.device=cuda, but torch sees no CUDA device.")
        self.window = window
        self.ring = Ring(
            spec, copies, capacity, window.burn_in + window.with_previous, extras, device
        )
        # Rows to read in one go, which spreads the cost of each call over many small batches.
        self.read_ahead = READ_AHEAD_NUMBERS // sum(field.size for field in spec.observations)

    def attach(self, env: Env, reward_scale: float) -> None:
        """Called once, with the training environment and the factor on stored rewards."""

    def require_like_its_own(self, demonstration: Batch) -> None:
        """Refuse a logged episode, as stored, that can be seen to be of another task."""

    def add(self, batch: Batch, first_copy: int = 0) -> None:
        self.ring.add(batch, first_copy)

    def schedule(self, env_steps: int, budget: int) -> None:
        """Called before each iteration's updates."""

    def windows(
        self, batches: int, size: int, device: torch.device
    ) -> Iterator[tuple[np.ndarray, list[Tensors]]]:
        """The rows and the `read` of each batch in turn, drawn after the last one's `update`."""
        if batches and not self.ring.is_step[: self.ring.filled].any():
            raise EnvError(
                "Replay holds no step to learn from. A step is left out if its episode timed out "
                "and its last observation is unknown: give that as extras['final_obs']."
            )
        together = 1 if self.window.is_recurrent else max(1, self.read_ahead // size)
        for start in range(0, batches, together):
            count = min(together, batches - start)
            rows, weights = self.draw(count * size)
            read = self.read(self.starts(rows), weights)
            parts = list(read)
            if device.type != "cpu" or not self.ring.is_on_host:
                parts = [map_values(lambda t: t.to(device), part) for part in read]
            if count == 1:
                yield rows, parts
                continue
            split = [{name: tensor.split(size) for name, tensor in part.items()} for part in parts]
            for index, drawn in enumerate(rows.reshape(count, size)):
                yield (
                    drawn,
                    [{name: chunks[index] for name, chunks in part.items()} for part in split],
                )

    def draw(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows that are steps, and their importance weights."""
        rows = np.empty(0, np.int64)
        while len(rows) < count:
            drawn = torch.randint(self.ring.filled, (2 * count,)).numpy()
            rows = np.concatenate([rows, drawn[self.can_begin(drawn)]])
        return rows[:count], np.ones(count, np.float32)

    def can_begin(self, rows: np.ndarray) -> np.ndarray:
        return self.ring.is_step[rows]

    def starts(self, rows: np.ndarray) -> np.ndarray:
        """Where each window begins: its drawn step gets a random place in it.

        If windows began at the drawn step, an episode's first step would be in one window only,
        and a later step in `length` windows.
        """
        length = self.window.length
        if length == 1:
            return rows
        before = self.ring.is_step[self.ring.shifted(rows, -np.arange(1, length)[:, None])]
        ages = np.logical_and.accumulate(before).sum(0)
        return self.ring.shifted(rows, -np.minimum(ages, torch.randint(length, rows.shape).numpy()))

    def update(self, rows: np.ndarray, errors: Tensor) -> None:
        """Note how surprising the windows at `rows` were."""

    def read(self, rows: np.ndarray, weights: np.ndarray) -> tuple[Tensors, Tensors, Tensors]:
        """`obs`, `later` and `data` of the n windows at `rows`, as flat rows in time order.

        `data` has L × n steps: `action`, the n-step `reward`, signals and `discount`, `weight`, and
        `valid` (false past an episode's end or the write point); and the n windows' first extras.
        Without memory, `later` is each step's n-th successor. With it, `obs` is empty and `later`
        is the whole window, burn-in included, with `first` and each step's `successor` in `data`.
        """
        ring, window = self.ring, self.window
        length, n_step = window.length, window.n_step
        steps = ring.shifted(rows, np.arange(length + n_step)[:, None])  # [L + n_step, n]
        valid = np.logical_and.accumulate(ring.is_step[steps[:-1]])
        rewards = ring.reward[steps[:-1]] * valid
        ended = ring.terminated[steps[:-1]] & valid
        ahead = [slice(k, k + length) for k in range(n_step)]
        reward, taken, is_over = rewards[:length], valid[:length].astype(np.int64), ended[:length]
        for k, part in enumerate(ahead[1:], 1):
            reward, taken = reward + window.gamma**k * rewards[part], taken + valid[part]
            is_over = is_over | ended[part]
        if length > 1:  # otherwise every row is a drawn step
            weights = weights * valid[:length] / valid[:length].mean()
        arrays = {"reward": reward, "discount": window.gamma**taken * ~is_over, "weight": weights}
        data = {k: torch.from_numpy(v.astype(np.float32).ravel()) for k, v in arrays.items()}
        data["valid"] = torch.from_numpy(valid[:length].ravel())
        data["action"] = ring.read("action", steps[:length].ravel())
        for name in ring.signals:  # summed over the n steps, like the reward
            values = ring.read(EXTRA + name, steps[:-1].ravel()).cpu().numpy().reshape(valid.shape)
            total = sum(window.gamma**k * (values * valid)[part] for k, part in enumerate(ahead))
            data[name] = torch.from_numpy(np.ravel(total))
        if not window.is_recurrent:
            later = ring.observations(ring.shifted(rows, np.ravel(taken)))
            return ring.observations(rows), later, data | ring.extras(rows)
        whole = ring.shifted(rows, np.arange(-window.burn_in, length + n_step)[:, None])
        times = window.burn_in + np.arange(length)[:, None] + taken
        data["successor"] = torch.from_numpy((times * len(rows) + np.arange(len(rows))).ravel())
        first = ring.read("first", whole[: window.burn_in + 1].ravel())
        data["first"] = pad(first, (0, whole.size - len(first)))  # the rest is one episode
        if window.with_previous:
            before = ring.shifted(whole.ravel(), -1)
            data[PREVIOUS_ACTION] = ring.read("action", before)
            data[PREVIOUS_REWARD] = torch.from_numpy(ring.reward[before])
        extras = ring.extras(rows) | {START + k: v for k, v in ring.extras(whole[0]).items()}
        return {}, ring.observations(whole.ravel()), data | extras

    def get_extra_state(self) -> dict[str, Any]:
        return {"ring": self.ring.state_dict()}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.ring.load_state_dict(state["ring"])


class PrioritizedReplay(Replay):
    """Draws a step in proportion to its error to the power `alpha` (Schaul et al. 2016)."""

    def __init__(
        self,
        *structure: Any,
        alpha: Fraction,
        beta: Fraction,
        final_beta: Fraction,
        anneal_steps: Count | None,
        normalize: Literal["all", "batch"],
        **settings: Any,
    ) -> None:
        super().__init__(*structure, **settings)
        self.alpha, self.betas, self.anneal_steps = alpha, (beta, final_beta), anneal_steps
        self.beta = beta
        self.normalize = normalize
        self.read_ahead = 0  # each draw depends on the last one's errors
        self.tree = PriorityTree(self.ring.size)
        self.highest = 1.0  # what new steps get, so that each is soon seen

    def add(self, batch: Batch, first_copy: int = 0) -> None:
        changed = self.ring.add(batch, first_copy)
        self.tree.set(changed, self.highest * self.ring.is_step[changed])
        if PRIORITY in batch.extras:
            rows = self.ring.newest
            kept = self.ring.is_step[rows]
            self.update(rows[kept], batch.extras[PRIORITY][batch.valid].cpu()[kept])

    def schedule(self, env_steps: int, budget: int) -> None:
        self.beta = float(np.interp(env_steps, (0, self.anneal_steps or budget), self.betas))

    def draw(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        fractions = (np.arange(count) + torch.rand(count, dtype=torch.float64).numpy()) / count
        rows = self.tree.find(fractions)
        priorities = self.tree.leaves[rows]
        smallest = self.tree.smallest if self.normalize == "all" else priorities.min()
        return rows, (smallest / priorities) ** self.beta  # (n P)^-β over its largest value

    def update(self, rows: np.ndarray, errors: Tensor) -> None:
        priorities = (
            np.nan_to_num(errors.cpu().numpy()).astype(float).clip(0) + 1e-6
        ) ** self.alpha
        self.tree.set(rows, priorities)
        self.highest = max(self.highest, float(priorities.max(initial=0)))

    def get_extra_state(self) -> dict[str, Any]:
        priorities = torch.from_numpy(self.tree.leaves[: self.ring.filled])
        return super().get_extra_state() | {"priorities": priorities, "highest": self.highest}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        super().set_extra_state(state)
        self.tree.set(np.arange(self.ring.filled), state["priorities"].numpy())
        self.highest = state["highest"]
