"""What ES and ARS share: mirrored perturbations, each played by one copy of the environment."""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap
from torch.nn.utils import parameters_to_vector

from manyhead.algos.algorithm import Algorithm, algorithm
from manyhead.algos.task import Workload
from manyhead.batch import Tensors, map_values
from manyhead.collect.distributed.pool import WorkerPool
from manyhead.collect.group import State, Work
from manyhead.collect.local import tensors
from manyhead.errors import SettingError
from manyhead.nets.moments import condensed
from manyhead.pieces.policy import Policy
from manyhead.ranges import Positive


class _Acting(nn.Module):
    """One copy's best action, in the form that `functional_call` and `vmap` take."""

    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, obs: Tensors) -> Tensor:
        return self.policy.act(map_values(lambda row: row[None], obs), None, {}, "best")[0][0]


@algorithm
class Population(Algorithm):
    """An iteration gives each copy one episode, of at most `steps_per_env` steps.

    Workers hear and tell only seeds, returns and the moments of observations. Each makes the noise
    from the seeds, and takes the learner's step itself.
    """

    learning_rate: Positive
    noise_std: Positive

    joints = ()

    @property
    def settings_are_copied(self) -> bool:
        return isinstance(self.team, WorkerPool) and self.task.role is None

    def build(self) -> None:
        if self.task.env.count % 2:
            raise SettingError("env.count must be even: perturbations come in mirrored pairs.")
        self.weights = dict(self.policy.named_parameters(prefix="policy"))
        self.sizes = [weight.numel() for weight in self.weights.values()]
        self.graphs.clear()
        self.latest: State = {}  # what was last learned from

    @abstractmethod
    def move(self, noise: Tensor, returns: Tensor) -> None:
        """Step, given ε [pairs, weights] and the returns [2, pairs] of θ + σε and θ - σε."""

    def objective(self, reward: np.ndarray) -> np.ndarray:
        """What each copy's step adds to the return by which it is ranked."""
        return reward

    def workload(self) -> Workload:
        return Workload(0, 0)

    def noise(self, seeds: Tensor) -> Tensor:
        generators = (torch.Generator().manual_seed(seed) for seed in seeds.flatten().tolist())
        rows = [torch.randn(sum(self.sizes), generator=generator) for generator in generators]
        return torch.stack(rows).to(self.device)

    @torch.no_grad()
    def work(self) -> Work:
        env, acting = self.task.env, _Acting(self.policy)
        with self.acting.active(self.device):
            seeds = torch.randint(2**31, (1, env.count // 2))
            env.reset(int(torch.randint(2**31, ())))
        noise = self.noise_std * self.noise(seeds)
        flat = parameters_to_vector(self.weights.values()) + torch.cat([noise, -noise])
        parts = zip(self.weights.items(), flat.split(self.sizes, 1), strict=True)
        members = {name: part.reshape(-1, *weight.shape) for (name, weight), part in parts}
        act = vmap(lambda weights, obs: functional_call(acting, weights, (obs,)))
        playing, returns = np.ones(env.count, bool), np.zeros(env.count)
        seen: list[Tensors] = []
        counted, episodes, steps = [], [], 0
        while playing.any() and len(seen) < self.steps_per_env:
            seen.append(tensors(env.obs, self.device))
            counted.append(torch.tensor(playing, device=self.device))
            outcome, ended = env.step(act(members, seen[-1]))
            returns += self.objective(outcome.reward) * (playing & outcome.valid)
            steps += int(outcome.valid.sum())  # of finished copies too: the simulator took them
            for episode in (episode for episode in ended if playing[episode.copy]):
                episodes.append(episode)
                playing[episode.copy] = False
        moments = {
            name: condensed(torch.cat([obs[name] for obs in seen]), torch.cat(counted))
            for name in self.policy.observer.names
        }
        # Each with an axis along which the workers' shards are joined.
        moments = {
            name: map_values(lambda part: part[:, None], each) for name, each in moments.items()
        }
        data = {"seeds": seeds, "returns": torch.from_numpy(returns).view(2, -1), "seen": moments}
        return Work(data, episodes, steps)

    @torch.no_grad()
    def learn(self, data: Any) -> Tensors:
        self.latest, returns = data, data["returns"].to(self.device)
        self.move(self.noise(data["seeds"]), returns)
        moments = {
            k: map_values(lambda part: part.flatten(0, 1), v) for k, v in data["seen"].items()
        }
        self.policy.observer.absorb(moments)
        return {"best_return": returns.max(), "return_spread": returns.std()}

    def briefing(self, is_new: bool) -> State:
        if is_new:
            return super().briefing(is_new)
        counters = {"env_steps": self.env_steps, "iterations": self.iterations}
        return counters | {"modules": {}, "latest": self.latest}

    def follow(self, briefing: State) -> None:
        if "latest" in briefing:
            self.learn(briefing["latest"])
        super().follow(briefing)
