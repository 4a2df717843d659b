"""The `collector` group: who does an iteration's work, and in what order the learner gets it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import torch

from manyhead.batch import Batch
from manyhead.collect.device import DeviceCollector
from manyhead.collect.local import LocalCollector
from manyhead.envs.backends.rsl_rl import RslRlBackend
from manyhead.envs.env import Env, Episode
from manyhead.errors import SettingError
from manyhead.pieces.policy import Policy

State = dict[str, Any]


@dataclass(frozen=True)
class Work:
    """One worker's shard of an iteration. `data` is a Batch, or dicts of tensors [·, B, ...]."""

    data: Any
    episodes: list[Episode]
    steps: int
    worker: int = 0

    def to_plain(self) -> State:
        is_batch = isinstance(self.data, Batch)
        data = vars(self.data) if is_batch else self.data
        return vars(self) | {
            "data": data,
            "is_batch": is_batch,
            "episodes": list(map(tuple, self.episodes)),
        }

    @classmethod
    def from_plain(cls, plain: State, device: torch.device) -> "Work":
        data = _joined([plain["data"]], device)
        episodes = [Episode(*episode) for episode in plain["episodes"]]
        return cls(
            Batch(**data) if plain["is_batch"] else data, episodes, plain["steps"], plain["worker"]
        )

    @classmethod
    def joined(cls, plains: list[State], device: torch.device) -> "Work":
        """Every worker's shard, side by side along B."""
        whole = {
            "data": _joined([plain["data"] for plain in plains], device),
            "episodes": [episode for plain in plains for episode in plain["episodes"]],
            "steps": sum(plain["steps"] for plain in plains),
        }
        return cls.from_plain(plains[0] | whole, device)


def _joined(parts: list[Any], device: torch.device) -> Any:
    if isinstance(parts[0], dict):
        return {name: _joined([part[name] for part in parts], device) for name in parts[0]}
    return (parts[0] if len(parts) == 1 else torch.cat(parts, 1)).to(device)


class Replica(Protocol):
    """An algorithm, as the learner or as a worker's replica of it."""

    env: Env
    changes: Any

    @property
    def device(self) -> Any: ...

    def work(self) -> Work: ...

    def briefing(self, is_new: bool) -> State: ...

    def follow(self, briefing: State) -> None: ...

    def own_state(self) -> State: ...

    def load_own_state(self, state: State) -> None: ...


# From a worker's number, and how often it has been replaced, to its replica. It can be pickled.
Replicate = Callable[[int, int], Any]


class WorkerGroup:
    """The processes that collect for one learner. In this base class, it collects alone."""

    workers = 1  # sets of `env.count` copies that the learner hears from
    at_once = 1  # how many of them one iteration takes

    def __init__(self, replicate: Replicate | None = None) -> None:
        self.replicate = replicate

    @property
    def lags(self) -> bool:
        """Whether work can come from older weights than the learner's."""
        return False

    @property
    def refusals(self) -> dict[str, str]:
        """Why `Env.call` or `Env.set` on the learner's environment would not reach the workers."""
        return {}

    def make_collector(self, env: Env, policy: Policy, seed: int) -> LocalCollector:
        """What steps the environment, in the learner and in each worker. You may override it."""
        kind = DeviceCollector if isinstance(env.backend, RslRlBackend) else LocalCollector
        return kind(env, policy, seed)

    def require_fit(
        self, name: str, tolerates_lag: bool, needs_workers: bool, collects: bool
    ) -> None:
        """Refuse an algorithm, given its name and what it declares, if it cannot use this group."""
        if self.lags and not tolerates_lag:
            raise SettingError(
                f"{name} learns only from its newest weights: collector.order=lockstep."
            )
        if needs_workers and not self.lags:
            raise SettingError(f"{name} needs workers with collector.order=arrival or fixed.")
        if not collects and type(self).make_collector is not WorkerGroup.make_collector:
            raise SettingError(f"{name} gets its data in its own way, so it takes no collector.")

    def gather(self, learner: Replica, prefetch: bool) -> Work:
        """With `prefetch`, a worker starts its next shard before this one is learned from."""
        return learner.work()

    def state_dict(self) -> State:
        return {}

    def load_state_dict(self, state: State) -> None:
        pass

    def close(self) -> None:
        pass
